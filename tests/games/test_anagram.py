import re
from collections import Counter
from itertools import permutations
from math import factorial, prod
from statistics import mean

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from steelyard.sims.games.words._trie import ROOT, WORD, follow
from steelyard.sims.games.words.anagram import Anagram, anagram, check, prepare
from support.references import Case, check_references
from support.word_games import listed, narrate, saved, small_lists


def case(settings, win, score, solved, hints):
    return Case(settings, 20_000, win=win, score=score, solved=solved, hints=hints)


def test_references(tmp_path):
    cases = [
        case({"policy": "random"}, (0.148, 0.005), (30.2, 0.2), (4.02, 0.02), (5.99, 0.02)),
        case({}, (0.717, 0.006), (44.2, 0.2), (6.12, 0.02), (5.28, 0.02)),
        case({"mode": "timed"}, (0.192, 0.006), (89.0, 0.5), (4.26, 0.02), 0),
        case({"mode": "scramble"}, (0.655, 0.009), (152.4, 0.4), (15.24, 0.04), (16.18, 0.03)),
        Case({"policy": "priced", "hint_cost": 0, "steps_per_second": 2}, 1000, hints=8),
        Case({"policy": "priced", "hint_cost": 10}, 1000, hints=0),
        Case({"definition_help": 1}, 1000, solved=8, hints=(5.28, 0.02)),
    ]
    check_references(tmp_path, "anagram", cases)


def test_one_shuffle_restores_a_word_more_often_when_letters_repeat(tmp_path):
    six = [word for word in listed(20) if len(word) == 6]
    assert round(1 / mean(prod(map(factorial, Counter(word).values())) / 720 for word in six)) == 401
    (tmp_path / "banana.txt").write_text("banana", "utf-8")
    one_step = {"words": "banana.txt", "policy": "random", "seconds_per_word": 1, "steps_per_second": 1}
    check_references(tmp_path, "anagram", [Case(one_step, 100_000, solved=12 / 720)])


@pytest.mark.parametrize(("word", "solutions"), [("listen", 5), ("stop", 6), ("skate", 5)])
def test_any_known_word_of_the_same_letters_solves(word, solutions):
    lexicon = prepare(Anagram())
    trie = lexicon.known[lexicon.starts[len(word)] :]
    found = 0
    for order in permutations(word):
        node = ROOT
        for letter in order:
            node = follow(trie, node, ord(letter) - ord("a"))
        found += trie[node, WORD] >= 0
    assert found == solutions


def tries(prefix, tiles, known):
    """Each prefix that the pruned search spends a step on."""
    for letter in dict.fromkeys(tiles):
        yield prefix + letter
        if any(word.startswith(prefix + letter) for word in known):
            yield from tries(prefix + letter, tiles.replace(letter, "", 1), known)


def first_success(prefix, tiles, known, steps):
    made = list(tries(prefix, tiles, known))[:steps]
    return next((step for step, text in enumerate(made, 1) if text in known), None)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    small_lists("abcd", 2, 6), st.sampled_from(["classic", "timed"]), st.integers(0, 12), st.integers(0, 12)
)
def test_the_pruned_search_agrees_with_a_recursive_one(words, mode, budget, patience):
    known = words[::2] + [word[::-1] for word in words[1:2]]
    with saved([f"{word}\t20" for word in words] + [f"{word}\t10" for word in known]) as path:
        clock = {"seconds_per_word": budget / 2, "hint_after": patience / 2, "steps_per_second": 2.0}
        [(outcome, lines)] = narrate(anagram, Anagram(path, mode, min_length=2, level=10, **clock))
    rounds = re.findall(r"(\w+) is shown as (\w+)", "\n".join(lines).lower())
    assert len({word for word, _ in rounds}) == min(8, len({*words, *known}))
    score = solved = hints = steps = 0
    for word, shown in rounds:
        assert sorted(word) == sorted(shown)
        alike = [each for each in known if len(each) == len(word)]
        helped = mode == "classic" and patience < budget
        step, points = first_success("", shown, alike, patience if helped else budget), 10
        if helped and not step:
            step = first_success(word[0], shown.replace(word[0], "", 1), alike, budget - patience)
            step, points, hints = step and patience + step, 5, hints + 1
        if step:
            score, solved = score + points + ((budget - step) // 2 if mode == "timed" else 0), solved + 1
        steps += step or budget
    assert outcome[:5] == (solved >= 0.75 * len(rounds), score, solved, hints, steps / 2)


@pytest.mark.parametrize("cost", [1, 4, 7, 9])
def test_priced_takes_the_hint_at_the_first_second_that_it_pays(cost):
    """Every shuffle of the one answer is tried, where the bot practises on a sample."""
    known = ["abcd", "bacx", "badx", "cabx", "cbdx", "dabx", "dcbx", "acbx", "adcx"]
    shuffles = ["".join(order) for order in permutations("abcd")][1:]
    alone = [first_success("", shown, known, 12) or 99 for shown in shuffles]
    helped = [first_success("a", shown.replace("a", ""), known, 12) for shown in shuffles]

    def gain(second):
        still_open = [(a, h) for a, h in zip(alone, helped) if a > second]
        return sum((h <= 12 - second) * (10 - cost) - (a <= 12) * 10 for a, h in still_open) / 23

    with saved(["abcd\t10"] + [f"{word}\t30" for word in known[1:]]) as path:
        p = Anagram(
            path, max_length=4, hint_cost=cost, seconds_per_word=12, steps_per_second=1, policy="priced"
        )
        chosen = prepare(p).patience[4]
    sampling = 1.0  # four standard errors, in points
    assert all(gain(second) < sampling for second in range(chosen))
    assert chosen == 12 or gain(chosen) > -sampling
    assert (chosen == 0) == (gain(0) > 0)


def test_a_hint_is_worth_the_orders_that_it_rules_out():
    with saved(["aabcde"]) as path:
        hinted, unhinted = (narrate(anagram, Anagram(path, hint_after=wait))[0][0] for wait in (0, 20))
    assert (2**hinted.bits_per_hint, unhinted.bits_per_hint) == (pytest.approx(360 / 120), None)


def test_steps_are_not_lost_to_rounding():
    assert 0.29 * 100 < 29
    with saved(["a" * 29]) as path:
        p = Anagram(path, "timed", max_length=29, seconds_per_word=0.29, steps_per_second=100.0)
        assert narrate(anagram, p)[0][0].solved == 1


@pytest.mark.parametrize(
    ("p", "message"),
    [
        (Anagram(min_length=8), "above max_length"),
        (Anagram(answer_level=0), "Raise answer_level to 10"),
        (Anagram(seconds_per_word=1e6), "could take 24,000,000 steps"),
    ],
)
def test_refusals(p, message):
    with pytest.raises(ValueError, match=message):
        check(p)
