import re
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import steelyard
from steelyard.core.errors import InputError
from steelyard.sims import Rng
from steelyard.sims.game_log import recording
from steelyard.sims.games.rpg._dungeon.campaign import Campaign, level_after
from steelyard.sims.games.rpg._dungeon.fighters import Bot, Rules
from steelyard.sims.games.rpg._dungeon.tables import BARBARIAN, ENEMIES, SKILLS, Enemy, Gear, Skill
from steelyard.sims.games.rpg.dungeon import ROLES, Dungeon, Hero, Opponent, check, dungeon, set_up
from support.references import Case, check_references, play

POST = Enemy("post", life=1000, strength=0, agility=0, defense=0, speed=0, min_damage=0, max_damage=0)


def replay(p, trial=0):
    check(p)
    with recording() as lines:
        outcome = dungeon(p, Rng(1, trial), set_up(p))
    return outcome, "\n".join(lines)


def against(row, role="barbarian", level=0, **settings):
    return Dungeon(Hero(role, level), Opponent(row.id), enemies=(row,), **settings)


def known(fighter):
    return [skill.id for row, skill in enumerate(SKILLS) if fighter.skills >> row & 1]


@pytest.mark.parametrize("seed", [20_011, 31_337, 48_611])  # none was used for tuning
def test_the_warden_is_hard_but_beatable_for_every_class(tmp_path, seed):
    variants = [{}, {"policy": "basic"}, {"enemy.hp": 100}]
    cases = [Case({"hero.role": role, **variant}, 5000) for role in ROLES for variant in variants]
    rows = [
        row for row in play(tmp_path, "dungeon", cases, seed).summary.to_pylist() if row["metric"] == "win"
    ]
    assert len(rows) == 9
    for usual, basic, weakened in zip(rows[::3], rows[1::3], rows[2::3]):
        assert 0.40 <= usual["low"] and usual["high"] <= 0.60
        assert basic["high"] < usual["low"]
        assert weakened["low"] > usual["high"] + 0.10


