"""Reads a spec from its bytes, and says in plain words what is wrong with a faulty one."""

import json
import re
import tomllib
from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel, ValidationError

from steelyard.core.errors import InputError, key_text, suggest
from steelyard.core.nesting import check_nesting, too_deep
from steelyard.core.text import decode
from steelyard.experiments.dotted_keys import join_dotted_names
from steelyard.experiments.spec import (
    BandSpec,
    CalibrateSpec,
    EngineSpec,
    FunctionSpec,
    Spec,
    SweepSpec,
    TableSpec,
)

_EXPECTED = {
    "int_type": "a whole number",
    "float_type": "a number",
    "bool_type": "true or false",
    "string_type": "text in quotes",
    "list_type": "a list in [ ]",
    "dict_type": "a table of keys",
    "model_type": "a table of keys",
}
_UNION_MEMBER = re.compile(r"str|list\[str\]|(Function|Engine|Table)Spec")  # pydantic puts these in a place.
_BOUNDS = {"gt": "above", "ge": "at least", "lt": "below", "le": "at most"}


def parse_spec(data: bytes, file: str) -> Spec:
    text = re.sub(r"\r+\n?", "\n", decode(data).text)
    try:
        keys = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(_toml_message(str(error), text, file)) from None
    except RecursionError:
        raise too_deep(file) from None
    check_nesting(keys, file, len(data))
    return validate_spec(join_dotted_names(keys, text), file)


def validate_spec(keys: dict[str, Any], file: str) -> Spec:
    try:
        return Spec.model_validate(keys)
    except ValidationError as error:
        # Of a choice such as "text or a table", the complaint about the table says more.
        problems = sorted(
            error.errors(), key=lambda e: (e["type"] != "extra_forbidden", "str" in e["loc"][-1:])
        )
        raise InputError(f"{file}: {_key_message(problems[0], keys)}") from None


def explain_keys(error: ValidationError, owner: type[BaseModel]) -> str:
    """Say what is wrong with the keys of an inline table, such as an axis."""
    problems = error.errors()
    for problem in problems:
        if problem["type"] == "extra_forbidden":
            return f'unknown key "{problem["loc"][0]}". {suggest(problem["loc"][0], owner.model_fields)}'
    if problems[0]["loc"] == ("budget",):
        return f"budget: name the column that it limits, as in budget = {{ cost = {problems[0]['input']} }}"
    return _key_message(problems[0], {})


def _toml_message(error: str, text: str, file: str) -> str:
    """Explain a TOML error, with its line and the likeliest cure."""
    found = re.search(r" \(at (?:line (\d+), column \d+|end of document)\)", error)
    lines = text.rstrip("\n").split("\n")
    number = min(int(found[1]), len(lines)) if found and found[1] else len(lines)
    line = lines[number - 1].strip()
    cure = "Check its quotes, commas and brackets."
    if dotted := re.match(r"([\w-]+(?:\.[\w-]+)+)\s*=", line) if error.startswith("Cannot") else None:
        cure = f'If the key is not given twice, put it in quotes: "{dotted[1]}" = ...'
    elif error.startswith("Cannot"):
        cure = "It is given twice. Several sweeps or bands take double brackets: [[sweep]], [[sweep.band]]."
    elif re.search("[\u201c\u201d\u2018\u2019]", line):
        cure = 'Use straight quotes: "'
    elif re.search("[\u00a0\u200b\u3000]", line):
        cure = "It holds a special space, as pasted text often does. Type the line again."
    elif percentage := re.search(r"=\s*([\d.]+%)", line):
        cure = f'Put a percentage in quotes: "{percentage[1]}"'
    elif "\\" in line:
        cure = "Write paths with / in place of \\."
    elif re.search(r"=\s*\d+,\d", line):
        cure = "Write decimals with a point, and thousands as 10_000."
    elif word := re.search(r"=\s*([A-Za-z][\w.:/-]*)\s*$", line):
        cure = f'Put text in quotes ("{word[1]}"); true and false are in lower case.'
    why = error[: found.start()] if found else error
    return f"{file}, line {number}: not valid TOML ({why}).\n  {line[:200]}\n{cure}"


def _key_message(problem: Any, keys: dict[str, Any]) -> str:
    """Explain one of pydantic's complaints in the spec's own terms."""
    steps = [step for step in problem["loc"] if not _UNION_MEMBER.fullmatch(str(step))]
    kind, place = problem["type"], _place(steps, keys)
    got = json.dumps(problem["input"], ensure_ascii=False, default=str)[:80]
    if kind == "extra_forbidden":
        return f"{place}: unknown key. {_cure_for_key(steps, 'FunctionSpec' in problem['loc'])}"
    if steps == ["sweep"] and kind in ("missing", "too_short"):
        return 'it has no sweep. Add one:\n  [[sweep]]\n  model = "duel"'
    if kind == "missing":
        return f"{place} is missing. Add it."
    if kind == "value_error":
        return f"{place}: {problem['ctx']['error']}"
    if kind in ("int_type", "float_type") and re.fullmatch(r'"[\d._]+"', got):
        return f"{place}: expected {_EXPECTED[kind]}, got {got}. Leave out the quotes."
    for key, words in _BOUNDS.items():
        if key in problem.get("ctx", {}):
            share = ' Write a share as 0.95 or "95%".' if key == "lt" and problem["ctx"][key] == 1 else ""
            return f"{place}: must be {words} {problem['ctx'][key]:,}, got {got}.{share}"
    return f"{place}: {f'expected {_EXPECTED[kind]}' if kind in _EXPECTED else problem['msg']}, got {got}"


def _cure_for_key(steps: Sequence[Any], is_function: bool) -> str:
    names = [step for step in steps[:-1] if isinstance(step, str)]
    owners: dict[str, type[BaseModel]] = {
        "sweep": SweepSpec,
        "band": BandSpec,
        "model": EngineSpec,
        "calibrate": CalibrateSpec,
    }
    owner = TableSpec if names[:1] == ["tables"] else owners[names[-1]] if names else Spec
    keys = list(owner.model_fields)
    if owner is EngineSpec:  # A table is also taken for an engine's if `function` is misspelt.
        keys = list(FunctionSpec.model_fields) if is_function else [*keys, "function"]
    cure = suggest(steps[-1], keys)
    if not cure.startswith("Did") and names and steps[-1] in Spec.model_fields:
        return "It belongs at the top of the file, above every [heading]."
    if not cure.startswith("Did") and owner is SweepSpec:
        return f"{cure} A parameter goes under [sweep.set] or [sweep.vary]."
    return cure


def _place(steps: Sequence[Any], keys: dict[str, Any]) -> str:
    """Name a place in the spec, such as: sweep "duel", band 2, low."""
    words: list[str] = []
    for step in steps:
        if isinstance(step, int):
            sweeps = keys.get("sweep") if words == ["sweep"] else None
            name = (
                sweeps[step].get("name")
                if isinstance(sweeps, list) and isinstance(sweeps[step], dict)
                else None
            )
            words[-1] += f' "{name}"' if name else f" {step + 1}"
        else:
            words.append(key_text(step))
    return ", ".join(words)
