"""Words skill against luck: how far apart the best and the worst bot are."""

from steelyard.core import wording
from steelyard.results.analysis.skill import SkillGap, skill_gaps
from steelyard.results.format.manifest import SweepRecord
from steelyard.results.reports.document import Block, Paragraph, Table
from steelyard.results.reports.phrases import n_note, short_n
from steelyard.results.runs.run import Run

_MOST_LINES = 6


def skill_blocks(run: Run, sweep: SweepRecord, metric: str) -> list[Block]:
    """Show the gaps in one metric. Of many, show those where skill counts most and least."""
    gaps = [gap for gap in skill_gaps(run) if (gap["sweep"], gap["metric"]) == (sweep.name, metric)]
    if not gaps:
        return []
    caption = f"Skill against luck, on {metric}"
    if len(gaps) > _MOST_LINES:
        caption += f": the widest and narrowest of {len(gaps):,} gaps"
        gaps.sort(key=lambda gap: -(gap["gap"] or 0))
        gaps = gaps[: _MOST_LINES // 2] + gaps[-_MOST_LINES // 2 :]
    axes = list(dict.fromkeys(axis for gap in gaps for axis in gap["labels"]))
    lines = [
        [*(wording.label(gap["labels"].get(axis, "")) for axis in axes), *_columns(gap, sweep)]
        for gap in gaps
    ]
    return [
        Paragraph(caption),
        Table([*axes, "highest bot", "lowest bot", "gap", "gap / luck", "upsets"], lines),
    ]


def _columns(gap: SkillGap, sweep: SweepRecord) -> list[str]:
    n = short_n({**gap, "planned_trials": sweep.trials})
    return [
        wording.label(gap["highest"]),
        wording.label(gap["lowest"]),
        wording.estimate(gap["gap"], gap["low"], gap["high"], gap["rate"]).replace("%", " points")
        + n_note(n),
        f"{gap['gap'] / gap['luck']:,.1f}" if gap["luck"] and gap["gap"] is not None else "no luck",
        f"{gap['upsets']:.0%}",
    ]
