"""Writes docs/games.md from what the games and their specs declare. A test keeps the page current."""

import importlib
import re
from pathlib import Path, PurePath

from steelyard.core.wording import count, label
from steelyard.sims.params import Param
from steelyard.sims.python.model import PythonModel
from steelyard.sims.python.param_tree import Paths, declared_fields, unwrap

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs/games.md"
FAMILIES = {"rpg": "Role-playing", "idle": "Idle", "board": "Board", "words": "Word", "numbers": "Number"}
OPENING = """\
# The built-in games

Each game is one plain Python file in `sims/games/`, written as your own would be: copy the nearest one.
`steelyard run NAME` plays its shipped spec, `steelyard run tour` plays them all, and `steelyard models NAME`
prints its rules. A parameter marked *assumption* stands in for human skill: sweep it, and do not report it
as a measurement.

Every game is held to exact or independently simulated reference values in `tests/games/`, to its recorded
playthrough, and to a shared suite: a seed repeats, compiled play equals interpreted play, and play ends. This
page is written by `scripts/build_games_page.py`.
"""


class FileNames(Paths):
    def name(self, path: PurePath) -> str:
        return path.name


def finding(spec: str) -> str:
    text = (ROOT / f"experiments/specs/{spec}.toml").read_text("utf-8")
    found = re.search(r"^# Finding: (.*\n(?:# .*\n)*)", text, re.MULTILINE)
    assert found, f"{spec}.toml has no finding"
    return " ".join(found[1].replace("\n#", " ").split())


def default(param: Param) -> str:
    if param.kind == "table":
        return count(len(param.default), "row")
    return "" if param.default is None else f"`{label(param.default)}`"


def entry(name: str, model: PythonModel) -> str:
    spec = "warden" if name == "duel" else name
    question, _, rules = model.info.doc.partition("\n\n")
    lines = [f"### {name}", "", f"**{' '.join(question.split())}**", "", rules, ""]
    lines += [
        f"From `steelyard run {spec}`: {finding(spec)}",
        "",
        "| Parameter | Default | Accepts | Meaning |",
        "|---|---|---|---|",
    ]
    for param in model.info.params:
        rows = [
            (param.name, default(param), param),
            *((f"{param.name}: {c.name}", "", c) for c in param.columns),
        ]
        lines += [
            f"| `{n}` | {d} | {p.accepts} | {'*assumption:* ' * p.assumption}{p.doc.replace('|', '/')} |"
            for n, d, p in rows
        ]
    lines += ["", "| Metric | Type | Meaning |", "|---|---|---|"]
    for metric, (hint, _) in declared_fields(model.result_class).items():
        lines.append(f"| `{metric}` | {model.info.metrics[metric]} | {''.join(unwrap(hint)[1])} |")
    return "\n".join(lines) + "\n"


def page() -> str:
    contents, sections = [], []
    for family, title in FAMILIES.items():
        names = sorted(file.stem for file in (ROOT / "sims/games" / family).glob("[!_]*.py"))
        contents.append(f"- {title}: {', '.join(f'[{name}](#{name})' for name in names)}")
        sections.append(f"## {title} games\n")
        for name in names:
            module = importlib.import_module(f"steelyard.sims.games.{family}.{name}")
            sections.append(entry(name, PythonModel(getattr(module, name), FileNames())))
    return "\n".join([OPENING, *contents, "", *sections])


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8", newline="\n")
