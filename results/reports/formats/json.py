"""Writes a report's data as strict JSON, for programs. A number that is not finite becomes null."""

import json
from decimal import Decimal
from typing import Any

from steelyard.results.reports.document import Report


def render(report: Report) -> str:
    text = json.dumps(report.data(), default=_json_value)
    if "NaN" in text or "Infinity" in text:
        text = json.dumps(json.loads(text, parse_constant=lambda _: None))
    return text + "\n"


def _json_value(value: Any) -> Any:
    """Convert what only SQL returns. A decimal, such as a sum, stays a number; the rest becomes text."""
    if isinstance(value, Decimal):
        return int(value) if value == int(value) else float(value)
    return str(value)
