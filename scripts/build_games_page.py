"""Writes docs/games.md and a page for each family in docs/games/, from what games and their specs declare.

With no names, it writes the text of every page, which a test keeps current. Name families or games to write
only their pages, and to play their specs and draw their charts again: `build_games_page.py board tiles`.

A spec's opening comment holds its finding, and says which chart shows it:

    # Finding: ...
    #
    # Chart: sweep = "boss", metric = "win", x = "boss.period", where = { aim_sd = [0.0, 0.05] }

`x` is an axis, or "member" for the members of the family `metric`. The other axes make the lines, and `where`
narrows them. `stat` picks a band's statistic in place of the mean.
"""

import argparse
import importlib
import re
import tempfile
import tomllib
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any

import tomlkit

import steelyard
from steelyard.core import wording
from steelyard.core.metrics import Metric, kind_name
from steelyard.results.reports import charts
from steelyard.results.reports.document import Measure
from steelyard.results.reports.marks import summary_mark
from steelyard.results.reports.phrases import short_name
from steelyard.sims.params import Param
from steelyard.sims.python.model import PythonModel
from steelyard.sims.python.param_tree import Paths, declared_fields, unwrap

ROOT = Path(__file__).parents[1]
DOCS, SPECS = ROOT / "docs", ROOT / "experiments/specs"
FAMILIES = {"rpg": "Role-playing", "idle": "Idle", "board": "Board", "words": "Word", "numbers": "Number"}
INDEX = """\
# The built-in games

Each game is one plain Python file in `sims/games/`, written as your own would be: copy the nearest one.
`steelyard run NAME` plays its shipped spec, `steelyard run tour` plays them all, and `steelyard models NAME`
prints its rules. A parameter marked *assumption* stands in for human skill: sweep it, and do not report it
as a measurement. A sweep that only explores has `accept = {}` in its band, so its misses show as *accepted*,
and `steelyard tune NAME` leaves them out.

Every game is held to exact or independently simulated reference values in `tests/games/`, to its recorded
playthrough, and to a shared suite: a seed repeats, compiled play equals interpreted play, and play ends.
`scripts/build_games_page.py` writes these pages, and draws each chart from a run of the game's spec.
"""
OPENING = """\
# {title} games

One family of [the built-in games](../games.md). In a chart, the spec's band is shaded, and each point has its
95% interval. `scripts/build_games_page.py {family}` writes this page.
"""


class FileNames(Paths):
    def name(self, path: PurePath) -> str:
        return path.name


def games_of(family: str) -> list[str]:
    return sorted(file.stem for file in (ROOT / "sims/games" / family).glob("[!_]*.py"))


def model_of(family: str, name: str) -> PythonModel:
    module = importlib.import_module(f"steelyard.sims.games.{family}.{name}")
    return PythonModel(getattr(module, name), FileNames())


def spec_of(name: str) -> Path:
    return SPECS / ("warden.toml" if name == "duel" else f"{name}.toml")


def note(name: str, heading: str) -> str:
    """Return the paragraph of a spec's comments that starts with `heading`, or "" if it has none."""
    found = re.search(rf"^# {heading}: (.*\n(?:# .*\n)*)", spec_of(name).read_text("utf-8"), re.MULTILINE)
    return " ".join(found[1].replace("\n#", " ").split()) if found else ""


def question(model: PythonModel) -> str:
    return " ".join(model.info.doc.partition("\n\n")[0].split())


def default(param: Param) -> str:
    if param.kind == "table":
        return wording.count(len(param.default), "row")
    return "" if param.default in (None, "") else f"`{wording.label(param.default)}`"


def entry(name: str, model: PythonModel) -> str:
    assert note(name, "Finding"), f"{spec_of(name).name} has no finding"
    lines = [f"## {name}", "", f"**{question(model)}**", ""]
    lines += [f"From `steelyard run {spec_of(name).stem}`: {note(name, 'Finding')}", ""]
    if note(name, "Chart"):
        chart = chart_keys(name)
        lines += [f"![{name}: {chart['metric']} by {chart['x']}](charts/{name}.svg)", ""]
    lines += [model.info.doc.partition("\n\n")[2], ""]
    lines += ["| Parameter | Default | Accepts | Meaning |", "|---|---|---|---|"]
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
        lines.append(f"| `{metric}` | {kind_name(model.info.metrics[metric])} | {''.join(unwrap(hint)[1])} |")
    return "\n".join(lines) + "\n"


