import json
import shutil
import subprocess
import sysconfig
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from steelyard.sims.games.words.daily_words import (
    Bot,
    DailyWords,
    Filter,
    check,
    daily_words,
    prepare,
    rate,
    values_by_rarity,
)
from support.references import Case, check_references, play
from support.word_games import (
    ACROSS,
    cells_of,
    counts,
    is_connected,
    legal_moves,
    listed,
    narrate,
    read_board,
    read_move,
    runs,
    saved,
    small_lists,
    spell,
)


def test_references(tmp_path):
    filtered = {"expected": (98.6, 0.1), "draws": (5.7, 0.1), "accepted": 1}
    unfiltered = {"score": (97.2, 0.3), "expected": (92.0, 0.3), "win": (0.73, 0.01), "draws": 1}
    cases = [
        Case({"filter.enabled": False}, 1500, **unfiltered),
        Case({"policy": "random"}, 600, score=(64.1, 0.4), win=(0, 0.002), **filtered),
        Case({}, 1500, score=(99.0, 0.3), win=(0.52, 0.02), **filtered),
        Case({"policy": "search"}, 600, score=(102.1, 0.4), win=(0.64, 0.02), **filtered),
        Case({"rack": counts("guacamolesadtinker")}, 2, possible_words=8711, long_words=244, expected=93),
        Case({"rack": counts("aacdeeeghiklnorrsttu")}, 2, possible_words=10_731, long_words=477, expected=87),
        Case({"filter.min_words": 10**6, "max_draws": 3}, 20, draws=3, accepted=0),
        Case({"letters": "Guacamolesadtinker"}, 2, possible_words=8711, expected=93, draws=1),
    ]
    check_references(tmp_path, "daily_words", cases)


def test_letter_weights_and_values():
    def numbers(text):
        return [int(number) for number in text.split()]

    p = DailyWords()
    assert sum(p.weights) == 1_584_459
    assert (f"{p.weights[4] / 1_584_459:.2%}", f"{p.weights[16] / 1_584_459:.3%}") == ("11.53%", "0.163%")
    by_weight = values_by_rarity(p.weights)
    assert by_weight == numbers("2 5 3 4 1 6 4 4 2 10 6 3 4 2 2 4 10 2 1 2 4 6 7 9 5 8")
    assert max(abs(a - b) for a, b in zip(by_weight, p.values)) == 2
    by_dictionary = prepare(DailyWords(value_source="dictionary")).scoring.values
    assert list(by_dictionary) == numbers("2 5 3 3 1 6 4 4 2 10 7 3 4 2 2 4 10 2 2 2 4 6 7 9 5 8")
    assert values_by_rarity([7] * 26) == [1] * 26


@pytest.mark.parametrize(("rack", "score"), [("guacamolesaad", 64), ("xyz", 0)])
def test_a_crossing_tile_counts_twice(rack, score):
    with saved(["guacamole", "salad"]) as path:
        [(outcome, _)] = narrate(daily_words, DailyWords(words=path, rack=counts(rack)))
    assert (outcome.score, outcome.expected > 0, outcome.accepted) == (score, score > 0, True)


def test_the_edges_of_the_ratings():
    assert [rate(margin) for margin in (-21, -20, -11, -10, 0, 1, 10, 11)] == [0, 1, 1, 2, 2, 3, 3, 4]


def score_of(board, p):
    return sum(
        p.length_bonus[len(run) - 2] + sum(p.values[ord(board[cell]) - ord("a")] for cell in run)
        for run in runs(board)
    )


