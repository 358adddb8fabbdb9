from steelyard.cli.options import Address, Detach, EngineName, Format, Out, RunName, StorePath, Workers


def resume(
    run: RunName = "latest",
    workers: Workers = None,
    engine: EngineName = "auto",
    address: Address = None,
    detach: Detach = False,
    store: StorePath = None,
    format: Format = None,
    out: Out = None,
) -> None:
    """Play what a run still lacks."""
    from steelyard.cli.output import Output, show_detached
    from steelyard.cli.progress import StderrProgress
    from steelyard.results.reports.run import run_report
    from steelyard.verbs import run as verbs
    from steelyard.verbs.gates import require_complete

    output = Output(format, out)
    with StderrProgress() as progress:
        played = verbs.resume(
            run,
            workers=workers,
            engine=engine,
            address=address,
            detach=detach,
            store=store,
            progress=progress,
        )
    if detach:
        show_detached(output, played)
        return
    output.write(run_report(played))
    require_complete(played)
