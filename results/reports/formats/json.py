"""For programs. It is strict JSON: what is not a finite number is null."""

import json
import math
from decimal import Decimal
from typing import Any

from steelyard.results.reports.document import Report


def render(report: Report) -> str:
    data = report.data()
    try:
        return json.dumps(data, allow_nan=False, default=_plain) + "\n"
    except ValueError:
        return json.dumps(_finite(data), default=_plain) + "\n"


def _plain(value: Any) -> Any:
    if isinstance(value, Decimal):
        return int(value) if value == int(value) else float(value)
    return str(value)


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
