"""Ends a report with its verdict, and with the one or two commands that help next."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from steelyard.results.format.manifest import SPECS
from steelyard.results.reports.document import Block, NextStep, Paragraph, Verdict
from steelyard.results.runs.run import Run

_MOST_STEPS = 2


class Step(NamedTuple):
    """A command to suggest. If one of its words is None, it is not suggested."""

    purpose: str  # This starts a sentence, as "See one game" does.
    words: tuple[object, ...]  # These follow `steelyard`.


DASHBOARD = Step("Explore it", ("dashboard",))


def closing(verdict: Paragraph, *steps: Step) -> list[Block]:
    """Return a report's last lines: its verdict, and the first two of the steps that can be typed."""
    lines = []
    for purpose, words in steps:
        typed = [None if word is None else argument(str(word)) for word in words]
        if None not in typed:
            lines.append(NextStep(f"{purpose}: steelyard {' '.join(map(str, typed))}"))
    return [Verdict(*verdict), *lines[:_MOST_STEPS]]


def argument(text: str) -> str | None:
    """Write text as one word of a command, or return None if no way of writing it is safe in every shell."""
    if re.fullmatch(r"[\w./:=+-]+", text):
        return text
    return f'"{text}"' if re.fullmatch(r"[\w./:=+ ,'()\[\]*&<>|#~@-]+", text) else None


def spec_of(run: Run) -> str | None:
    """Return a run's spec as a command names it from here, or None if that would play something else."""
    manifest = run.manifest
    if manifest.overrides or not manifest.as_written:
        return None
    if manifest.spec.startswith(f"{SPECS}/"):
        return Path(manifest.spec).stem
    path = Path(os.path.normpath(Path(manifest.project, manifest.spec)))
    if not path.is_file():
        return None
    return (path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path).as_posix()
