"""`--check` and `--strict` mean the same in Python as on the command line."""

import pytest

from steelyard.core.errors import GateFailed, InputError
from support.dice_game import SPEC, write_dice_game


@pytest.fixture
def close_call(project):
    """The Knight wins half of the games, which is just the edge of the band."""
    write_dice_game(project).write("spec.toml", SPEC + '[[sweep.band]]\nmetric = "win"\nhigh = 0.5\n')
    return project


def test_strict_alone_turns_the_gate_on(close_call):
    assert close_call.run(workers=1, check=True).status == "complete"
    with pytest.raises(GateFailed, match="1 undecided"):
        close_call.run(workers=1, strict=True)
    assert "1 undecided" in close_call.cli("show", "--strict", code=1).stderr


def test_a_detached_run_cannot_be_checked(close_call):
    with pytest.raises(InputError, match="Check later"):
        close_call.run(detach=True, strict=True)
    assert "Check later" in close_call.cli("run", "spec.toml", "--detach", "--check", code=2).stderr
    assert not close_call.store.runs()
