import re

import pytest

import steelyard
from steelyard.sims import Rng
from steelyard.sims.game_log import recording
from steelyard.sims.games.rpg._cards import Card
from steelyard.sims.games.rpg.deckbuilder import Deck, Deckbuilder, Enemy, Player, check, deckbuilder
from support.references import Case, check_references, play

EXACT = [
    ("random", "4.8826", "17.351", "0.976493"),
    ("offense", "3.4275", "12.179", "0.754345"),
    ("mixed", "4.1563", "17.322", "0.999382"),
    ("smart", "3.7903", "18.836", "1.000000"),
]


def test_reference_values(tmp_path):
    n = 30_000
    cases = [
        Case({"max_turns": 1, "power_gain": 1}, n, strength=0.5),  # the power is in half the opening hands
        Case({"policy": "offense", "max_turns": 3}, n, win="0.572657"),
    ]
    basics = [("a", 5, "damage", 6), ("b", 4, "block", 5), ("p", 1, "strength", 2)]
    table = [{"id": name, "copies": copies, effect: amount} for name, copies, effect, amount in basics]
    cases.append(Case({"cards": table, "deck.attacks": 99}, n, turns="3.7903", player_hp_left="18.836"))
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
    assert deckbuilder(Deckbuilder(deck, policy="mixed"), Rng())[:4] == outcome


def test_a_power_comes_round_again_and_stacks():
    p = Deckbuilder(Deck(1, 0, 1), enemy=Enemy(hp=8 + 10 + 12, damage=1))
    # Smart plays the power first, until the attack alone kills.
    assert deckbuilder(p, Rng())[:4] == (True, 3, 28, 6)
    assert deckbuilder(p._replace(enemy=Enemy(hp=8 + 10 + 10, damage=1)), Rng())[:4] == (True, 3, 28, 4)


def test_smart_blocks_before_a_power_when_it_would_die():
    p = Deckbuilder(Deck(1, 1, 1), energy=1, player=Player(hp=9), max_turns=1)
    assert deckbuilder(p, Rng())[:4] == (False, 1, 5, 0)
    assert deckbuilder(p._replace(player=Player(hp=10)), Rng())[:4] == (False, 1, 1, 2)


def test_an_empty_deck_is_refused():
    with pytest.raises(ValueError, match="no cards"):
        check(Deckbuilder(Deck(0, 0, 0)))


def test_a_mark_that_does_nothing_has_a_lift(tmp_path):
    deck = {"deck.attacks": 20, "deck.blocks": 16, "deck.powers": 4}
    case = Case({**deck, "policy": "offense", "enemy.damage": 15, "mark": True}, 100_000)
    run = play(tmp_path, "deckbuilder", [case])
    lifts = steelyard.open_store(tmp_path / "store").lifts(run.id)["lifts"]
    (lift,) = (each for each in lifts if each["key"] == "mark")
    assert (lift["with"], lift["without"]) == pytest.approx((0.238553, 0.181294), abs=0.009)
    assert 0 < lift["low"] < 0.0573 < lift["high"]


def replay(*cards, trial=0, **settings):
    with recording() as lines:
        outcome = deckbuilder(Deckbuilder(cards=cards, **settings), Rng(1, trial))
    return outcome, "\n".join(lines)


def test_costs_and_energy():
    maul, surge = Card("maul", copies=3, cost=2, damage=10), Card("surge", copies=1, cost=0, energy=1)
    assert replay(maul, max_turns=1)[1].count("maul for 10") == 1
    assert replay(maul, surge, max_turns=1)[1].count("maul for 10") == 2


def test_a_drawn_card_is_played_in_the_same_turn_and_a_played_one_is_not_drawn():
    outcome, text = replay(Card("flurry", copies=7, cost=0, damage=1, draw=1), hand_size=1, max_turns=1)
    assert text.count("flurry for 1") == 7 and outcome.played == ["flurry"]


def test_an_exhausted_card_comes_back_only_for_the_next_fight():
    bomb = Card("bomb", copies=1, damage=5, exhaust=True)
    assert replay(bomb)[1].count("bomb for") == 1
    assert replay(bomb, enemy=Enemy(hp=4), fights=3)[0].fights_won == 2  # they have 4, 5 and 6 hit points


def test_hit_points_carry_over_and_strength_does_not():
    # Two turns a fight: 8 + 8 kills each enemy, which strikes once.
    cards = Card("hit", copies=1, damage=6), Card("grow", copies=1, strength=2, exhaust=True)
    outcome, _ = replay(*cards, fights=3, draft="skip", enemy=Enemy(16, 9, growth=0.0))
    assert outcome[:6] == (True, 6, 3, 2, 3, 2)


@pytest.mark.parametrize(("draft", "size"), [("greedy", 14), ("random", 14), ("thin", 6), ("skip", 10)])
def test_drafts(draft, size):
    rewards = [Card(f"blow{damage}", damage=damage) for damage in range(20, 25)]
    outcome, text = replay(*rewards, fights=5, draft=draft, enemy=Enemy(damage=0))
    offers = re.findall(r"is offered (\w+)\nis offered (\w+)\nis offered (\w+)\n", text)
    assert outcome.deck_size == size and [len(set(offer)) for offer in offers] == [3] * 4
    assert set(outcome.offered) == {card for offer in offers for card in offer}
    assert set(outcome.picked) == set(re.findall(r"takes (\w+)", text))
    if draft == "greedy":
        assert re.findall(r"takes (\w+)", text) == [max(offer) for offer in offers]


def test_greedy_removes_the_worst_card_when_no_offer_is_good():
    outcome, text = replay(Card("pebble", damage=1), fights=2, player=Player(99), extra=(Card("dud"),))
    assert "removes dud" in text and (outcome.deck_size, outcome.picked) == (10, [])
