"""The tables that ship beside the role-playing specs begin with the games' built-in rows."""

import csv
from importlib.resources import files

import pytest

from steelyard.sims.games.rpg._cards import REWARDS
from steelyard.sims.games.rpg._dungeon.tables import ENEMIES, SKILLS
from steelyard.sims.games.rpg._skill_builds import TREE
from steelyard.sims.games.rpg._spells import SPELLS
from steelyard.sims.games.rpg.encounter import BESTIARY

TABLES = {
    "deckbuilder_cards": REWARDS,
    "dungeon_enemies": ENEMIES,
    "dungeon_skills": SKILLS,
    "encounter_monsters": BESTIARY,
    "skill_tree_nodes": TREE,
    "spellbook_spells": SPELLS,
}


def as_cell(value):
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "|".join(value) if isinstance(value, tuple) else str(value)


@pytest.mark.parametrize(("name", "rows"), TABLES.items(), ids=TABLES)
def test_it_holds_the_built_in_rows(name, rows):
    text = (files("steelyard.experiments.specs") / f"{name}.csv").read_text("utf-8")
    expected = [list(map(as_cell, row)) for row in (rows[0]._fields, *rows)]
    assert list(csv.reader(text.splitlines()))[: len(expected)] == expected