@settings(derandomize=True, deadline=None, max_examples=20)
@given(
    small_lists(),
    st.sampled_from(["random", "greedy", "search"]),
    st.sampled_from([DailyWords().length_bonus, (30,) * 9]),  # under the second, joining two words loses
)
def test_every_build_agrees_with_brute_force(words, policy, bonus):
    rack = "abc" * 5
    with saved(words) as path:
        p = DailyWords(words=path, rack=counts(rack), bot=Bot(tries=2), policy=policy, length_bonus=bonus)
        [(outcome, lines)] = narrate(daily_words, p)
    builds = [text.splitlines() for text in "\n".join(lines).split("\nbuild ")[1:]]
    assert len(builds) == (2 if policy == "search" else 1)
    openers = {(word, (4, (10 - len(word)) // 2), ACROSS) for word in words}
    boards = []
    for build in builds:
        board, legal = {}, set(openers)
        for move, points in filter(None, map(read_move, build)):
            scores = {each: score_of(board | cells_of(each), p) for each in legal}
            assert points == scores[move] - score_of(board, p)
            assert policy == "random" or scores[move] == max(scores.values())
            if not board:
                openers.remove(move)
            board |= cells_of(move)
            legal = legal_moves(board, Counter(rack) - Counter(board.values()), words, 10)
        assert not legal
        boards.append(board)
    best = max(boards, key=lambda board: score_of(board, p))
    assert read_board(lines[-11:-1]) == best
    assert (outcome.score, outcome.tiles_used) == (score_of(best, p), len(best))
    doubled = sum(map(len, runs(best))) - len(best)
    assert (outcome.longest_word, outcome.doubled_share) == (max(map(len, runs(best))), doubled / 15)


@settings(derandomize=True, deadline=None, max_examples=15)
@given(small_lists("abz"))
def test_improve_keeps_a_legal_board_that_is_no_worse(words):
    with saved(words) as path:
        p = DailyWords(words=path, letters="abz" * 5, bot=Bot(steps=5), policy="improve")
        [(outcome, lines)], [(greedy, _)] = (
            narrate(daily_words, p._replace(policy=each)) for each in ("improve", "greedy")
        )
    board = read_board(lines[-11:-1])
    assert is_connected(board) and Counter(board.values()) <= Counter(p.letters)
    assert {spell(run, board) for run in runs(board)} <= set(words)
    assert outcome.score == score_of(board, p) >= greedy.score
    uses = Counter(cell for run in runs(board) for cell in run)
    assert outcome.valuable_doubled == sum(uses[cell] == 2 and board[cell] == "z" for cell in board)


@pytest.mark.parametrize(("policy", "longest"), [("short", 3), ("greedy", 5), ("long_first", 6)])
def test_each_bot_s_opening(policy, longest):
    with saved(["tea", "zzzea", "aeiour"]) as path:
        p = DailyWords(words=path, letters="tzzzaeiour", policy=policy)
        [(_, lines)] = narrate(daily_words, p)
    assert len(next(filter(None, map(read_move, lines)))[0][0]) == longest


def test_experts_know_more_words():
    with saved(["at\t10", "tax\t70"]) as path:
        p = DailyWords(words=path, letters="tax", bot=Bot(expert_share=0.25))
        experts = sum(outcome.longest_word == 3 for outcome, _ in narrate(daily_words, p, 200))
    assert abs(experts - 50) < 4 * (200 * 0.25 * 0.75) ** 0.5


def test_a_rack_s_size_varies_up_to_the_filter_s_limit():
    lenient = Filter(True, 0, 0, 0, 999, 0, 0, 999, 99, 0, max_tiles=5)
    with saved(["at"]) as path:
        games = narrate(daily_words, DailyWords(words=path, tiles=3, extra_tiles=4, filter=lenient), 30)
    assert {len(lines[1].removeprefix("rack ")) for _, lines in games} == {3, 4, 5}


def test_selected_trials_print_as_puzzles_with_valid_solutions(tmp_path):
    def steelyard(*arguments):
        program = shutil.which("steelyard", path=sysconfig.get_path("scripts"))
        command = [program, *map(str, arguments), "--store", tmp_path / "store", "--format", "json"]
        return json.loads(subprocess.check_output(command))

    run = play(tmp_path, "daily_words", [Case({"max_draws": 3}, 100)])
    medium = "accepted = 1 AND margin BETWEEN -5 AND 5"
    days = steelyard("sql", f"SELECT * FROM trials WHERE {medium} ORDER BY trial LIMIT 7")
    games = steelyard("replay", run.id, "--cell", 0, *(f"--trial={day['trial']}" for day in days))
    assert len(days) == len(games) == 7
    p = DailyWords()
    for day, game in zip(days, games):
        lines = game["log"]
        rack = Counter(lines[1].removeprefix("rack ").lower())
        values = [p.values[ord(letter) - ord("a")] for letter in rack.elements()]
        assert len(values) == 20 and sum(values) >= 30 and max(values) >= 6 and max(rack.values()) <= 4
        assert 90 <= day["expected"] <= 110 and 3 <= day["long_words"] <= 50 and day["possible_words"] >= 500
        board = read_board(lines[lines.index("solution:") + 1 :][:10])
        assert is_connected(board) and Counter(board.values()) <= rack
        assert {spell(run, board) for run in runs(board)} <= set(listed(20))
        assert score_of(board, p) == day["score"] == game["metrics"]["score"]


@pytest.mark.parametrize(
    ("p", "message"),
    [
        (DailyWords(rack=(1, 2, 3)), "rack has 3 numbers"),
        (DailyWords(rack=(3,) * 26), "rack holds 78 tiles"),
        (DailyWords(letters="ab c"), "letters from a to z"),
        (DailyWords(weights=(0,) * 26), "weights are all 0"),
        (DailyWords(length_bonus=(9, 8, 7, 6, 5, 4, 3, 2, 1)), "none smaller"),
        (DailyWords(filter=Filter(min_long=60)), "above filter.max_long"),
        (DailyWords(tiles=60, policy="search", bot=Bot(tries=500)), "Lower bot.tries to 46"),
        (DailyWords(bot=Bot(level=5)), "Raise bot.level to 10"),
    ],
)
def test_refusals(p, message):
    with pytest.raises(ValueError, match=message):
        check(p)
