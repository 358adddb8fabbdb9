"""Finds the cell that each cell of a sweep with a `baseline` is compared with."""

import json
from collections.abc import Mapping, Sequence
from typing import Any


def base_places(baseline: Mapping[str, Any], cells: Sequence[Mapping[str, Any]]) -> dict[int, int]:
    """Return the place of each cell's baseline, by the cell's place. `cells` holds their labels.

    That is the cell with the baseline's labels, and all others unchanged. A baseline itself has none.
    """

    def others(labels: Mapping[str, Any]) -> str:
        rest = {name: value for name, value in labels.items() if name not in baseline}
        return json.dumps(rest, sort_keys=True, default=str)

    def is_base(labels: Mapping[str, Any]) -> bool:
        return all(labels.get(name) == value for name, value in baseline.items())

    bases = {others(labels): place for place, labels in enumerate(cells) if is_base(labels)}
    found = ((place, bases.get(others(labels))) for place, labels in enumerate(cells) if not is_base(labels))
    return {place: base for place, base in found if base is not None}
