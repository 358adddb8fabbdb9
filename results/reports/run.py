"""The report of a run: its answer first, each sweep in the shape that suits it, and then what to do next."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from steelyard.core import wording
from steelyard.results.analysis.band_status import Urgency, band_status, urgency
from steelyard.results.analysis.contrasts.baselines import contrasts_of
from steelyard.results.analysis.contrasts.row_lifts import all_lifts
from steelyard.results.analysis.matchups.analysis import matchups
from steelyard.results.analysis.overview import problems, rare_value_warnings, unrepeatable_warnings
from steelyard.results.analysis.skill import skill_gaps
from steelyard.results.analysis.unproduced import unproduced_warnings
from steelyard.results.format.arrow import to_numpy
from steelyard.results.format.looks import mean_rows
from steelyard.results.format.manifest import SweepRecord
from steelyard.results.reports.closing import DASHBOARD, Step, closing, spec_of
from steelyard.results.reports.document import Block, Heading, Paragraph, Report, RichBlock, flat_rows
from steelyard.results.reports.families.sections import rich_sections, text_sections
from steelyard.results.reports.misses import Standing, standings
from steelyard.results.reports.phrases import short_commit
from steelyard.results.reports.run_charts import run_charts
from steelyard.results.reports.sections.cells import MOST_FIGURES, brief_cell_blocks, full_cell_blocks
from steelyard.results.reports.sections.contrasts import rankings, why_unranked, with_contrast_columns
from steelyard.results.reports.sections.digest import digest_blocks
from steelyard.results.reports.sections.matchup import matchup_answer, matchup_blocks, score_columns
from steelyard.results.reports.sections.ranking import Ranking
from steelyard.results.reports.sections.skill import skill_blocks
from steelyard.results.reports.selection import Selection
from steelyard.results.runs.run import Run
from steelyard.results.stats.means import GAMES_TO_TRUST_A_MEAN


def run_report(run: Run, sweeps: Sequence[str] = (), metrics: Sequence[str] = ()) -> Report:
    """Report a run, or only the sweeps and metrics that are named."""
    selection = Selection(run, sweeps, metrics)
    return Report(
        f"{run.manifest.name}: run {run.id}",
        lambda: _data(selection),
        lambda: _spreadsheet_rows(selection),
        lambda: _brief_blocks(selection),
        lambda: run_charts(run, selection),
        lambda: rich_run_blocks(selection, MOST_FIGURES),
    )


def _data(selection: Selection) -> dict[str, Any]:
    run = selection.run
    status, manifest = run.status, run.manifest
    facts = {"run": run.id, "status": status, "engine": manifest.engine, "pruned": manifest.pruned}
    facts["job_notices"] = manifest.job_notices
    counts = {"played": manifest.played, "reused": manifest.reused}
    probes = {"unrepeatable": run.unrepeatable, "not_reused": manifest.not_reused}
    failures = [vars(failure) for failure in manifest.failures]
    rows, lifts = run.rows(selection.kept_places()), all_lifts(run)
    analyses: dict[str, Any] = {"matchups": matchups(run), "skill": skill_gaps(run)}
    analyses |= {"lifts": lifts["lifts"], "item_pairs": lifts["item_pairs"], "contrasts": contrasts_of(run)}
    names = {sweep.name for sweep in selection.sweeps}
    analyses = {key: [each for each in found if each["sweep"] in names] for key, found in analyses.items()}
    return facts | counts | probes | {"failures": failures, "rows": rows} | analyses


def _spreadsheet_rows(selection: Selection) -> list[dict[str, Any]]:
    """Return the summary's rows. Further columns say which games do not repeat, and how picks score."""
    run = selection.run
    rows, marked, scores = flat_rows(run.rows(selection.kept_places())), run.unrepeatable, score_columns(run)
    rows = with_contrast_columns(run, rows)
    if marked:
        rows = [row | {"unrepeatable": row["sweep"] in marked} for row in rows]
    return [row | scores.get(row["cell"], {}) for row in rows] if scores else rows


def _brief_blocks(selection: Selection) -> list[Block]:
    """Word the run for a terminal or Markdown, where room is short."""
    run, blocks = selection.run, _opening(selection)
    if _is_digest(selection):
        return blocks + digest_blocks(run, selection.sweeps) + _closing(selection)
    for sweep in selection.sweeps:
        cells, left_out = brief_cell_blocks(run, sweep, _listed(selection, sweep), bool(selection.metrics))
        ranked = rankings(run, sweep, selection.metrics)
        if _says_it_all(selection, sweep, ranked):
            cells, left_out = [], []
        heading, *rest = _sweep_blocks(selection, sweep, cells, left_out)
        answers = [block for ranking in ranked for block in ranking.text_blocks() if block != blocks[1]]
        blocks += [heading, *answers, *why_unranked(run, sweep), *rest, *text_sections(selection, sweep)]
    return blocks + _closing(selection)


