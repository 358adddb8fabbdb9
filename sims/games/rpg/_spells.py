"""The spells of `spellbook`: their table, and what casting one deals."""

from typing import Annotated, Literal, NamedTuple

from steelyard.sims import Dice, Range, Rng

TOP_LEVEL = 4
NO_SPELL = -1  # a spell is known by its row, or by this
NO_DICE = Dice("0")
ANY_HIT = 10**9

School = Literal[
    "evocation",
    "abjuration",
    "conjuration",
    "divination",
    "enchantment",
    "illusion",
    "necromancy",
    "transmutation",
]


class Spell(NamedTuple):
    id: Annotated[str, "its name"]
    level: Annotated[int, Range(0, TOP_LEVEL), "of the slot that pays for it; 0 is free"]
    time: Annotated[Literal["action", "bonus", "reaction"], "a round allows one of each"] = "action"
    school: Annotated[School, "a label with no effect"] = "evocation"
    dice: Annotated[Dice, "damage of one ray"] = NO_DICE
    rays: Annotated[int, Range(1, 20), "each lands or misses by itself"] = 1
    on_miss: Annotated[Literal["nothing", "half", "full"], "what a ray deals if it does not land"] = "nothing"
    heal: Annotated[Dice, "hit points regained"] = NO_DICE
    blocks: Annotated[int, Range(0, ANY_HIT), "damage that a reaction takes off a hit"] = 0
    stun: Annotated[bool, "if a ray lands, the foe does not attack this round"] = False
    known: Annotated[bool, "the wizard can cast it even without know_all"] = True


SPELLS = (
    Spell("fire_bolt", 0, dice=Dice("2d10")),
    Spell("frost_needles", 0, dice=Dice("1d6"), rays=3, known=False),
    Spell("grave_touch", 0, school="necromancy", dice=Dice("2d6"), on_miss="half", known=False),
    Spell("flinch", 0, "reaction", "divination", blocks=1, known=False),
    Spell("magic_missile", 1, dice=Dice("3d4+3"), on_miss="full"),
    Spell("shield", 1, "reaction", "abjuration", blocks=ANY_HIT),
    Spell("dazzle", 1, school="illusion", dice=Dice("2d6"), stun=True, known=False),
    Spell("salve", 1, "bonus", "transmutation", heal=Dice("1d8+2"), known=False),
    Spell("scorching_ray", 2, dice=Dice("2d6"), rays=3),
    Spell("mend", 2, "bonus", "transmutation", heal=Dice("2d8+4")),
    Spell("flying_dagger", 2, "bonus", "conjuration", dice=Dice("3d8"), known=False),
    Spell("dread", 2, school="enchantment", dice=Dice("3d6"), stun=True, known=False),
    Spell("fireball", 3, dice=Dice("8d6"), on_miss="half"),
    Spell("leech", 3, school="necromancy", dice=Dice("4d6"), heal=Dice("2d6"), known=False),
    Spell("thorn_storm", 3, school="conjuration", dice=Dice("2d8"), rays=4, known=False),
    Spell("mirror_step", 3, "reaction", "illusion", blocks=ANY_HIT, known=False),
    Spell("blight", 4, school="necromancy", dice=Dice("8d8"), on_miss="half"),
    Spell("mind_spike", 4, school="enchantment", dice=Dice("7d8"), stun=True, known=False),
    Spell("sure_strike", 4, school="divination", dice=Dice("6d8"), on_miss="full", known=False),
    Spell("renewal", 4, "bonus", "abjuration", heal=Dice("5d8+5"), known=False),
)


def check_spell(spell: Spell) -> None:
    if any(dice.count + dice.bonus < 0 for dice in (spell.dice, spell.heal)):
        raise ValueError(f"the dice of {spell.id} can roll below 0. Raise their bonus")
    if spell.time == "reaction" and (mean(spell.dice) > 0 or mean(spell.heal) > 0):
        raise ValueError(f"{spell.id} is a reaction, which can only block. Clear its dice and its heal")
    if spell.time != "reaction" and spell.blocks > 0:
        raise ValueError(f'{spell.id} blocks, which only a reaction can. Set its time to "reaction"')
    if spell.time != "action" and spell.stun:
        raise ValueError(f'{spell.id} stuns, which only an action can. Set its time to "action"')


def mean(dice: Dice) -> float:
    return dice.count * (dice.sides + 1) / 2 + dice.bonus


def mean_damage(spell: Spell, spell_hit: float) -> float:
    missed = 1.0 if spell.on_miss == "full" else 0.5 if spell.on_miss == "half" else 0.0
    return spell.rays * mean(spell.dice) * (spell_hit + (1 - spell_hit) * missed)


def roll_damage(spell: Spell, spell_hit: float, rng: Rng) -> tuple[int, bool]:
    """The damage, and whether a ray landed."""
    damage, landed = 0, False
    for _ in range(spell.rays):
        if spell.on_miss == "half":
            roll = spell.dice.roll(rng)
            lands = rng.chance(spell_hit)
            damage += roll if lands else roll // 2
        else:
            lands = spell.on_miss == "full" or rng.chance(spell_hit)
            damage += spell.dice.roll(rng) if lands else 0
        landed = landed or lands
    return damage, landed
