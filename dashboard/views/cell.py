"""The Cell page shows one combination of parameters: its distributions and its games."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
import streamlit as st

from steelyard.core import wording
from steelyard.core.metrics import Metric, MetricKind
from steelyard.dashboard.data.runs import RunState, state_of
from steelyard.dashboard.panels import families
from steelyard.dashboard.widgets import cell_picker, links, page, run_picker, sweep_table
from steelyard.dashboard.widgets.charts import show_chart
from steelyard.dashboard.widgets.estimates import band_of, miss_of, standing
from steelyard.results.analysis import distribution
from steelyard.results.analysis.overview import rare_value_warnings
from steelyard.results.format.looks import at_a_look
from steelyard.results.format.manifest import SweepRecord
from steelyard.results.format.rows import SummaryRow
from steelyard.results.reports import charts
from steelyard.results.reports.document import Block, Heading, Measure, Report, Span, Table, flat_rows
from steelyard.results.reports.marks import interval_mark
from steelyard.results.reports.phrases import estimate_text, with_never
from steelyard.results.runs.run import Run

_QUANTILES = {0.01: "1%", 0.1: "10%", 0.25: "25%", 0.5: "Median", 0.75: "75%", 0.9: "90%", 0.99: "99%"}
_VERDICT_PHRASES = {
    "inside": "inside its band of",
    "below": "below its band of",
    "above": "above its band of",
    "undecided": "too close to call against its band of",
}


def show() -> None:
    runs = run_picker.require_runs()
    top = st.container()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        run = run_picker.pick(
            "Run",
            "run",
            runs,
            run_picker.current(runs),
            ["cell", "find", "metric", "game", "trial", "family"],
        )
        cell = cell_picker.pick_cell(run)
        sweep = run.manifest.sweep_of(cell)
        rows = sweep_table.cell_rows(run, cell, links.read("metric"))
        titles = {row["metric"]: title for title, row in reversed(rows.items())}
        if links.read("metric") not in rows and links.read("metric") in titles:
            links.write(
                {"metric": titles[links.read("metric")]}
            )  # Its only row is that of a band's statistic.
        title = links.choice("Metric", "metric", list(rows), resets=["trial"], width=200)
        name = sweep_table.cell_name(sweep, run.labels(cell))
        stem = f"{run.manifest.name}-{run.id}-cell-{cell}"
        page.downloads(_report(run, cell, name, rows), stem, is_live=run.status == "running")
    row = rows[title]
    with top:
        page.answer(f"{name}: {_sentence(run, title, row)}", standing(row).tone)
        run_picker.say_state(run)
        for warning in rare_value_warnings(run, range(cell, cell + 1)):
            page.note(warning, "unsure")
    games = spread = None
    if row["n"]:
        left, right = st.columns(2, gap="large")
        with left, page.guarded():
            spread = _distribution(run, row)
        with right, page.guarded():
            games = _first_games(state_of(run), cell, row["metric"], run)
            _settling(run, row, games)
    if spread:
        page.table(*_quantiles({row["metric"]: spread}))
    with page.guarded():
        _replay(run, cell, row["metric"], games)
    families.draw_cell(run, cell)
    left, right = st.columns(2, gap="large")
    with left:
        page.heading("All metrics")
        page.table(*_metrics(rows))
        links.button("Back to its sweep", "balance", run=run.id, sweep=sweep.name, metric=title)
    with right:
        page.heading("Parameters")
        page.table(*_parameters(sweep, run.params(cell)))


def _sentence(run: Run, title: str, row: SummaryRow) -> str:
    """Return the page's answer, which gives the estimate and how it stands against its band."""
    if row["verdict"] == "failed":
        return "a game failed, so there is no estimate."
    if row["value"] is None and not row["never"]:
        return f"no game has a value for {title}."
    if row["verdict"] and not at_a_look(run.manifest)[row["cell"]]:
        return f"{title} is {estimate_text(row)} so far, with no verdict until it has played its games."
    stands = f", {_VERDICT_PHRASES[row['verdict']]} {band_of(row)}" if row["verdict"] else ""
    if row["verdict"] in ("below", "above") and row["value"] is not None:
        stands += f" by {miss_of(row)}" + ", which the spec accepts" * row["accepted"]
    return f"{title} is {estimate_text(row)}{stands}."


