"""Reads and writes recorded playthroughs, as a text file that reads well in a code review."""

import json
from dataclasses import dataclass, field
from typing import Any

from steelyard.core.errors import InputError
from steelyard.core.text import decode
from steelyard.experiments.spec import MAX_TRIALS

_PREAMBLE = "# Recorded playthroughs. Check: steelyard golden check. Renew: steelyard golden record."


@dataclass
class Game:
    """One recorded trial, with its log and its result."""

    sweep: str
    labels: dict[str, Any]
    trial: int
    log: list[str] | None = field(default_factory=list)  # It is None if only the result is recorded.
    metrics: dict[str, Any] = field(default_factory=dict)
    line: int = 0  # The game's heading stands on this line of the file.


@dataclass
class Golden:
    """All that one file of recorded playthroughs holds."""

    seed: int
    overrides: dict[str, Any]
    games: list[Game]


def tidy_log(log: list[str]) -> list[str]:
    """Return the log as a file can hold it, whatever editors and checkouts do to the ends of lines."""
    return [part.rstrip() for line in log for part in line.splitlines() or [""]]


def write_golden(golden: Golden) -> bytes:
    lines = [_PREAMBLE, f"seed {golden.seed}", *[f"set {_json(golden.overrides)}"] * bool(golden.overrides)]
    for game in golden.games:
        heading = {"sweep": game.sweep, "labels": game.labels, "trial": game.trial}
        lines += ["", f"{'outcome' if game.log is None else 'game'} {_json(heading)}"]
        lines += [*(f"| {line}".rstrip() for line in game.log or ()), f"metrics {_json(game.metrics)}"]
    return ("\n".join(lines) + "\n").encode("utf-8", "backslashreplace")


def read_golden(data: bytes, file: str) -> Golden:
    golden, game, seeded = Golden(0, {}, []), None, False
    cure = "Restore the file, or record it again with: steelyard golden record"
    for number, line in enumerate(decode(data).text.split("\n"), 1):
        word, _, rest = line.rstrip().partition(" ")
        try:
            if word == "|" and game and game.log is not None:
                game.log.append(rest)
            elif word == "metrics" and game:
                game.metrics, game = dict(json.loads(rest)), None
            elif word in ("game", "outcome") and not game:
                keys = json.loads(rest)
                game = Game(
                    str(keys["sweep"]),
                    dict(keys["labels"]),
                    keys["trial"],
                    [] if word == "game" else None,
                    line=number,
                )
                if type(game.trial) is not int or not 0 <= game.trial < MAX_TRIALS:
                    raise ValueError
                golden.games.append(game)
            elif word == "seed":
                golden.seed, seeded = int(rest), True
            elif word == "set":
                golden.overrides = dict(json.loads(rest))
            elif line.strip() and not line.startswith("#"):
                raise ValueError
        except (ValueError, KeyError, TypeError):
            what = (
                "a merge conflict"
                if line.startswith(("<<<<<<<", "======="))
                else "not part of a recorded game"
            )
            raise InputError(f"{file}, line {number}: this is {what}. {cure}") from None
    if game or not (golden.games and seeded):
        raise InputError(f"{file} is empty or cut short. {cure}")
    return golden


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)
