from steelyard.cli import options as o


def show(
    run: o.RunName = "latest",
    check: o.Check = False,
    strict: o.Strict = False,
    store: o.StorePath = None,
    format: o.Format = None,
    out: o.Out = None,
) -> None:
    """Show a stored run."""
    from steelyard.cli.output import Output
    from steelyard.results.reports.run import run_report
    from steelyard.results.store import open_store
    from steelyard.verbs.run import require_in_band

    output, found = Output(format, out), open_store(store).run(run)
    output.write(run_report(found))
    if check or strict:
        require_in_band(found, strict)
