import math
import re
from collections import Counter
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from steelyard.sims import Rng
from steelyard.sims.games.words.cryptogram import Cryptogram, check, cryptogram, draw_key
from support.references import Case, check_references
from support.word_games import listed, narrate, saved, small_lists


def test_references(tmp_path):
    cases = [
        Case({}, 5000, mistakes=(1.37, 0.03), win=(0.882, 0.005)),
        Case({"policy": "frequency"}, 50_000, mistakes=(58.0, 0.2), win=(0, 0.0002), key_draws=math.e),
        Case({"reveals": 26}, 100, mistakes=0),
    ]
    check_references(tmp_path, "cryptogram", cases)


def test_forty_failed_keys_end_in_a_shift():
    class Still(Rng):
        def shuffle(self, items):
            pass

    key, draws = draw_key(Still())
    assert (list(key), draws) == ([*range(1, 26), 0], 40)


def pattern(word):
    return [word.index(letter) for letter in word]


def plain_bot(cipher, meaning, solved, known, policy):
    """Its guesses. It sees the cipher, and learns `meaning` only by guessing."""
    guesses = []
    fitting = {word: [each for each in known if pattern(each) == pattern(word)] for word in cipher}

    def possible(symbol, letter):
        if symbol in solved:
            return solved[symbol] == letter
        return letter != symbol and (symbol, letter) not in guesses and letter not in solved.values()

    while unsolved := [symbol for symbol in "".join(cipher) if symbol not in solved]:
        if policy == "frequency":
            symbol = max(unsolved, key=unsolved.count)
            letter = next(letter for letter in "etaoinshrdlcumwfgypbvkjxqz" if possible(symbol, letter))
        else:
            shares = []
            for word in cipher:
                fitting[word] = [each for each in fitting[word] if all(map(possible, word, each))]
                for place, symbol in enumerate(word):
                    votes = sorted(Counter(each[place] for each in fitting[word]).items())
                    if symbol not in solved:
                        shares += [(Fraction(n, len(fitting[word])), symbol, letter) for letter, n in votes]
            _, symbol, letter = max(shares, key=lambda share: share[0])
        guesses.append((symbol, letter))
        if meaning[symbol] == letter:
            solved[symbol] = letter
    return guesses


def assert_plays_by_the_rules(p, known, trials):
    for trial, (outcome, lines) in enumerate(narrate(cryptogram, p, trials)):
        key = {chr(97 + i): chr(97 + symbol) for i, symbol in enumerate(draw_key(Rng(1, trial))[0])}
        assert all(letter != symbol for letter, symbol in key.items())
        message = lines[-1].split()
        assert len(message) == p.n_words and set(message) <= set(known)
        cipher = ["".join(map(key.get, word)) for word in message]
        given = {key[letter]: letter for letter in lines[0] if letter.islower()}
        assert len(given) == min(p.reveals, outcome.symbols)
        meaning = {symbol: letter for letter, symbol in key.items()}
        guesses = plain_bot(cipher, meaning, given, known, p.policy)
        assert re.findall(r"^(\w) is (?:not )?(\w)\b", "\n".join(lines).lower(), re.M) == guesses
        mistakes = sum(meaning[symbol] != letter for symbol, letter in guesses)
        assert outcome[:3] == (mistakes <= 3, mistakes, len(set("".join(message))))


def test_the_bot_agrees_with_a_plain_one():
    assert_plays_by_the_rules(Cryptogram(level=10), listed(10), 8)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(small_lists("abcdez", 1, 4), st.sampled_from(["frequency", "pattern"]), st.integers(0, 3))
def test_ties_and_reveals_agree_with_a_plain_bot(words, policy, reveals):
    with saved(words) as path:
        assert_plays_by_the_rules(Cryptogram(words=path, n_words=3, reveals=reveals, policy=policy), words, 3)


@pytest.mark.parametrize(
    ("p", "message"),
    [(Cryptogram(level=5), "below answer_level"), (Cryptogram(answer_level=5), "Raise answer_level to 10")],
)
def test_refusals(p, message):
    with pytest.raises(ValueError, match=message):
        check(p)
