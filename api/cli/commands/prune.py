from typing import Annotated

from typer import Option

from steelyard.cli.options import Format, Out, StorePath


def prune(
    keep: Annotated[
        int | None, Option("--keep", metavar="N", help="Spare the newest N runs of each spec.")
    ] = None,
    older_than: Annotated[
        float | None, Option("--older-than", metavar="DAYS", help="Spare the runs of the last DAYS days.")
    ] = None,
    max_size: Annotated[
        str | None, Option("--max-size", metavar="SIZE", help="Stop once the store fits, such as in 2GB.")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Say what would go, and remove nothing.")] = False,
    store: StorePath = None,
    format: Format = None,
    out: Out = None,
) -> None:
    """Remove the trials of older runs, and unused parts of the cache."""
    from steelyard.cli.output import Output
    from steelyard.results.reports.prune import prune_report
    from steelyard.verbs import prune as verbs

    output = Output(format, out)
    pruned = verbs.prune(keep=keep, older_than=older_than, max_size=max_size, dry_run=dry_run, store=store)
    output.write(prune_report(pruned))
