"""Where both sides of a diff stand against the head's bands."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from steelyard.results.analysis.matchups.analysis import matchups
from steelyard.results.format.arrow import to_arrow, to_numpy
from steelyard.results.format.bands import FIELD
from steelyard.results.runs.run import Run
from steelyard.results.stats.verdicts import VERDICTS, judge, verdict_of

Row = dict[str, Any]


def band_moves(base: Run, head: Run, cells: list[Row]) -> list[Row]:
    """`cells` has each head cell's sweep, labels, base_cell and head_cell."""
    return [*_field_bands(base, head), *_cell_bands(base, head, cells)]


def floats_or_none(values: np.ndarray) -> list[float | None]:
    return np.where(np.isfinite(values), values.astype(object), np.array(None)).tolist()


def _cell_bands(base: Run, head: Run, cells: list[Row]) -> list[Row]:
    ends = to_numpy(head.measures["band_low"]), to_numpy(head.measures["band_high"])
    places = np.flatnonzero(~np.isnan(np.fmax(*ends)))
    if not len(places):
        return []
    banded = head.measures.take(to_arrow(places)).to_pylist()
    names = (base.measures[name].to_pylist() for name in ("cell", "metric", "stat"))
    index = {name: place for place, name in enumerate(zip(*names))}
    theirs = [index.get((cells[r["cell"]]["base_cell"], r["metric"], r["stat"]), -1) for r in banded]
    value, low, high = (
        np.append(to_numpy(base.measures[n]), np.nan)[theirs] for n in ("value", "low", "high")
    )
    verdicts = judge(low, high, ends[0][places], ends[1][places]).tolist()
    return [
        cells[row["cell"]]
        | {"metric": row["metric"], "stat": row["stat"], "rate": row["kind"] == "bool"}
        | {"band": [row["band_low"], row["band_high"]], "accepted": row["accepted"]}
        | {"base": before, "head": row["value"]}
        | {"base_verdict": None if place < 0 else VERDICTS[verdict], "head_verdict": row["verdict"]}
        for row, place, before, verdict in zip(banded, theirs, floats_or_none(value), verdicts)
    ]


def _field_bands(base: Run, head: Run) -> Iterator[Row]:
    """A matchup whose banded picks cannot be scored is undecided."""
    tables = [table for table in matchups(head) if table["banded"]]
    before = {_pick_name(t, pick): pick for t in (matchups(base) if tables else ()) for pick in t["picks"]}
    for table in tables:
        entry = {"sweep": table["sweep"], "labels": table["labels"], "base_cell": None, "head_cell": None}
        entry |= {"metric": "score", "stat": FIELD, "rate": True, "band": [None, None], "accepted": False}
        entry |= {"base": None, "head": None, "base_verdict": None, "head_verdict": "undecided"}
        if table["problem"]:
            yield entry
        for pick in (pick for pick in table["picks"] if pick["band"]):
            old = before.get(_pick_name(table, pick))
            yield entry | {
                "labels": {pick["side"] or table["sides"][0]: pick["pick"]} | table["labels"],
                "band": pick["band"],
                "accepted": pick["accepted"],
                "base": old and old["score"],
                "head": pick["score"],
                "base_verdict": old and verdict_of(old["low"], old["high"], *pick["band"]),
                "head_verdict": pick["verdict"],
            }


def _pick_name(table: Row, pick: Row) -> str:
    return json.dumps([table["sweep"], table["labels"], pick["side"], pick["pick"]], sort_keys=True)