def rich_run_blocks(selection: Selection, most_figures: int) -> list[RichBlock]:
    """Show every metric and cell, for HTML and xlsx. Small sweeps leave their room to larger ones."""
    run, blocks = selection.run, list[RichBlock](_opening(selection))
    if _is_digest(selection):
        blocks += digest_blocks(run, selection.sweeps)
    listed = {sweep.name: _listed(selection, sweep) for sweep in selection.sweeps}
    rooms: dict[str, int] = {}
    for name in sorted(listed, key=lambda name: len(listed[name])):
        fair_share = (most_figures - sum(rooms.values())) // (len(listed) - len(rooms))
        rooms[name] = min(len(listed[name]), fair_share)
    for sweep in selection.sweeps:
        places = listed[sweep.name]
        cells = full_cell_blocks(run, sweep, places, rooms[sweep.name], most_figures) if len(places) else []
        heading, *rest = _sweep_blocks(selection, sweep, cells)
        ranked = rankings(run, sweep, selection.metrics)
        answers = [block for ranking in ranked for block in ranking.rich_blocks() if block != blocks[1]]
        blocks += [heading, *answers, *why_unranked(run, sweep), *rest, *rich_sections(selection, sweep)]
    return [*blocks, *_closing(selection)]


def _says_it_all(selection: Selection, sweep: SweepRecord, ranked: Sequence[Ranking]) -> bool:
    """Tell whether a sweep's contrasts can stand in for its list of cells, which have no bands."""
    urgencies = urgency(selection.run)[selection.places(sweep)]
    is_plain = np.isin(urgencies, [Urgency.NO_BAND, Urgency.FAILED]).all()
    return bool(is_plain and not selection.metrics and any(ranking.is_cause for ranking in ranked))


def _is_digest(selection: Selection) -> bool:
    return selection.is_whole and selection.run.manifest.has_many_sweeps


def _listed(selection: Selection, sweep: SweepRecord) -> np.ndarray:
    places = selection.places(sweep)
    return places[selection.listed[places]]


def _verdict(selection: Selection) -> Paragraph:
    run = selection.run
    if not _is_digest(selection) and not sum(band_status(run)):  # With no band, a ranking has the answer.
        for ranking in (
            each for sweep in selection.sweeps for each in rankings(run, sweep, selection.metrics)
        ):
            return Paragraph(ranking.sentences[0])
        for answer in filter(None, (matchup_answer(run, sweep) for sweep in selection.sweeps)):
            return Paragraph(answer)
    if not selection.names_sweeps:
        status = band_status(run)
        return Paragraph(status.sentence, status.tone)
    statuses = {sweep.name: band_status(run, sweep) for sweep in selection.sweeps}
    text = " ".join(f"{name}: {status.sentence}" for name, status in statuses.items())
    return Paragraph(text, max(statuses.values()).tone)


def _opening(selection: Selection) -> list[Block]:
    run = selection.run
    status, manifest = run.status, run.manifest
    commit = f", commit {short_commit(run)}" if manifest.commit else ""
    games = f"{wording.count(manifest.played, 'game')} played, {manifest.reused:,} reused"
    notes = [*manifest.not_reused, *manifest.job_notices]
    if manifest.pruned:
        notes.append(run.lost_message([]))
    warnings = unrepeatable_warnings(manifest)
    return [
        Heading(f"{manifest.name}: run {run.id}, {status}"),
        _verdict(selection),
        *(Paragraph(line, "bad") for line in problems(run)),
        *(Paragraph(line, "bad") for line in warnings),
        *(Paragraph(line, "unsure") for line in unproduced_warnings(manifest) + selection.unproduced()),
        *(Paragraph(line, "faint") for line in dict.fromkeys(notes) if line not in warnings),
        Paragraph(
            f"{games}, in {wording.duration(manifest.seconds)} ({manifest.engine}); "
            f"seed {manifest.seed}{commit}. "
            f"Brackets hold {manifest.confidence * 100:g}% intervals.",
            "faint",
        ),
    ]


