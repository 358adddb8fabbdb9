import pytest

from steelyard.sims import Rng
from steelyard.sims.games.rpg.spellbook import Foe, Spellbook, check, spellbook
from support.references import Case, check_references


def test_reference_values(tmp_path):
    n = 300_000
    cases = [
        Case({}, n, win=(0.4541, 0.0005), rounds=(17.010, 0.003), slots_spent=(9.646, 0.001)),
        Case({"policy": "nova"}, n, win=(0.0109, 0.0001)),
        Case({"policy": "cantrip"}, n, win=(0.00008, 0.00001), slots_spent=0),
        Case({"policy": "nova", "rest_every": 1}, n, win=(0.6963, 0.0005)),
    ]
    check_references(tmp_path, "spellbook", cases)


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
