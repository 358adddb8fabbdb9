"""A card game in which one card bears a mark that does nothing. Longer games draw it more often."""

# These exact chances come from working through every hand.
WIN, WIN_IF_DRAWN, WIN_IF_NOT = 0.199604, 0.238553, 0.181294

GAME = """
import random
from dataclasses import dataclass

ATTACK, POWER, BLOCK = range(3)


@dataclass
class Setup:
    marks: list[str]


def play(p: Setup):
    kinds = [ATTACK] * 20 + [BLOCK] * 16 + [POWER] * 4
    marked = {random.randrange(40): name for name in p.marks}
    hp, enemy, strength, pile, drawn = 30, 48, 0, [], []
    while hp > 0 and enemy > 0:
        pile = pile or random.sample(range(40), 40)
        hand = [pile.pop() for _ in range(5)]
        drawn += [marked[card] for card in hand if card in marked]
        played = sorted(kinds[card] for card in hand)[:3]
        enemy -= played.count(ATTACK) * (6 + strength)
        strength += 2 * played.count(POWER)
        hp -= max(0, 15 - 5 * played.count(BLOCK))
    return {"win": enemy <= 0, "drawn": drawn}
"""
SPEC = """
trials = 20_000
tables.marks = "marks.csv"

[[sweep]]
model = "deck.py:play"
vary.marks = { table = "marks", add = 1 }
"""


def write_marked_deck(project):
    for name, text in {"deck.py": GAME, "marks.csv": "name,colour\nMark,red\n", "spec.toml": SPEC}.items():
        project.write(name, text)
