import math
import re
from collections import Counter
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from steelyard.sims import Rng
from steelyard.sims.games.words._sayings import CHINESE_PROVERBS
from steelyard.sims.games.words.cryptogram import Cryptogram, check, cryptogram, draw_key
from support.references import Case, check_references
from support.word_games import listed, narrate, saved, small_lists


def mean_mistakes_in_chinese():
    """Of a player who knows every bundled saying."""
    sayings = CHINESE_PROVERBS.read_text("utf-8").splitlines()[1:]

    def shape(saying):
        return [saying.index(each) if each.isalpha() else each for each in saying]

    mistakes = 0
    for saying in sayings:
        fitting = [each for each in sayings if shape(each) == shape(saying)]
        unsolved = sorted({saying.index(each) for each in saying if each.isalpha()})
        while unsolved:
            votes = Counter((place, each[place]) for place in unsolved for each in fitting)
            [((place, guess), _)] = votes.most_common(1)
            right = saying[place] == guess
            fitting = [each for each in fitting if (each[place] == guess) == right]
            unsolved, mistakes = (
                [each for each in unsolved if each != place or not right],
                mistakes + (not right),
            )
    return mistakes / len(sayings)


def test_references(tmp_path):
    cases = [
        Case({}, 5000, mistakes=(1.37, 0.03), win=(0.882, 0.005)),
        Case({"policy": "frequency"}, 50_000, mistakes=(58.0, 0.2), win=(0, 0.0002), key_draws=math.e),
        Case({"reveals": 26}, 100, mistakes=0),
        Case({"derange": False, "n_words": 1, "policy": "frequency"}, 100, key_draws=1),
        Case({"mode": "chinese", "rivals": 2}, 10_000, win=1 / 3),
        Case({"mode": "chinese", "known_share": 1, "rivals": 0}, 10_000, mistakes=mean_mistakes_in_chinese()),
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


def test_a_proverb_keeps_its_punctuation_and_common_words_come_first():
    with (
        saved(["abs\t20", "cat\t20", "the\t20", "can\t20"]) as words,
        saved(["The zzyzx can\u2019t!"]) as texts,
    ):
        p = Cryptogram(words=words, texts=texts, policy="common")
        [(outcome, lines)] = narrate(cryptogram, p)
    assert re.fullmatch(r"  [A-Z]{3} [A-Z]{5} [A-Z]{3}'[A-Z]!", lines[0])
    assert [line[1:] for line in lines[1:7:2]] == [" is T", " is H", " is E"]
    assert (lines[-1], outcome.symbols) == ("  the zzyzx can't!", 9)


def test_without_derange_a_letter_may_stand_for_itself():
    fixed = [sum(draw_key(Rng(1, trial), False)[0] == range(26)) for trial in range(400)]
    assert abs(sum(fixed) - 400) < 4 * 400**0.5


def test_a_player_who_knows_no_saying_tries_the_commonest_characters_first():
    with saved(["一二二，三三三"]) as texts:
        p = Cryptogram(mode="chinese", texts=texts, known_share=0, rivals=0)
        [(outcome, lines)] = narrate(cryptogram, p)
    assert outcome == (True, 2 + 1 + 0, 3, 1)
    assert re.fullmatch(r"[A-Z]([A-Z])\1，([A-Z])\2\2", lines[0])


@pytest.mark.parametrize(
    ("mode", "text", "message"),
    [
        ("chinese", "".join(map(chr, range(0x4E00, 0x4E1B))), "line 1 has 27 distinct characters"),
        ("proverb", "ok\ncafé", 'line 2 has the letter "é"'),
        ("proverb", "1, 2", "no letter to hide"),
        ("words", "# only a note", "has no saying"),
    ],
)
def test_texts_that_cannot_be_enciphered_are_refused(mode, text, message):
    with saved([text]) as texts, pytest.raises(ValueError, match=message):
        check(Cryptogram(mode=mode, texts=texts))
