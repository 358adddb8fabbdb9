import pytest

from support.docs import follow


@pytest.mark.parametrize("page", ["best.md", "calibration.md"])
def test_its_commands_print_what_it_shows(page, project):
    assert follow(page, project.folder)