def _metrics(rows: dict[str, SummaryRow]) -> Table:
    lines: list[list[str | Span]] = [
        [
            title,
            estimate_text(row),
            band_of(row),
            standing(row),
            f"{row['n']:,}",
        ]
        for title, row in rows.items()
    ]
    return Table(["Metric", "Estimate", "Band", "Verdict", "Games"], lines)


def _parameters(sweep: SweepRecord, params: dict[str, Any]) -> Table:
    known = {param["name"]: param for param in sweep.params}
    lines: list[list[str | Span]] = []
    for name, value in params.items():
        param = known.get(name, {})
        shown = wording.count(len(value), "row") if param.get("kind") == "table" else wording.label(value)
        lines.append([sweep_table.titled(sweep, name), shown, Span(param.get("doc", ""), "faint")])
    return Table(["Parameter", "Value", ""], lines)


def _report(run: Run, cell: int, name: str, rows: dict[str, SummaryRow]) -> Report:
    """Return the cell's report, for the download. A number's rows end in its quantiles."""

    def spreads() -> dict[str, distribution.Distribution]:
        numbers = dict.fromkeys(row["metric"] for row in rows.values() if not Metric.of_row(row).is_rate)
        found = {
            metric: distribution.distribution(run, cell, metric, tuple(_QUANTILES)) for metric in numbers
        }
        return {metric: spread for metric, spread in found.items() if spread}

    def with_quantiles(own: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
        columns = {metric: _quantile_columns(spread) for metric, spread in spreads().items()}
        return [{**row, **columns.get(row["metric"], {})} for row in own]

    def blocks() -> list[Block]:
        found = spreads()
        quantiles: list[Block] = [Heading("Quantiles"), _quantiles(found)] if found else []
        parameters = _parameters(run.manifest.sweep_of(cell), run.params(cell))
        return [Heading(name), _metrics(rows), *quantiles, Heading("Parameters"), parameters]

    summary = sweep_table.summary_rows(run, cell)
    return Report(name, lambda: with_quantiles(summary), lambda: with_quantiles(flat_rows(summary)), blocks)


def _quantile_columns(spread: distribution.Distribution) -> dict[str, float | None]:
    columns: dict[str, float | None] = {}
    for share, ends in spread.quantiles.items():
        name, (low, value, high) = f"p{share * 100:g}", map(_finite, ends)
        columns |= {name: value, f"{name}_low": low, f"{name}_high": high}
    return columns


def _distribution(run: Run, row: SummaryRow) -> distribution.Distribution | None:
    """Draw how the metric is spread, and return the distribution if it has quantiles to show."""
    metric = row["metric"]
    page.heading(f"How {metric} is spread")
    found = distribution.distribution(run, row["cell"], metric, tuple(_QUANTILES))
    if found is None:
        page.note("No game has a value yet.")
        return None
    total = row["n"]
    if row["never"]:
        page.text(f"It is {with_never(None, row['never'])} of the games, which have no bar.", "faint")
    if not found.bars:
        return None
    if MetricKind(row["kind"]).is_rate:
        true = sum(bar.games for bar in found.bars if bar.least)
        page.table([metric, "Games"], [["true", f"{true:,}"], ["false", f"{total - true:,}"]])
        page.text("Choose a metric that is a number to see its histogram and quantiles.", "faint")
        return None
    frame = pd.DataFrame(found.bars)
    room = 0.5 if found.whole or row["min"] == row["max"] else 0.0
    frame["start"], frame["end"] = frame["least"] - room, frame["most"] + room
    frame["share"] = frame["games"] / total
    frame["tip"] = [
        " to ".join(dict.fromkeys(f"{end:,.6g}" for end in bar[:2])) + f": {wording.count(bar.games, 'game')}"
        for bar in found.bars
    ]
    show_chart(charts.bars(frame, metric), "histogram")
    return found


def _quantiles(spreads: Mapping[str, distribution.Distribution]) -> Table:
    lines = [[metric, *_quantile_texts(spread)] for metric, spread in spreads.items()]
    return Table(["Quantile", *_QUANTILES.values()], lines)


def _quantile_texts(found: distribution.Distribution) -> list[str]:
    """Word the quantiles. One with too few games beyond it for an interval gets the median's digits."""
    low, _, high = map(_finite, found.quantiles[0.5])
    places, line = wording.decimals(low, high, False), []
    for ends in found.quantiles.values():
        if ends[1] == math.inf:
            line.append("never")
            continue
        low, value, high = (_finite(end) for end in ends)
        if None in (low, high) and places is not None:
            low, value, high = (end and round(end, places) for end in (low, value, high))
        line.append(wording.estimate(value, low, high, False))
    return line


def _finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


@st.cache_resource(max_entries=3, show_spinner=False)
def _first_games(state: RunState, cell: int, metric: str, _run: Run) -> distribution.Games:
    return distribution.first_games(_run, cell, metric)


def _settling(run: Run, row: SummaryRow, games: distribution.Games) -> None:
    """Draw the estimate and its interval against the number of games played."""
    page.heading("How the estimate settles")
    if not len(games.values):
        return page.note("No stored game has a value.")
    if row["never"]:
        return page.note("There is no mean, since some games never get there.")
    rate = MetricKind(row["kind"]).is_rate
    band = row["band"] if row["stat"] == "mean" else None
    marks = []
    for n, *ends in zip(*distribution.settling(games.values, rate, 1 - run.manifest.confidence)):
        value, low, high = map(_finite, ends)
        mark = interval_mark(wording.count(n, "game"), value, low, high, rate=rate, band=band)
        mark.x = int(n)
        marks.append(mark)
    measure = Measure(row["metric"] if rate else f"mean {row['metric']}", rate)
    show_chart(charts.curve(marks, measure, "games", height=280), "settling")
    stored = sum(part.count for part in run.manifest.parts if part.holds(row["cell"]))
    page.partial_notice(games.scanned, stored, "games", "The games to replay are picked from these too.")


def _replay(run: Run, cell: int, metric: str, games: distribution.Games | None) -> None:
    """Let the visitor choose a game of the cell, play it again and read its log."""
    page.heading("Replay a game")
    if not page.allowed("A replay"):
        return
    failures = {failure.cell: failure.trial for failure in run.manifest.failures}
    notable = {"failed": failures[cell]} if cell in failures else {}
    notable |= distribution.notable_trials(games) if games and len(games.values) else {}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        default = "any" if links.read("trial") else None
        kind = links.choice(
            "Game", "game", [*notable, "any"], default, show=str.title, buttons=True, resets=["trial"]
        )
        trial = notable.get(kind, 0)
        if kind == "any":
            trial = links.number("Trial", "trial", 0, run.manifest.sweep_of(cell).trials)
        if links.pressed("Replay", type="primary", icon=":material/play_arrow:"):
            from steelyard.verbs.replay import replay_cell

            with st.spinner("Playing the game again"):
                st.session_state["replay"] = (run.id, cell, trial), replay_cell(run, cell, [trial])[0]
    replayed, game = st.session_state.get("replay", (None, None))
    if replayed != (run.id, cell, trial):
        by = "" if kind in ("any", "failed") else f", by {metric}"
        return page.text(f"Trial {trial:,}{by}. Replaying runs the game code stored with this run.", "faint")
    page.note(f"Trial {trial:,}: {game.error or wording.labelled(game.metrics)}", "bad" if game.error else "")
    page.listing(game.log or ["This game writes no log. Call log(...) in it to see its moves here."])
    if game.log:
        st.download_button("Download the log", "\n".join(game.log), f"trial-{trial}.txt", on_click="ignore")


if __name__ == "__main__":
    show()