def _closing(selection: Selection) -> list[Block]:
    worst = next(iter(standings(selection.run, selection.sweeps, 1)), None)
    verdict, *steps = closing(_verdict(selection), *_next_steps(selection, worst))
    if worst is None or worst.urgency is not Urgency.OUTSIDE or _is_digest(selection):
        return [verdict, *steps]
    return [verdict, Paragraph(f"The furthest out is in {worst.sentence}.", "bad"), *steps]


def _next_steps(selection: Selection, worst: Standing | None) -> Iterator[Step]:
    """Yield the commands that help next, the most helpful first."""
    run, manifest, spec = selection.run, selection.run.manifest, spec_of(selection.run)
    state = worst.urgency if worst else Urgency.NO_BAND
    if run.status == "running":
        yield Step("See how far it has got", ("show", run.id))
    for failure in manifest.failures[:1]:
        yield Step("See a failed game", ("replay", run.id, "--cell", failure.cell, "--trial", failure.trial))
    if run.status == "incomplete" and (manifest.stopped or run.lost_parts or not manifest.failures):
        yield Step("Play the rest", ("resume", run.id))
    if _is_digest(selection):
        sweep = worst.sweep if worst else selection.sweeps[0].name
        yield Step("See a sweep in detail", ("show", run.id, "--sweep", sweep))
    elif worst and state is Urgency.OUTSIDE:
        if manifest.has_knobs:
            yield Step("Find the change that mends it", ("tune", spec))
        else:
            yield Step("Find which numbers matter", ("sensitivity", spec))
        yield Step("See one of its games", ("replay", run.id, "--cell", worst.cell, "--trial", 0))
    elif state is Urgency.UNDECIDED and run.status == "complete":
        trials = 4 * max(sweep.trials for sweep in selection.sweeps)
        yield Step("Play more games to decide", ("run", spec, "--trials", trials))
    elif run.status == "complete":
        yield Step("After an edit and a new run, see what moved", ("diff", run.id))
    yield DASHBOARD


def _sweep_blocks(
    selection: Selection, sweep: SweepRecord, cells: list[Block], left_out: Sequence[str] = ()
) -> list[Block]:
    """Put a sweep's heading and findings around the blocks that show its cells in all but some metrics."""
    run, places, listed = selection.run, selection.places(sweep), _listed(selection, sweep)
    urgencies = urgency(run)
    games = f"{'up to ' * (len(sweep.looks) > 1)}{wording.count(sweep.trials, 'game')}"
    model = "" if sweep.model.name == sweep.name else f"{sweep.model.name}, "
    blocks: list[Block] = [Heading(f"{sweep.name} ({model}{wording.count(sweep.size, 'cell')} of {games})")]
    if sweep.matchup and not selection.metrics:
        blocks += matchup_blocks(run, sweep)
    blocks += cells
    if left_out:
        blocks.append(Paragraph(f"Also measured, for --metric: {', '.join(left_out)}.", "faint"))
    shown = selection.metrics or [name for name in sweep.fields if name not in left_out]
    blocks += [Paragraph(line, "unsure") for line in rare_value_warnings(run, sweep.cells, shown)]
    blocks += _limit_of_means(run, places, urgencies[places])
    # Skill is shown for the first metric with a band, or else for the first.
    if len(among := listed if selection.metrics else places):
        main = among[np.argmax(urgencies[among] < Urgency.NO_BAND)]
        blocks += skill_blocks(run, sweep, run.measures["metric"][int(main)].as_py())
    if assumed := [param["name"] for param in sweep.params if param["assumption"]]:
        blocks.append(
            Paragraph(f"Assumptions about players, not measurements: {', '.join(assumed)}.", "faint")
        )
    return blocks


def _limit_of_means(run: Run, places: np.ndarray, urgencies: np.ndarray) -> list[Block]:
    """Say what a mean's verdict may have missed, if it rests on too few games to rule out a jackpot."""
    n = to_numpy(run.measures["n"])[places]
    is_judged = np.isin(urgencies, [Urgency.INSIDE, Urgency.OUTSIDE])
    games = n[mean_rows(run.measures)[places] & is_judged & (n < GAMES_TO_TRUST_A_MEAN)]
    if not len(games):
        return []
    fewest = int(games.min())
    odds = math.ceil(fewest / 3)  # A value with these odds is missed by one run in twenty.
    text = f"A mean holds only what came up: {fewest:,} games can miss a value that comes once in {odds:,}."
    return [Paragraph(text, "faint")]
