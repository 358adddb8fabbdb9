"""Planning from a table of 100,000 rows: its CPU time in each format, against another install's."""

import argparse
import json
import sys
from pathlib import Path

import xlsxwriter
from harness import measure, print_machine, report, scratch

GAME = """
from typing import NamedTuple

class Unit(NamedTuple):
    hp: int = 1
    attack: int = 1
    crit: float = 0.0
    kind: str = ""

class Params(NamedTuple):
    unit: Unit = Unit()

def play(p: Params, rng):
    return {"win": rng.chance(0.5)}
"""
SPEC = """
trials = 1
tables.units = "{file}"
[[sweep]]
model = "game.py:play"
vary.unit = {{ table = "units"{rows} }}
"""
# This is the CPU time of the process that plans, which is the one that reads the table.
PLAN = """
import time, steelyard
steelyard.run("spec.toml", dry_run=True, engine="local", store="store")
print(time.process_time())
"""


def write_tables(folder: Path, size: int) -> list[str]:
    header = ["name", "hp", "attack", "crit", "kind", "price"]
    rows = [[f"unit {n}", 10 + n % 9000, n % 50, n % 97 / 100, "foot", n % 700] for n in range(size)]
    (folder / "units.csv").write_text("\n".join(",".join(map(str, row)) for row in [header, *rows]), "utf-8")
    (folder / "list.json").write_text(json.dumps([dict(zip(header, row)) for row in rows]), "utf-8")
    by_name = {row[0]: dict(zip(header[1:], row[1:])) for row in rows}
    (folder / "by-name.json").write_text(json.dumps({"units": by_name}), "utf-8")
    with xlsxwriter.Workbook(folder / "units.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([header, *rows]):
            sheet.write_row(number, 0, row)
    return ["units.csv", "list.json", "by-name.json", "units.xlsx"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="the Python of the other install, such as the last release's")
    parser.add_argument("--scale", type=float, default=1.0, help="share of 100,000 rows")
    options = parser.parse_args()
    print_machine()
    with scratch() as folder:
        (folder / "game.py").write_text(GAME, "utf-8")
        for file in write_tables(folder, int(100_000 * options.scale)):
            for what, rows in (("one row", ', rows = ["unit 7"]'), ("every row", "")):
                (folder / "spec.toml").write_text(SPEC.format(file=file, rows=rows), "utf-8")
                ours, theirs = (
                    float(measure([python, "-P", "-c", PLAN], folder).stdout)
                    for python in (sys.executable, options.python)
                )
                times = f"{ours:.1f} s against {theirs:.1f} s"
                report(f"{file}, {what} / the other install", ours / theirs, at_most=1, detail=times)


if __name__ == "__main__":
    main()
