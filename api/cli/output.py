"""Results go to stdout or a file; progress and notices go to stderr."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from steelyard.core.errors import InputError
from steelyard.results.reports.document import Report
from steelyard.results.reports.formats import choose_format, render

if TYPE_CHECKING:
    from steelyard.results.analysis.diff.diff import Diff


class Output:
    """Make it before the work, so that a bad `--format` or `--out` costs nothing."""

    def __init__(self, format: str | None, out: Path | None) -> None:
        self.format, self._out = choose_format(format, out), out
        if out and out.is_file():
            _refuse_input(out)

    def write(self, report: Report) -> None:
        if self._out:
            data = render(report, self.format)
            # Excel reads a CSV as UTF-8 only if it starts with a byte-order mark.
            self._out.write_bytes(
                b"\xef\xbb\xbf" + data if self.format == "csv" and not data.isascii() else data
            )
            print(f"Wrote {self._out}", file=sys.stderr)
        elif self.format == "table" and sys.stdout.isatty():
            import typer

            from steelyard.results.reports.formats.terminal import render as render_table

            typer.echo(render_table(report, colour="NO_COLOR" not in os.environ), nl=False)
        else:
            sys.stdout.buffer.write(render(report, self.format))
            sys.stdout.flush()


def _refuse_input(out: Path) -> None:
    """A report named after its spec, as in `--out balance.xlsx`, must not replace the designers' sheet."""
    from steelyard.experiments.spec_parser import parse_spec

    if out.suffix.lower() in (".toml", ".py"):
        raise InputError(f"--out {out} would overwrite a spec or code. Name another file.")
    for folder in {Path.cwd(), out.absolute().parent, out.absolute().parent.parent}:
        for spec in (*folder.glob("*.toml"), *folder.glob("*/*.toml")):
            try:
                tables = parse_spec(spec.read_bytes(), spec.name).table_specs.values()
            except (InputError, OSError):
                continue
            paths = (spec.parent / table.path for table in tables)
            if any(path.is_file() and path.samefile(out) for path in paths):
                raise InputError(f"--out {out} would overwrite a table of {spec.name}. Name another file.")


def show_diff(output: "Output", found: "Diff", check: bool, strict: bool) -> None:
    """The report is written even when the gate fails."""
    from steelyard.results.reports.diff import diff_report
    from steelyard.verbs.diff import gate_failures, require_unchanged

    output.write(diff_report(found, gate_failures(found, strict) if check or strict else None))
    if check or strict:
        require_unchanged(found, strict)
