"""The phrases that several reports share: names of cells and runs, and changes between runs."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from os.path import commonprefix
from typing import Any

from steelyard.core import wording
from steelyard.core.metrics import Metric
from steelyard.results.format.rows import BandEnds, SummaryRow
from steelyard.results.reports.document import Block, Paragraph, Span
from steelyard.results.runs.run import Run

BAND_TONES = {"inside": "good", "below": "bad", "above": "bad", "failed": "bad", "undecided": "unsure"}
CHANGE_TONES = {"changed": "bad", "undecided": "unsure", "same": "good"}


def cell_name(sweep: str, labels: Mapping[str, Any]) -> str:
    return f"{sweep}: {wording.labelled(labels)}" if labels else sweep


def short_name(labels: Mapping[str, Any]) -> str:
    """Name a cell by its labels. Text stands alone, and any other label follows the name of its axis."""
    return ", ".join(v if isinstance(v, str) else f"{k} {wording.label(v)}" for k, v in labels.items())


def shortened(names: Iterable[str], most: int) -> dict[str, str]:
    """Return for each name a label of about `most` characters at most. No two names get the same label."""
    labels = {name: name for name in names}
    if max(map(len, labels), default=0) <= most:
        return labels
    # A name such as "hero = Witch, enemy = Rat" loses its axes, and then each of its values is cut alone.
    parts = [[part.split(" = ")[-1] for part in name.split(", ")] for name in labels]
    if len(set(map(len, parts))) > 1:
        parts = [[name] for name in labels]
    columns = list(zip(*parts))
    cut: dict[int, dict[str, str]] = {}
    for place in sorted(range(len(columns)), key=lambda place: max(map(len, columns[place]))):
        cut[place] = _cut_apart(columns[place], max(8, most // (len(columns) - len(cut))))
        most -= max(map(len, cut[place].values())) + len(", ")
    seen = Counter[str]()
    for name, values in zip(list(labels), parts):
        label = ", ".join(cut[place][value] for place, value in enumerate(values))
        seen[label] += 1
        labels[name] = label if seen[label] == 1 else f"{label} ({seen[label]})"
    return labels


def _cut_apart(texts: Sequence[str], most: int) -> dict[str, str]:
    """Cut the middle out of each long text. Those that would then look alike keep where they differ."""
    alike = defaultdict(list)
    for text in dict.fromkeys(texts):
        alike[_cut(text, most)].append(text)
    cut = {}
    for label, group in alike.items():
        shared, kept = commonprefix(group), most // 3  # noqa: RUF071 (these are no paths)
        start = max(shared.rfind(" ") + 1, len(shared) - kept, kept)
        for text in group:
            cut[text] = label
            if len(group) > 1 and len(text) > most:
                apart = f"{text[:kept]}…{text[start:]}"
                cut[text] = apart if len(apart) <= most else f"{apart[: most - 1]}…"
    return cut


def _cut(text: str, most: int) -> str:
    end = (most - 1) // 2
    return text if len(text) <= most else f"{text[: most - 1 - end]}…{text[-end:]}"


def short_n(row: Mapping[str, Any]) -> int | None:
    """Return the number of games behind a row's figure, if that is fewer than its sweep's trials."""
    n = row.get("n")
    return n if n and n < (row.get("planned_trials") or 0) else None


def n_note(n: int | None) -> str:
    """Return what follows a figure that rests on `short_n` games, such as " (n = 200)"."""
    return f" (n = {n:,})" if n else ""


def percent(share: float) -> str:
    """Word a share of games. One that is not all or none never reads as if it were."""
    text = f"{share:.1%}"
    return {"0.0%": "under 0.1%", "100.0%": "over 99.9%"}.get(text, text) if 0 < share < 1 else f"{share:.0%}"


def with_never(figure: str | None, share: float) -> str:
    """Follow a figure with the share of games that never got there. Those games may leave no figure."""
    never = f"never in {percent(share)}" if share else None
    return ", ".join(filter(None, [figure, never])) or "n/a"


def estimate_text(row: SummaryRow) -> str:
    """Word a summary row's estimate, such as "40 [38, 42] (n = 200)" or "31 [30, 33], never in 12.0%"."""
    rate = Metric.of_row(row).is_rate
    estimate = wording.estimate(row["value"], row["low"], row["high"], rate, band=row.get("band"))
    return with_never(None if row["value"] is None else estimate, row.get("never", 0)) + n_note(short_n(row))


def shift(row: Mapping[str, Any]) -> str:
    """Word a change with its interval, such as "+5.2 [+4.1, +6.3] points"."""
    if row["delta"] is None:
        return "n/a"
    if row["delta"] == row["low"] == row["high"] == 0:
        return "0" + n_note(short_n(row))
    estimate = wording.estimate(row["delta"], row["low"], row["high"], row["rate"], sign=True)
    return estimate.replace("%", "") + " points" * row["rate"] + n_note(short_n(row))


