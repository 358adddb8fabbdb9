from typing import Annotated

from typer import Option

from steelyard.cli import options as o


def doctor(
    spec: o.SpecName,
    trials: Annotated[
        int | None, Option("--trials", metavar="N", help="Games in each sampled cell. Default: up to 1,000.")
    ] = None,
    seed: o.Seed = None,
    set: o.Set = None,
    store: o.StorePath = None,
    format: o.Format = None,
    out: o.Out = None,
) -> None:
    """Play a little, and look for faults in a spec's models. Nothing is stored."""
    from steelyard.cli.output import Output
    from steelyard.core.errors import GateFailed
    from steelyard.core.wording import count
    from steelyard.results.reports.document import Block, Paragraph, Report
    from steelyard.verbs.doctor import doctor as examine

    output = Output(format, out)
    checkup = examine(spec, trials=trials, seed=seed, set=set)
    rows, faults = [finding._asdict() for finding in checkup.findings], checkup.faults
    blocks: list[Block] = [
        Paragraph(
            f'{level.capitalize()} in sweep "{sweep}": {message}', "bad" if level == "fault" else "unsure"
        )
        for sweep, _, level, message in checkup.findings
    ]
    if not faults:
        blocks.append(Paragraph(f"No fault found in {count(checkup.played, 'game')}.", "good"))
    data = {"ok": not faults, "played": checkup.played, "findings": rows}
    output.write(Report(f"Doctor: {checkup.name}", lambda: data, lambda: rows, lambda: blocks))
    if faults:
        raise GateFailed(f"Found {count(len(faults), 'fault')}.")