def family_page(family: str) -> str:
    entries = [entry(name, model_of(family, name)) for name in games_of(family)]
    return "\n".join([OPENING.format(title=FAMILIES[family], family=family), *entries])


def index_page() -> str:
    lines = [INDEX]
    for family, title in FAMILIES.items():
        lines += [f"## [{title} games](games/{family}.md)", "", "| Game | Question |", "|---|---|"]
        for name in games_of(family):
            lines.append(f"| [{name}](games/{family}.md#{name}) | {question(model_of(family, name))} |")
        lines.append("")
    return "\n".join(lines)


def pages(families: list[str]) -> dict[Path, str]:
    texts = {DOCS / "games" / f"{family}.md": family_page(family) for family in families}
    return {DOCS / "games.md": index_page(), **texts}


def chart_keys(name: str) -> dict[str, Any]:
    return tomllib.loads(f"chart = {{ {note(name, 'Chart')} }}")["chart"]


def chart_rows(name: str, chart: dict[str, Any]) -> list[Any]:
    """Play the chart's sweep alone, and return the summary rows that it shows."""
    keys = tomllib.loads(spec_of(name).read_text("utf-8"))
    keys.pop("tune", None)
    keys["sweep"] = [each for each in keys["sweep"] if each.get("name", each["model"]) == chart["sweep"]]
    with tempfile.TemporaryDirectory() as folder:
        for table in SPECS.glob("*.csv"):
            Path(folder, table.name).write_bytes(table.read_bytes())
        spec = Path(folder, f"{name}.toml")
        spec.write_text(tomlkit.dumps(keys), "utf-8")
        run = steelyard.run(spec, engine="local")
        rows = run.rows(range(len(run.measures)))
    where = {
        axis: each if isinstance(each, list) else [each] for axis, each in chart.get("where", {}).items()
    }
    return [
        row
        for row in rows
        if row["family" if chart["x"] == "member" else "metric"] == chart["metric"]
        and row["stat"] == chart.get("stat", "mean")
        and all(row["labels"][axis] in labels for axis, labels in where.items())
    ]


def draw_chart(name: str) -> str:
    chart = chart_keys(name)
    rows, axis = chart_rows(name, chart), chart["x"]
    assert rows, f"the chart of {name} has no rows"
    lines = [
        key for key in rows[0]["labels"] if key != axis and len({str(r["labels"][key]) for r in rows}) > 1
    ]
    marks = []
    for row in rows:
        if axis == "member":
            place = int(row["key"]) if row["shape"] == "series" else row["key"]
        else:
            place = row["labels"][axis]
        place = place if type(place) in (int, float) else wording.label(place)
        line = ", ".join(wording.label(row["labels"][key]) for key in lines)
        marks.append(replace(summary_mark(row, short_name(row["labels"])), x=place, y=line))
    title = chart["metric"] if axis == "member" else wording.measure(rows[0])
    measure = Measure(title, Metric.of_row(rows[0]).is_rate)
    joined = bool(lines) or not isinstance(marks[0].x, str)
    drawn = charts.curve(marks, measure, axis * (axis != "member"), ", ".join(lines), joined=joined)
    svg = charts.as_svg(drawn.properties(width=420, height=200), legend_beside=True)
    return svg.replace("<svg ", '<svg style="background: white" ', 1)  # Dark themes would hide its text.


def main(names: list[str]) -> None:
    families = [family for family in FAMILIES if not names or {family, *games_of(family)} & set(names)]
    (DOCS / "games/charts").mkdir(parents=True, exist_ok=True)
    for file, text in pages(families).items():
        file.write_text(text, "utf-8", newline="\n")
    for family in families:
        for name in games_of(family):
            if {family, name} & set(names) and note(name, "Chart"):
                (DOCS / f"games/charts/{name}.svg").write_text(draw_chart(name), "utf-8", newline="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", help="families or games whose charts to draw")
    names = parser.parse_args().names
    if unknown := set(names) - {each for family in FAMILIES for each in (family, *games_of(family))}:
        parser.error(f"no family or game is named {', '.join(sorted(unknown))}")
    main(names)