def test_plain_attacks_against_an_exact_calculation(tmp_path):
    """A level 1 amazon without skills against a faster enemy that resists her spear."""

    def strike(hit, crit, weapon, strength, defense, taken):
        rolls = [roll + extra for roll in weapon for extra in range(strength + 1)]
        blows = [(1 - crit, roll) for roll in rolls] + [(crit, roll * 3 // 2) for roll in rolls]
        return [(1 - hit, 0)] + [(hit * p / len(rolls), taken(max(1, raw - defense))) for p, raw in blows]

    hers = strike(0.91, 0.23, range(3, 7), 3, 2, lambda damage: (damage + 1) // 2)
    its = strike(0.69, 0.05, range(2, 6), 4, 1, lambda damage: damage)

    @cache
    def win(hero, enemy):
        """The chance to win from the start of a round. A round of two misses starts over."""
        total = 0.0
        for p, taken in its:
            for q, dealt in hers:
                if taken < hero and (taken or dealt):
                    total += p * q * (1 if dealt >= enemy else win(hero - taken, enemy - dealt))
        return total / (1 - its[0][0] * hers[0][0])

    row = POST._replace(life=22, strength=4, agility=5, defense=2, speed=99, min_damage=2, max_damage=5)
    amazon = {"accuracy": 10, "crit": 15, "defense": 1, "gear.min": 3, "gear.max": 6, "gear.armor": 0}
    setting = {"hero.role": "amazon", "policy": "basic", "enemy.kind": "post"}
    setting |= {"enemies": [row._replace(resistances="Pierce")._asdict()]}
    setting |= {f"amazon.{name}": value for name, value in amazon.items()}
    assert 0.3 < win(34, 22) < 0.7
    check_references(
        tmp_path, "dungeon", [Case(setting, 100_000, win=win(34, 22), mana_used=0, potions_used=0)]
    )


def test_a_table_of_ones_own_adds_an_enemy(tmp_path):
    (tmp_path / "foes.csv").write_text(
        "id,life,strength,agility,defense,speed,min damage,max damage,depth,skill,temperament,immunities\n"
        'my warden,120,5,4,3,10,5,9,4,crushing_blow,guard,"Bleed, poison"\n'
        "fire imp,60,4,6,0,12,3,6,1,-,,fire shadow poison\n",
        "utf-8",
    )
    spec = tmp_path / "foes.toml"
    text = """
        trials = 1000
        tables.foes = "foes.csv"
        [[sweep]]
        name = "mine"
        model = "dungeon"
        set = { enemies = { table = "foes" }, "hero.role" = "witch" }
        vary = { "enemy.kind" = ["fire imp", "my warden"] }
        [[sweep]]
        name = "built-in"
        model = "dungeon"
        set = { "hero.role" = "witch" }
        """
    spec.write_text(text, "utf-8")
    run = steelyard.run(spec, store=tmp_path / "store", engine="local", workers=1)
    imp, copy, warden = (row["mean"] for row in run.summary.to_pylist() if row["metric"] == "win")
    assert imp < 0.02
    assert copy == warden > 0.3

    spec.write_text(text.replace('"fire imp"', '"imp"'), "utf-8")
    with pytest.raises(InputError, match=r'"imp".*my warden, fire imp'):
        steelyard.run(spec, store=tmp_path / "store", engine="local", workers=1)


def test_level_one_heroes_and_the_warden():
    heroes = [set_up(Dungeon(Hero(role, level=1))).hero for role in ROLES]
    assert [hero[1:5] for hero in heroes] == [(48, 4, 7, 4), (34, 10, 3, 8), (26, 20, 1, 5)]
    assert [known(hero)[1:] for hero in heroes] == [
        ["rage"],
        ["double_shot"],
        ["fireball", "poison_cloud", "heal"],
    ]
    assert ENEMIES[-1][:10] == ("warden", 120, 5, 4, 3, 10, 5, 9, "blunt", 4)
    warden = set_up(Dungeon()).enemy
    assert (warden.takes_weapon, warden.takes_fire, warden.takes_bleed, warden.takes_poison) == (
        100,
        100,
        0,
        0,
    )


def test_the_level_follows_the_depth_and_the_potions_the_level():
    heroes = [set_up(against(POST._replace(depth=depth))).hero for depth in range(5)]
    assert [(hero.level, hero.potions) for hero in heroes] == [(1, 0), (1, 0), (3, 1), (5, 2), (7, 3)]


@pytest.mark.parametrize(
    ("level", "strength", "learnt"),
    [
        (2, 7, {"rend"}),
        (3, 8, {"rend"}),
        (4, 8, {"rend", "sunder"}),
        (7, 10, {"rend", "sunder", "cleave"}),
        (10, 12, {"rend", "sunder", "cleave", "bloodthirst"}),
    ],
)
def test_picks_alternate_between_skills_and_strength(level, strength, learnt):
    hero = set_up(Dungeon(Hero(level=level))).hero
    assert (hero.strength, set(known(hero))) == (strength, {"attack", "rage"} | learnt)
    assert hero.max_damage == (BARBARIAN.better_gear if level >= 4 else BARBARIAN.gear).max


def test_the_other_classes_pick_agility_and_life():
    p = Dungeon()
    assert set_up(Dungeon(Hero("amazon"))).hero.agility == 8 + 3
    assert set_up(Dungeon(Hero("witch"))).hero.life == 26 + 3 * 8 + 6 * p.witch.life_per_level


def test_overrides():
    battle = set_up(Dungeon(Hero(potions=0, hp=5), Opponent(hp=100, strength=0, defense=9, speed=1)))
    hero, enemy = battle.hero, battle.enemy
    assert (hero.potions, hero.life, enemy.life, enemy.strength, enemy.defense, enemy.speed) == (
        0,
        5,
        100,
        0,
        9,
        1,
    )


@pytest.mark.parametrize(("lead", "first"), [(0, "barbarian"), (1, "post")])
def test_the_faster_side_acts_first_and_the_hero_on_a_tie(lead, first):
    outcome, text = replay(against(POST._replace(speed=BARBARIAN.speed + lead), max_turns=3))
    actors = re.findall(r"(\w+) uses", text)
    assert actors[0] == first and len(actors) == 6 and outcome.turns == 3


def test_bleeding_stacks_to_its_limit_and_runs_out():
    p = against(POST, barbarian=BARBARIAN._replace(bleed=100, accuracy=-25), policy="basic")
    wounds = turns_left = 0
    seen = set()
    for turn in replay(p)[1].split("\nturn ")[1:]:
        if "opens a wound" in turn:
            wounds, turns_left = min(3, wounds + 1), 3
        assert re.findall(r"post bleeds for (\d+)", turn) == ([str(wounds)] if turns_left else [])
        seen.add(wounds)
        turns_left = max(0, turns_left - 1)
        wounds = wounds if turns_left else 0
    assert seen == {0, 1, 2, 3}


def test_poison_does_not_stack():
    viper = POST._replace(skill="foul_bite", agility=50)
    text = replay(against(viper, rules=Rules(enemy_mana=1000), policy="basic"))[1]
    assert text.count("poisons") > 3
    assert set(re.findall(r"takes (\d+) from poison", text)) == {"3"}


@pytest.mark.parametrize(
    ("column", "damage"), [("loot", 5), ("resistances", 3), ("weaknesses", 8), ("immunities", 0)]
)
def test_resistances_apply_after_defense(column, damage):
    steady = BARBARIAN._replace(strength=0, crit=-100, bleed=0, gear=Gear(7, 7, 0))
    p = against(POST._replace(defense=2, **{column: "slash"}), barbarian=steady, policy="basic", max_turns=9)
    assert re.search(rf"barbarian uses attack\n    hits for {damage},", replay(p)[1])


def test_the_bot_wastes_nothing_on_an_immune_enemy():
    def used(row):
        return set(re.findall(r"witch uses (\w+)", replay(against(row, "witch", max_turns=8))[1]))

    assert {"fireball", "poison_cloud"} <= used(POST)
    assert used(POST._replace(immunities="fire shadow poison")) == {"attack"}


def test_the_bot_drinks_only_in_danger():
    drinks = 0
    for trial in range(20):
        p = Dungeon(Hero("amazon", hp=60))
        lives = re.findall(r"amazon (\d+) life.*\n  amazon drinks", replay(p, trial)[1])
        assert all(int(life) <= 60 * p.bot.danger / 100 for life in lives)
        drinks += len(lives)
    assert drinks > 20


def test_a_tie_goes_to_the_cheaper_skill_and_then_to_the_upper_row():
    twins = [Skill(name, "amazon", cost=cost, power=200) for name, cost in (("a", 2), ("b", 1), ("c", 1))]
    p = against(POST, "amazon", skills=(Skill("attack"), *twins), max_turns=1)
    assert "amazon uses b" in replay(p._replace(bot=p.bot._replace(thrift=0)))[1]


def test_a_guard_keeps_its_skill_until_it_is_at_half_life():
    lives = []
    for trial in range(10):
        text = replay(Dungeon(Hero("amazon")), trial)[1]
        lives += re.findall(r"warden uses crushing_blow\n(?:    .*\n)*turn .*warden (\d+) life", text)
    assert lives and max(map(int, lives)) <= 60


def test_every_skill_sees_use():
    used = set()
    for role in ROLES:
        for row in ENEMIES:
            for level in (0, 8):
                for trial in range(3):
                    used.update(re.findall(r"uses (\w+)", replay(against(row, role, level), trial)[1]))
    assert used == {skill.id for skill in SKILLS}


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.sampled_from(ROLES),
    st.sampled_from(ENEMIES),
    st.sampled_from(SKILLS),
    st.integers(0, 12),
    st.integers(0, 99),
    st.sampled_from(["utility", "random"]),
)
def test_nobody_spends_what_they_lack(role, row, skill, level, trial, policy):
    p = against(row._replace(skill=skill.id), role, level, policy=policy)
    hero, (outcome, text) = set_up(p).hero, replay(p, trial)
    costs = {each.id: each.cost for each in SKILLS}
    assert (
        outcome.mana_used == sum(costs[name] for name in re.findall(rf"{role} uses (\w+)", text)) <= hero.mana
    )
    assert sum(costs[name] for name in re.findall(rf"{row.id} uses (\w+)", text)) <= p.rules.enemy_mana
    assert outcome.potions_used == text.count("drinks") <= hero.potions
    assert sum(outcome.damage.values()) == row.life or not outcome.win or "heals to" in text
    assert outcome.killed_by == (None if outcome.hero_hp_left else row.id)
    assert outcome.win == (0 < outcome.hero_hp_left <= hero.life)


@pytest.mark.parametrize(
    ("p", "message"),
    [
        (Dungeon(enemy=Opponent("wardn")), '"wardn".*giant_rat, .*, warden'),
        (Dungeon(enemy=Opponent(hp=0)), r"enemy\.hp is 0"),
        (Dungeon(Hero("wich")), '"wich".*barbarian, amazon, witch'),
        (Dungeon(classes=(BARBARIAN._replace(id=""),)), "has no id"),
        (Dungeon(mode="campaign", enemies=(*ENEMIES, POST._replace(skill="bite"))), "skill of post"),
        (Dungeon(enemies=ENEMIES * 2), "2 rows of enemies"),
        (Dungeon(barbarian=BARBARIAN._replace(gear=Gear(5, 4, 0))), r"barbarian\.gear\.min"),
        (Dungeon(rules=Rules(spell_min=99)), "spell_min"),
        (Dungeon(skills=SKILLS[1:]), '"attack"'),
        (Dungeon(skills=(Skill("attack", cost=1),)), "has a cost"),
        (Dungeon(skills=SKILLS * 3), "Keep it to 62"),
        (Dungeon(skills=(*SKILLS, Skill("smite", "paladin"))), '"paladin"'),
        (against(POST._replace(min_damage=1)), "min_damage of post"),
        (against(POST._replace(skill="bite")), '"bite".*foul_bite'),
        (against(POST._replace(weaknesses="ice")), '"ice".*slash, pierce'),
        (against(POST._replace(weaknesses="fire", immunities="fire")), "fire stands more than once"),
    ],
)
def test_refusals(p, message):
    with pytest.raises(ValueError, match=message):
        check(p)


def test_a_class_is_a_row():
    twin = BARBARIAN._replace(id="berserker")
    skills = tuple(each._replace(role=twin.id) if each.role == "barbarian" else each for each in SKILLS)
    assert replay(Dungeon(Hero(twin.id), classes=(twin,), skills=skills))[0] == replay(Dungeon())[0]
    tough = BARBARIAN._replace(pick="life", pick_amount=10)
    hero = set_up(Dungeon(Hero("Barbarian"), classes=(tough,))).hero
    assert (hero.life, hero.strength) == (48 + 6 * 6 + 3 * 10, 7)


def test_the_best_skill_choice_goes_deep():
    hero = set_up(Dungeon(Hero("amazon", level=4), bot=Bot(skill_choice="best"))).hero
    assert known(hero) == ["attack", "double_shot", "venom_tip", "volley"]


def test_damage_goes_to_its_source():
    outcome, text = replay(against(POST, "witch", max_turns=10))
    for skill in ("attack", "fireball", "poison_cloud"):
        hits = re.findall(rf"witch uses {skill}\n    .* for (\d+)", text)
        assert outcome.damage[skill] == sum(map(int, hits)) > 0
    assert outcome.damage["poison"] == 3 * text.count("from poison") > 0


def inflicting(ailment, row, **settings):
    """The turns of a barbarian whose only skill has this ailment."""
    skills = (Skill("attack"), Skill("chill", "barbarian", cost=1, strikes=2, inflicts=ailment))
    return replay(against(row, skills=skills, max_turns=12, **settings))


def test_freezing_takes_one_turn_and_does_not_stack():
    outcome, text = inflicting("freeze", POST)
    turns = text.split("\nturn ")[1:]
    assert any(turn.count("freezes") == 2 for turn in turns) and outcome.damage["other"] > 0
    assert all(("freezes" in turn) == ("post is frozen" in turn) != ("post uses" in turn) for turn in turns)
    assert "freezes" not in inflicting("freeze", POST._replace(immunities="freeze"))[1]


def test_slowness_changes_the_order_for_three_turns_after_the_last_dose():
    text = inflicting("slow", POST._replace(speed=15), barbarian=BARBARIAN._replace(accuracy=99))[1]
    order = "".join(name[0] for name in re.findall(r"(\w+) uses", text))
    assert order == "pb" + "bp" * 5 + "pb" * 6  # The last dose comes before its turn in round 4.


def test_a_pack_and_a_flight_against_exact_chances(tmp_path):
    # Each wolf acts before the hero, and deals 1 with a chance of 67% and 10% for each other one.
    wolves = {"enemies": [POST._replace(speed=99)._asdict()], "enemy.kind": "post", "max_turns": 1}
    cases = [
        Case({**wolves, "enemy.count": count}, 10_000, hero_hp_left=48 - count * (0.57 + 0.1 * count))
        for count in (1, 3)
    ]
    cases.append(Case({**wolves, "bot.flee_at": 100, "max_turns": 2}, 10_000, battles_fled=0.75, win=0))
    cases.append(Case({**wolves, "bot.lapse": 40, "policy": "basic"}, 10_000, mana_used=0.4 * 3 / 2))  # rage
    check_references(tmp_path, "dungeon", cases)


def test_a_pack_is_beaten_one_by_one():
    outcome, _ = replay(Dungeon(enemy=Opponent("giant_rat", count=3), hero=Hero(level=9)))
    assert outcome.win and sum(outcome.damage.values()) == 3 * 8


def test_levels_cost_25_times_the_level():
    assert [level_after(1, xp, 25) for xp in (24, 25, 74, 75, 524, 525)] == [1, 2, 2, 3, 6, 7]


def campaign(fights=4, **settings):
    """Harmless enemies at depths 1 and 2, each worth 20 xp and 10 gold, and a boss at depth 3."""
    rows = [POST._replace(id=f"post{depth}", life=1, depth=depth, xp=20, gold=10) for depth in (1, 2, 3)]
    rules = Campaign(fights, **settings)
    return Dungeon(enemy=Opponent("post3"), enemies=tuple(rows), mode="campaign", campaign=rules)


def test_a_campaign_pays_for_levels_gear_and_potions():
    outcome, text = replay(campaign())
    assert (outcome.win, outcome.depth, outcome.level_at_boss, outcome.gold_at_boss) == (True, 3, 4, 80)
    assert re.findall(r"level (\d).*damage (\d-\d).*\n  knows.*\npost", text)[-2:] == [
        ("3", "2-6"),
        ("4", "3-7"),
    ]
    assert text.count("buys a potion") == 2
    assert replay(campaign(shopping="potions"))[1].count("buys a potion") == 8


def test_life_carries_over_until_a_rest():
    def lives(**settings):
        p = campaign(2, xp_step=10**6, **settings)
        rows = tuple(row._replace(speed=99, agility=9, min_damage=9, max_damage=9) for row in p.enemies)
        text = replay(p._replace(enemies=rows, rules=Rules(hit=100)))[1]
        taken = re.findall(r"post\d uses attack\n    .* for (\d+), leaving (\d+)|(dies)", text)
        return [
            int(left) + int(hit)
            for before, (hit, left, _) in zip([("", "", "x"), *taken], taken)
            if before[2] and hit
        ]

    start, second, rested, fourth, boss = lives()
    assert start == rested == boss == 48 and second < 48 and fourth < 48
    assert lives(recovery=100) == [48] * 5


def test_fleeing_forfeits_the_rewards_and_nobody_flees_the_boss():
    outcome, _ = replay(campaign()._replace(bot=Bot(flee_at=100)))
    assert (outcome.win, outcome.battles_fled, outcome.level_at_boss, outcome.gold_at_boss) == (True, 8, 1, 0)
