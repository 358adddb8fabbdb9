from functools import cache
from itertools import product

import pytest

from steelyard.sims import Dice, Rng
from steelyard.sims.games.rpg._spell_planner import solve_day
from steelyard.sims.games.rpg._spells import SPELLS, Spell
from steelyard.sims.games.rpg.spellbook import Foe, Hero, Spellbook, check, spellbook
from support.references import Case, check_references


def test_reference_values(tmp_path):
    n = 100_000
    cases = [
        Case({}, n, win=(0.4541, 0.0005), rounds=(17.010, 0.003), slots_spent=(9.646, 0.001)),
        Case({"policy": "nova"}, n, win=(0.0109, 0.0001)),
        Case({"policy": "cantrip"}, n, win=(0.00008, 0.00001), slots_spent=0),
        Case({"policy": "nova", "rest_every": 1}, n, win=(0.6963, 0.0005)),
        Case({"policy": "hoard"}, n, win=(0.829, 0.003)),
        Case({"policy": "optimal"}, n, win="0.852401"),
    ]
    check_references(tmp_path, "spellbook", cases)


def best_chance(p):
    return solve_day(p).chance[0, -1, (p.monster if p.fights > 1 else p.boss).hp, -1]


@pytest.mark.parametrize(
    ("without", "exact"),
    [("", 0.852401), ("shield", 0.458050), ("mend", 0.612348), ("magic_missile", 0.840246)],
)
def test_best_play_is_exact(without, exact):
    spells = tuple(spell for spell in SPELLS if spell.id != without)
    assert best_chance(Spellbook(spells=spells)) == pytest.approx(exact, abs=1e-6)


@pytest.mark.parametrize("rest_every", [0, 2])
def test_best_play_with_every_kind_of_spell_wins_as_often_as_planned(tmp_path, rest_every):
    p = Spellbook(
        Hero(14), (1, 1, 1, 1), fights=3, rest_every=rest_every, know_all=True, boss=Foe(70, 0.9, 5, 12)
    )
    settings = {"hero.hp": 14, "slots": list(p.slots), "fights": 3, "boss": p.boss._asdict()}
    settings |= {"rest_every": rest_every, "know_all": True, "policy": "optimal"}
    assert 0.1 < best_chance(p) < 0.9
    check_references(tmp_path, "spellbook", [Case(settings, 50_000, win=best_chance(p))])


def test_the_plan_matches_a_plain_search_of_a_small_fight():
    spells = (
        Spell("daze", 1, dice=Dice("1d2"), rays=2, stun=True),
        Spell("ward", 1, "reaction", blocks=2),
        Spell("dart", 2, "bonus", dice=Dice("2"), on_miss="half", heal=Dice("1")),
        Spell("zap", 0, dice=Dice("1d2"), on_miss="full"),
    )

    @cache
    def start(foe, hp, low, high):
        if hp <= 0 or foe <= 0:
            return float(hp > 0)
        dart = sum(act(foe - hit, min(7, hp + 1), low, high - 1) for hit in (1, 2)) / 2 if high else 0
        return max(act(foe, hp, low, high), dart)

    def act(foe, hp, low, high):
        zap = sum(struck(foe - hit, hp, low, high) for hit in (1, 2)) / 2
        rays = [sum(hits) for hits in product((0, 0, 1, 2), repeat=2)] if low else []
        return max(zap, sum((start if hit else struck)(foe - hit, hp, low - 1, high) for hit in rays) / 16)

    def struck(foe, hp, low, high):
        if foe <= 0:
            return 1.0
        warded = [start(foe, hp - hit + 2, low - 1, high) if low else 0 for hit in (2, 3)]
        return sum(max(start(foe, hp - hit, low, high), ward) for hit, ward in zip((2, 3), warded)) / 2

    p = Spellbook(Hero(7), (2, 1, 0, 0), 0.5, fights=1, boss=Foe(10, 1.0, 2, 3), spells=spells)
    assert 0.1 < best_chance(p) == pytest.approx(start(10, 7, 2, 1), abs=1e-6)


def test_a_wizard_who_cannot_lose_does_not_stall():
    p = Spellbook(Hero(5), (1, 0, 0, 0), 0.0, fights=1, boss=Foe(6, 0.0, 0, 0), policy="optimal")
    assert spellbook(p, Rng(), solve_day(p)) == (True, 1, 1, 5, 1)


def test_the_book_has_four_spells_of_each_level():
    assert [spell.level for spell in SPELLS] == sorted([0, 1, 2, 3, 4] * 4)


def test_shield_is_kept_for_a_big_or_killing_hit():
    # No spell lands and every hit is 9: 45 falls to 9, then two shields each buy a round.
    p = Spellbook(slots=(2, 0, 0, 0), spell_hit=0.0, monster=Foe(30, 1.0, 9, 9))
    assert spellbook(p, Rng()) == (False, 0, 7, 0, 2)
    assert spellbook(p._replace(max_rounds=2), Rng()) == (False, 0, 2, 27, 0)
    assert spellbook(p._replace(max_rounds=2, shield_at=9), Rng()) == (False, 0, 2, 45, 2)


@pytest.mark.parametrize(
    ("rest_every", "slots_spent", "fights_won"), [(0, 2, 2), (1, 5, 5), (2, 5, 5), (3, 2, 2)]
)
def test_a_rest_brings_the_slots_back(rest_every, slots_spent, fights_won):
    # Only magic missile can land, and one kills.
    foe = Foe(1, 0.0, 0, 0)
    p = Spellbook(slots=(2, 0, 0, 0), spell_hit=0.0, fights=5, monster=foe, boss=foe, policy="nova")
    outcome = spellbook(p._replace(rest_every=rest_every), Rng())
    assert (outcome.slots_spent, outcome.fights_won) == (slots_spent, fights_won)


def test_no_rest_follows_the_boss():
    p = Spellbook(slots=(0, 0, 0, 0), spell_hit=1.0, fights=1, rest_every=1, boss=Foe(50, 1.0, 1, 1))
    outcome = spellbook(p, Rng())
    assert outcome.win and outcome.hero_hp_left == 45 - (outcome.rounds - 1) < 45


def test_refusals():
    with pytest.raises(ValueError, match="slots has 3 values"):
        check(Spellbook(slots=(1, 2, 3)))
    with pytest.raises(ValueError, match=r"monster\.min \(5\) is above"):
        check(Spellbook(monster=Foe(1, 1.0, 5, 4)))


@pytest.mark.parametrize(
    ("p", "message"),
    [
        (Spellbook(policy="optimal", slots=(99,) * 4), "too large for the policy optimal"),
        (Spellbook(spells=(Spell("a", 0, dice=Dice("1d4-2")),)), "below 0"),
        (Spellbook(spells=(Spell("a", 0, "reaction", heal=Dice("1")),)), "can only block"),
        (Spellbook(spells=(Spell("a", 0, blocks=1),)), "only a reaction"),
        (Spellbook(spells=(Spell("a", 0, "bonus", stun=True),)), "only an action"),
    ],
)
def test_refused_spells_and_plans(p, message):
    with pytest.raises(ValueError, match=message):
        check(p)
