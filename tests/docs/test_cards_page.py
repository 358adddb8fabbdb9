import pytest

import steelyard
from support.docs import follow


@pytest.mark.slow
def test_the_team_game_compiles_and_prints_what_the_page_shows(tmp_path):
    follow("cards.md", tmp_path)
    run = steelyard.open_store(tmp_path / "skirmish/.steelyard").run()
    assert all(sweep.compiled for sweep in run.manifest.sweeps)
