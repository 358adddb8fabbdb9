"""A report never replaces what it was made from."""

import pytest

from steelyard.cli.output import Output
from steelyard.core.errors import InputError


@pytest.mark.parametrize("name", ["data/balance.csv", "specs/balance.toml", "report.pdf"])
def test_an_out_that_would_do_harm_is_refused(project, name):
    project.write("data/balance.csv", "name,hp\nWolf,3\n")
    project.write("specs/balance.toml", 'tables.foes = "../data/balance.csv"\n[[sweep]]\nmodel = "duel"')
    with pytest.raises(InputError, match=r"would overwrite|no such format"):
        Output(None, project.folder / name)
    assert Output(None, project.write("data/older-report.csv", "")).format == "csv"
