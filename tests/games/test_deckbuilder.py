import pytest

from steelyard.sims import Rng
from steelyard.sims.games.rpg.deckbuilder import Deck, Deckbuilder, Enemy, Player, check, deckbuilder
from support.references import Case, check_references

EXACT = [
    ("random", "4.8826", "17.351", "0.976493"),
    ("offense", "3.4275", "12.179", "0.754345"),
    ("mixed", "4.1563", "17.322", "0.999382"),
    ("smart", "3.7903", "18.836", "1.000000"),
]


def test_reference_values(tmp_path):
    n = 200_000
    cases = [
        Case({"max_turns": 1, "power_gain": 1}, n, strength=0.5),  # the power is in half the opening hands
        Case({"policy": "offense", "max_turns": 3}, n, win="0.572657"),
    ]
    for policy, turns, hp, win_at_12 in EXACT:
        cases.append(Case({"policy": policy}, n, win=1, turns=turns, player_hp_left=hp))
        cases.append(Case({"policy": policy, "enemy.damage": 12}, n, win=win_at_12))
    check_references(tmp_path, "deckbuilder", cases)


@pytest.mark.parametrize(
    ("deck", "outcome"),
    [
        (Deck(10, 0, 0), (True, 3, 12, 0)),
        (Deck(2, 1, 0), (True, 4, 18, 0)),
    ],
)
def test_decks_that_leave_nothing_to_chance(deck, outcome):
    assert deckbuilder(Deckbuilder(deck, policy="mixed"), Rng()) == outcome


def test_a_power_comes_round_again_and_stacks():
    p = Deckbuilder(Deck(1, 0, 1), enemy=Enemy(hp=8 + 10 + 12, damage=1))
    # Smart plays the power first, until the attack alone kills.
    assert deckbuilder(p, Rng()) == (True, 3, 28, 6)
    assert deckbuilder(p._replace(enemy=Enemy(hp=8 + 10 + 10, damage=1)), Rng()) == (True, 3, 28, 4)


def test_smart_blocks_before_a_power_when_it_would_die():
    p = Deckbuilder(Deck(1, 1, 1), energy=1, player=Player(hp=9), max_turns=1)
    assert deckbuilder(p, Rng()) == (False, 1, 5, 0)
    assert deckbuilder(p._replace(player=Player(hp=10)), Rng()) == (False, 1, 1, 2)


def test_an_empty_deck_is_refused():
    with pytest.raises(ValueError, match="no cards"):
        check(Deckbuilder(Deck(0, 0, 0)))
