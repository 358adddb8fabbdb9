from typing import Annotated

from typer import Argument, Option

from steelyard.cli.options import StorePath


def init(
    folder: Annotated[str, Argument(metavar="[DIR]", help="Made if it does not exist.")] = ".",
    language: Annotated[
        str,
        Option(
            "--language",
            "--example",
            metavar="NAME",
            help="python, node, csharp or godot; or teams, a team game in Python.",
        ),
    ] = "python",
    store: StorePath = None,
) -> None:
    """Start a project: a model, a table and a spec that work. Nothing is overwritten."""
    from steelyard.verbs.init import init as write_example

    written = write_example(folder, language)
    spec = next(str(path) for path in written if path.suffix == ".toml")
    for path in written:
        print(f"Wrote {path}")
    print("Play it with: steelyard run", f'"{spec}"' if " " in spec else spec)
