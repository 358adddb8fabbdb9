import sys

from steelyard.cli.options import Format, Out, StorePath


def runs(store: StorePath = None, format: Format = None, out: Out = None) -> None:
    """List the stored runs, newest first."""
    from steelyard.cli.output import Output
    from steelyard.results.analysis.overview import overview
    from steelyard.results.reports.runs import runs_report
    from steelyard.results.store import open_store

    output = Output(format, out)
    found, problems = open_store(store).scan()
    for problem in problems.values():
        print(problem, file=sys.stderr)
    output.write(runs_report([overview(run) for run in found]))
