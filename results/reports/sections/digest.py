"""Sums up a run of many sweeps in a line for each, so that it fits one screen."""

from collections import Counter
from collections.abc import Sequence

from steelyard.core import wording
from steelyard.results.analysis.band_status import BandStatus, Urgency, band_status
from steelyard.results.format.manifest import SweepRecord
from steelyard.results.reports.document import Block, Line, Paragraph, Span, Table
from steelyard.results.reports.misses import Standing, standings
from steelyard.results.reports.phrases import short_name, shortened, verdict_counts
from steelyard.results.runs.run import Run

_LINES = 36  # Beyond this many, a sweep with nothing amiss is only named, if its game has another line.
_CELL_LETTERS = 24


def digest_blocks(run: Run, sweeps: Sequence[SweepRecord]) -> list[Block]:
    """List the sweeps from the best to the worst, so that the worst stay in view as a terminal scrolls."""
    worst = {sweep.name: next(iter(standings(run, [sweep], 1)), None) for sweep in sweeps}
    ranks = {name: each.rank if each else (Urgency.NO_BAND, 0) for name, each in worst.items()}
    ranked = sorted(sweeps, key=lambda sweep: ranks[sweep.name], reverse=True)
    lines_of_game, folded = Counter(sweep.model.name for sweep in sweeps), list[str]()
    for sweep in ranked:
        is_spare = ranks[sweep.name][0] >= Urgency.ACCEPTED and lines_of_game[sweep.model.name] > 1
        if is_spare and len(sweeps) - len(folded) > _LINES:
            lines_of_game[sweep.model.name] -= 1
            folded.append(sweep.name)
    lines: list[Line] = [
        [_name(sweep), _counts(band_status(run, sweep), sweep), _worst(worst[sweep.name])]
        for sweep in ranked
        if sweep.name not in folded
    ]
    others = [Paragraph(f"Nothing is amiss in {', '.join(folded)} either.", "faint")] if folded else []
    return [*others, Table(["sweep (game)", "verdicts", "worst cell"], lines)]


def _name(sweep: SweepRecord) -> str:
    return sweep.name if sweep.model.name in sweep.name else f"{sweep.name} ({sweep.model.name})"


def _counts(status: BandStatus, sweep: SweepRecord) -> Span:
    counts = {verdict: n for verdict, n in status._asdict().items() if n}
    return Span(verdict_counts(counts) or f"{wording.count(sweep.size, 'cell')}, no band", status.tone)


def _worst(worst: Standing | None) -> Span:
    if worst is None:
        return Span("")
    name = short_name(worst.labels)
    figure = f"{worst.metric} {worst.figure.text}".strip() + f" ({worst.warning})" * bool(worst.warning)
    text = f"{shortened([name], _CELL_LETTERS)[name]}: {figure}" if name else figure
    return Span(text, worst.figure.tone if worst.urgency < Urgency.INSIDE else "")
