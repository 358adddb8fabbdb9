from typing import Annotated, Any

from typer import Argument

from steelyard.cli import options as o
from steelyard.cli.options import Blame, Margin
from steelyard.cli.output import show_diff


def compare(
    spec: o.SpecName,
    base: Annotated[str, Argument(metavar="BASE", help="A branch, tag or commit.")],
    head: Annotated[str | None, Argument(metavar="[HEAD]", help="Default: the working tree.")] = None,
    margin: Margin = None,
    blame: Blame = False,
    check: o.Check = False,
    strict: o.Strict = False,
    trials: o.Trials = None,
    seed: o.Seed = None,
    set: o.Set = None,
    workers: o.Workers = None,
    engine: o.EngineName = "auto",
    address: o.Address = None,
    no_reuse: o.NoReuse = False,
    store: o.StorePath = None,
    format: o.Format = None,
    out: o.Out = None,
) -> None:
    """Play a spec at two commits, and show what changed."""
    from steelyard.cli.output import Output
    from steelyard.cli.progress import Display
    from steelyard.verbs.compare import compare as compare_refs

    output = Output(format, out)
    what: dict[str, Any] = {"trials": trials, "seed": seed, "set": set, "margin": margin, "blame": blame}
    how: dict[str, Any] = {
        "workers": workers,
        "engine": engine,
        "address": address,
        "no_reuse": no_reuse,
        "store": store,
    }
    with Display() as progress:
        found = compare_refs(spec, base, head, progress=progress, **what, **how)
    show_diff(output, found, check, strict)
