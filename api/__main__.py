"""Starts the command line, and ends it quietly at Ctrl-C, also while it is still being imported."""

import contextlib
import signal
import sys

_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_UNFINISHED, _TYPER_INTERRUPTED = 3, 130  # exit codes


def main() -> None:
    _heed_signals()
    sys.unraisablehook = _heed_signals_again
    try:
        if sys.argv[1:2] == ["run"]:  # Its first child then boots on another core during the imports below.
            from steelyard.workers.engines.child_process import start_spare

            with contextlib.suppress(OSError):  # The run will meet the same fault, and report it.
                start_spare()
        from steelyard.cli import main as command_line

        command_line.main()
    except BaseException as stop:
        # An import that is cut short may turn the interrupt into another error, and Typer into an exit.
        has_spoken = isinstance(stop, SystemExit) and stop.code != _TYPER_INTERRUPTED
        if has_spoken or signal.getsignal(signal.SIGINT) is not _ignore:
            raise
        print("Interrupted.", file=sys.stderr)
        sys.exit(_UNFINISHED)


def _heed_signals() -> None:
    for number in _SIGNALS:
        signal.signal(number, _interrupt)


def _interrupt(number: int, frame: object) -> None:
    """Raise KeyboardInterrupt once: a second Ctrl-C must not cut short the ending of child processes."""
    for each in _SIGNALS:
        signal.signal(each, _ignore)
    raise KeyboardInterrupt


def _ignore(number: int, frame: object) -> None:
    """Do nothing. Unlike SIG_IGN, this is not passed on to child processes."""


def _heed_signals_again(dropped: "sys.UnraisableHookArgs") -> None:
    """Python drops an interrupt that meets a finalizer, as it may during an import. Repeat it soon."""
    if dropped.exc_type is not KeyboardInterrupt:
        return sys.__unraisablehook__(dropped)
    import _thread
    import threading

    _heed_signals()
    threading.Timer(0.01, _thread.interrupt_main).start()


if __name__ == "__main__":
    main()
