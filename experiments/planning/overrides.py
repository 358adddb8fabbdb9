"""Reads the values of `--set` by the parameters that they set: 1.10 is text for one, a number for another."""

import contextlib
import tomllib
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from steelyard.core.errors import at
from steelyard.core.wording import label
from steelyard.experiments.experiment import Unparsed
from steelyard.experiments.planning.names import ParamNames
from steelyard.sims.params import Param

# The keys are the kinds of parameters, and the types of the defaults of those that declare no kind.
_KINDS = {"text": "text", "path": "text", "str": "text", "bool": "bool", "int": "number", "float": "number"}


def read_overrides(overrides: Mapping[str, Any], sweeps: Sequence[ParamNames]) -> dict[str, Any]:
    """Return the overrides with a plain value in place of each that is `Unparsed`."""
    values = dict(overrides)
    for name, text in overrides.items():
        if isinstance(text, Unparsed):
            with at(f"--set {name}"):
                values[name] = _read(name, text, sweeps)
    return values


def _read(name: str, text: str, sweeps: Sequence[ParamNames]) -> Any:
    if text.startswith(("'", '"')) or "{" in text:  # Quotes, a range and a group mean what they do in a spec.
        return _as_toml(text)
    kinds = {_kind(param, text) for sweep in sweeps for param in sweep.params_set_by(name)}
    if kinds == {"text"} or any(name in sweep.groups for sweep in sweeps):  # A group takes a row's name.
        return _spelled(_as_toml(text, parse_float=str)) if text.startswith("[") else str(text)
    if kinds == {"bool"} and text.lower() in ("true", "false"):  # A spreadsheet writes TRUE, and Python True.
        return text.lower() == "true"
    if kinds == {"number"}:  # TOML refuses 007 and .5.
        for number_type in (int, float):
            with contextlib.suppress(ValueError):
                return number_type(text)
    return _as_toml(text)


def _kind(param: Param, text: str) -> str:
    """Say what the parameter takes: "text", "bool", "number", or "" if only the value's look can tell."""
    if param.item:
        return _kind(param.item, text)
    if param.kind == "choice":
        return "text" if text in param.choices or all(type(c) is str for c in param.choices) else ""
    kind = type(param.default).__name__ if param.kind == "any" else param.kind
    return _KINDS.get(kind, "")


def _spelled(value: Any) -> Any:
    """Turn the whole numbers and truth values in a list back into text."""
    if isinstance(value, list):
        return [_spelled(item) for item in value]
    return label(value) if isinstance(value, int) else value


def _as_toml(text: str, parse_float: Callable[[str], Any] = float) -> Any:
    """Read a value as TOML does. What is not TOML is text."""
    try:
        return tomllib.loads(f"value = {text}", parse_float=parse_float)["value"]
    except tomllib.TOMLDecodeError:
        return str(text)