def sides(row: Mapping[str, Any]) -> str:
    """Word the values before and after a change, such as "50.4% -> 55.6%"."""
    places = change_decimals(row) if "delta" in row else 1 if row["rate"] else None

    def figure(side: str) -> str:
        if row[side] is None:
            return "never" if row.get(f"{side}_never") else "n/a"
        return wording.number(row[side], places, row["rate"]) + "%" * row["rate"]

    return f"{figure('base')} -> {figure('head')}"


def change_decimals(row: Mapping[str, Any]) -> int | None:
    """Return the number of decimals that the interval supports. A rate gets at least one."""
    places = wording.decimals(row["low"], row["high"], row["rate"])
    return places if places is None or not row["rate"] else max(places, 1)


def band_text(band: BandEnds | None, rate: bool) -> str:
    """Word a band, such as "45-55%". A missing band gives no text."""
    return wording.band(band[0], band[1], rate) if band else ""


def miss_text(value: float | None, band: BandEnds | None, rate: bool, places: int | None) -> str:
    """Word how far a value lies outside its band, such as "4.5 points". A value inside gives no text."""
    if value is None or band is None:
        return ""
    low, high = (value if end is None else end for end in band)
    miss = max(low - value, value - high)
    if miss <= 0:
        return ""
    is_visible = places is not None and round(miss * (100 if rate else 1), places)
    size = wording.number(miss, places, rate) if is_visible else wording.exact(miss, rate)
    return size + " points" * rate


def verdict_on(verdict: str | None, band: str) -> str:
    """Word a verdict with its band. A miss of "at least 30%" is "below 30%"."""
    if verdict in ("below", "above"):
        band = band.removeprefix("at least ").removeprefix("at most ")
    return " ".join(filter(None, [verdict, band]))


def judged(estimate: str, verdict: str | None, band: str, accepted: bool, miss: str = "") -> Span:
    """Follow an estimate with its verdict and its band. An arrow marks a miss, unless the spec accepts it.

    `miss` says how far the estimate is out, as `miss_text` does.
    """
    is_outside = verdict in ("below", "above")
    excuse = "(accepted)" if accepted and verdict != "inside" else ""
    parts = [
        estimate,
        "<-" * (is_outside and not accepted),
        miss * is_outside,
        verdict_on(verdict, band),
        excuse,
    ]
    return Span(" ".join(filter(None, parts)), "" if accepted else BAND_TONES.get(verdict or "", ""))


def miss_of(value: float | None, figure: Mapping[str, Any], rate: bool) -> str:
    """Word how far a value is out. `figure` has its `low`, `high` and `band`."""
    return miss_text(value, figure["band"], rate, wording.decimals(figure["low"], figure["high"], rate))


def judged_row(row: SummaryRow, with_band: bool = True) -> Span:
    """Word a summary row's estimate and verdict, such as "7.0% [6.8, 7.2] <- 23.0 points below 30-60%"."""
    if row["verdict"] == "failed":
        return Span("failed", "bad")
    rate = Metric.of_row(row).is_rate
    band = band_text(row["band"], rate) if with_band else ""
    return judged(estimate_text(row), row["verdict"], band, row["accepted"], miss_of(row["value"], row, rate))


def judged_score(pick: Mapping[str, Any]) -> Span:
    """Word the score of a matchup's pick with its verdict, as `judged_row` does."""
    score = wording.estimate(pick["score"], pick["low"], pick["high"], True, band=pick["band"])
    miss = miss_of(pick["score"], pick, True)
    return judged(score, pick["verdict"], band_text(pick["band"], True), pick["accepted"], miss)


def short_commit(run: Run) -> str:
    """Name the commit that a run played, such as "0a1b2c3d with edits". Outside git it gives no text."""
    manifest = run.manifest
    return manifest.commit[:8] + " with edits" * manifest.dirty if manifest.commit else ""


def version(run: Run) -> str:
    """Name a run, with its commit if it has one."""
    return f"run {run.id}, {short_commit(run)}" if run.manifest.commit else f"run {run.id}"


def verdict_counts(counts: Mapping[str, int]) -> str:
    """Word how many cells got each verdict, such as "2 changed, 10 same"."""
    return ", ".join(f"{n:,} {verdict}" for verdict, n in counts.items())


def rest(items: Sequence[Any], shown: int, where: str = "--format csv") -> list[Block]:
    """Return a line on how many items were left out and where they are, or nothing if all were shown."""
    more = len(items) - shown
    return [Paragraph(f"And {more:,} more; {where} has them all.", "faint")] if more > 0 else []
