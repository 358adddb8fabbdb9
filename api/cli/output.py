"""Results go to stdout or a file; progress and notices go to stderr."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from steelyard.core.errors import InputError
from steelyard.results.reports.document import Report
from steelyard.results.reports.formats import choose_format, render, render_file

if TYPE_CHECKING:
    from steelyard.results.analysis.diff.diff import Diff
    from steelyard.results.runs.run import Run
    from steelyard.verbs.gates import Gate


class Output:
    """Where a command's report goes. Make it before the work, so that a bad flag costs nothing."""

    def __init__(self, format: str | None, out: Path | None) -> None:
        self.format, self._out = choose_format(format, out), out
        self.is_default = not (format or out)
        if out and out.is_file():
            _refuse_input(out)

    def write(self, report: Report) -> None:
        if self._out:
            self._out.write_bytes(render_file(report, self.format))
            print(f"Wrote {self._out}", file=sys.stderr)
        elif self.format == "table" and sys.stdout.isatty():
            import typer

            from steelyard.results.reports.formats.terminal import render as render_table

            typer.echo(render_table(report, colour="NO_COLOR" not in os.environ), nl=False)
        else:
            sys.stdout.buffer.write(render(report, self.format))
            sys.stdout.flush()


def _refuse_input(out: Path) -> None:
    """Refuse to overwrite a spec, code or a table, as `--out balance.xlsx` might the designers' sheet."""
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


def show_diff(output: Output, found: "Diff", gate: "Gate") -> None:
    """Write a diff's report and then apply the gate, so that a failed check still has its report."""
    from steelyard.results.reports.changes.diff import diff_report
    from steelyard.verbs.gates import gate_failures

    output.write(diff_report(found, gate_failures(found, gate.strict) if gate.is_on else None))
    gate.check_diff(found)


def show_detached(output: Output, run: "Run") -> None:
    """Tell of a run that the cluster has taken. By default stdout holds its id alone, for scripts."""
    from steelyard.results.reports.run import run_report

    if output.is_default:
        print(run.id)
    else:
        output.write(run_report(run))
    print(f"The cluster has taken the run. Follow it with: steelyard show {run.id}", file=sys.stderr)
