"""Builds the `steelyard` command, and turns its errors into messages and exit codes."""

import atexit
import gc
import importlib
import os
import sys
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import typer

from steelyard.cli.options import StorePath
from steelyard.core.errors import SteelyardError

# The commands are listed in the order of use. Each names a module in commands/, and the function or the
# Typer group in it. A command imports its verb only when it runs, so that the program starts quickly.
COMMANDS = {
    "Start": ("init", "models", "doctor"),
    "Play": ("run", "resume", "cancel"),
    "Look": ("runs", "show", "sql", "replay", "dashboard", "prune", "delete"),
    "Compare": ("diff", "compare", "history", "bisect", "golden"),
    "Tune": ("tune", "sensitivity", "best", "calibrate"),
}


def build_app() -> typer.Typer:
    app = typer.Typer(
        help="Is it balanced, what did my change do, and which number should I move?",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_take_global_flags)
    for panel, names in COMMANDS.items():
        for name in names:
            command = getattr(importlib.import_module(f"steelyard.cli.commands.{name}"), name)
            if isinstance(command, typer.Typer):
                for each in command.registered_commands:
                    each.callback = each.callback and _interruptible(each.callback)
                app.add_typer(command, name=name, rich_help_panel=panel)
            else:
                app.command(name, rich_help_panel=panel)(_interruptible(command))
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"steelyard {version('steelyard')}")
        raise typer.Exit


def _take_global_flags(
    store: StorePath = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    if store:
        os.environ["STEELYARD_STORE"] = store


def _interruptible(command: Callable[..., None]) -> Callable[..., None]:
    """Wrap a command so that Ctrl-C ends it with a message and the exit code of unfinished work."""

    @wraps(command)
    def guarded(*arguments: Any, **named: Any) -> None:
        try:
            command(*arguments, **named)
        except KeyboardInterrupt:
            raise SteelyardError(
                "Interrupted. What was finished is kept: see `steelyard runs` and `resume`."
            ) from None

    return guarded


def main() -> None:
    # Imports and the manifests of a large store make a great many objects, and no garbage.
    gc.set_threshold(50_000, 50)
    atexit.register(gc.freeze)  # There is no point in collecting garbage at the end.
    sys.stderr.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        build_app()(prog_name="steelyard")
    except SteelyardError as error:
        print(f"Error: {error}" if error.exit_code == 2 else error, file=sys.stderr)
        sys.exit(error.exit_code)
    except OSError as error:
        if str(error.filename).startswith("s3://"):
            cure = "Check the network and the keys. Then see how the runs stand with: steelyard runs"
            print(f"The store failed at {error.filename}: {error.strerror}. {cure}", file=sys.stderr)
            sys.exit(SteelyardError.exit_code)
        print(
            f"Error: {error.filename or 'a file'}: {error.strerror or error}. Check path, rights and space.",
            file=sys.stderr,
        )
        sys.exit(2)
