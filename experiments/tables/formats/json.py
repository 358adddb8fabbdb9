"""Parses JSON, JSON Lines, and JSON with comments or trailing commas."""

import json
import re
from typing import Any

from steelyard.core.errors import InputError
from steelyard.experiments.tables.formats.document import Parsed, record_of
from steelyard.experiments.tables.request import Request


def parse(text: str, file: str, request: Request) -> Parsed:
    try:
        return Parsed(_load(text) if text.strip() else [], [])
    except json.JSONDecodeError as error:
        place, why = f", line {error.lineno}, column {error.colno}", error.msg
    except ValueError as error:
        said = re.fullmatch(r"<string>:(\d+) (.*) at column (\d+)", str(error), re.DOTALL)
        place, why = (
            (f", line {said[1]}, column {said[3]}", " ".join(said[2].split()))
            if said
            else ("", "too long a number")
        )
    raise InputError(f"{file}{place}: not valid JSON ({why}). Look for a missing comma, quote or bracket.")


def _load(text: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=record_of)
    except json.JSONDecodeError as error:
        lines = [line for line in re.split(r"[\r\n]", text) if line.strip()]
        if error.msg == "Extra data" and all(line.strip()[0] == "{" for line in lines):
            return json.loads(f"[{','.join(lines)}]", object_pairs_hook=record_of)
        if error.msg.startswith("Unterminated") or not text[error.pos :].strip():
            raise  # The file is cut short, and the slow parser would take long to say the same.
    import json5

    return json5.loads(text, object_pairs_hook=record_of)
