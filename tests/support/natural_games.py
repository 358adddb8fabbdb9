"""Two games written as people write them, whose results hold text, lists and dicts."""

import shutil
from pathlib import Path

FOLDER = Path(__file__).parent / "natural"


def write_rogue(project):
    """Write the roguelike into the project, and return the name of its spec."""
    for name in ("rogue.py", "rogue.toml", "cards.csv", "enemies.csv"):
        shutil.copy(FOLDER / name, project.folder)
    return "rogue.toml"


def write_economy(project):
    """Write the economy into the project, and return the name of its spec."""
    for name in ("economy.py", "economy.toml", "players.csv"):
        shutil.copy(FOLDER / name, project.folder)
    return "economy.toml"
