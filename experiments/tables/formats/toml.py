"""Parses TOML."""

import re
import tomllib

from steelyard.core.errors import InputError
from steelyard.experiments.tables.formats.document import Parsed
from steelyard.experiments.tables.request import Request


def parse(text: str, file: str, request: Request) -> Parsed:
    try:
        return Parsed(tomllib.loads(re.sub(r"\r+\n?", "\n", text)), [])
    except ValueError as error:
        raise InputError(
            f"{file} is not valid TOML: {error}. Check its quotes, commas and brackets."
        ) from None
