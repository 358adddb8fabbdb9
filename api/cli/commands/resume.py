from steelyard.cli import options as o
from steelyard.cli.commands.run import Detach, announce


def resume(
    run: o.RunName = "latest",
    workers: o.Workers = None,
    engine: o.EngineName = "auto",
    address: o.Address = None,
    detach: Detach = False,
    store: o.StorePath = None,
    format: o.Format = None,
    out: o.Out = None,
) -> None:
    """Play what a run still lacks."""
    from steelyard.cli.output import Output
    from steelyard.cli.progress import Display
    from steelyard.results.reports.run import run_report
    from steelyard.verbs import run as verbs

    output = Output(format, out)
    with Display() as progress:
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
        return announce(played, output, plain=not (format or out))
    output.write(run_report(played))
    verbs.require_complete(played)
