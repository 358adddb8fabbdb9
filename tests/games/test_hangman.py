from math import comb
from statistics import mean
from string import ascii_lowercase

import pytest
from hypothesis import given, settings

from steelyard.sims.games.words.hangman import Hangman, check, hangman
from support.references import Case, check_references
from support.word_games import listed, narrate, saved, small_lists

SECRETS = [word for word in listed(20) if len(word) == 6]


def test_references(tmp_path):
    by_luck = mean(comb(len(set(word)) + 5, 5) / comb(26, len(set(word))) for word in SECRETS)
    assert round(by_luck, 5) == 0.00346
    cases = [
        Case({}, 20_000, win="0.9146", misses="2.8873"),
        Case({"policy": "frequency"}, 200_000, win="0.1012", misses="5.8171"),
        Case({"policy": "random"}, 200_000, win=by_luck),
        Case({"pool": 32}, 20_000, win=(1, 0.00005), misses=(0.757, 0.006)),
    ]
    check_references(tmp_path, "hangman", cases)


def test_how_often_the_commonest_letters_hit():
    assert len(SECRETS) == 1651
    shares = [round(100 * mean(letter in word for word in SECRETS)) for letter in "etaoin"]
    assert shares == [68, 35, 40, 29, 35, 32]


def candidates_bot(secret, known, lives):
    named = []
    while set(secret) - set(named) and len(set(named) - set(secret)) < lives:
        untried = [letter for letter in ascii_lowercase if letter not in named]
        letter = max(untried, key=lambda letter: sum(letter in word for word in known))
        known = [word for word in known if all((a == letter) == (b == letter) for a, b in zip(word, secret))]
        named.append(letter)
    return named


def assert_plays_by_the_rules(p, known, trials):
    for outcome, lines in narrate(hangman, p, trials):
        secret = lines[-1].split()[-1].lower()
        named = candidates_bot(secret, known, p.lives)
        assert [line[0].lower() for line in lines[:-1]] == named
        assert outcome == (set(secret) <= set(named), len(set(named) - set(secret)), len(named))


def test_the_bot_agrees_with_a_plain_one():
    assert_plays_by_the_rules(Hangman(), [word for word in listed(35) if len(word) == 6], 10)


@settings(derandomize=True, deadline=None, max_examples=30)
@given(small_lists("abcdez", 3, 3))
def test_the_bot_breaks_ties_as_a_plain_one_does(words):
    with saved(words) as path:
        for pool in (0, 99):
            assert_plays_by_the_rules(Hangman(words=path, length=3, lives=2, pool=pool), words, 5)


@pytest.mark.parametrize(
    ("p", "message"),
    [(Hangman(level=10), "below answer_level"), (Hangman(length=40), "no word of 40 letters")],
)
def test_refusals(p, message):
    with pytest.raises(ValueError, match=message):
        check(p)
