import numpy as np
import pytest

from steelyard.core.errors import InputError
from steelyard.results.analysis.diff import pairing
from steelyard.results.analysis.diff.blame import Suspect, share_out
from steelyard.results.analysis.diff.diff import diff_runs
from steelyard.results.analysis.diff.flips import flipped_games, parting_line
from steelyard.results.analysis.diff.matching import label_key
from steelyard.results.analysis.history import stored_history
from steelyard.results.runs.run import Run
from steelyard.results.storage.folder import Folder
from steelyard.results.store import open_store
from steelyard.verbs.gates import gate_failures
from support.made_runs import made_run

DICE = np.random.default_rng(0).random(4000)


def wins(chance, n=4000):
    return {"win": (DICE[:n] < chance).astype(np.int8)}


def by_name(found):
    return {(row["labels"]["name"], row["metric"]): row for row in found.rows}


def test_cells_and_metrics_line_up_whatever_their_order_and_trials(tmp_path):
    base = made_run(
        tmp_path, {n: wins(p) | {"old": DICE} for n, p in {"a": 0.2, "b": 0.5, "gone": 0.1}.items()}
    )
    head = made_run(
        tmp_path, {n: {"new": DICE[:900]} | wins(p, 900) for n, p in {"c": 0.9, "b": 0.6, "a": 0.2}.items()}
    )
    rows = by_name(diff_runs(base, head))
    assert {name: row["verdict"] for name, row in rows.items()} == {
        ("a", "win"): "same",
        ("b", "win"): "changed",
        **dict.fromkeys([("c", "win"), ("a", "new"), ("b", "new"), ("c", "new")], "added"),
        **dict.fromkeys([("gone", "win"), ("a", "old"), ("b", "old"), ("gone", "old")], "removed"),
    }
    flips = np.flatnonzero((DICE[:900] >= 0.5) & (DICE[:900] < 0.6))
    moved = rows["b", "win"]
    assert (moved["n"], moved["flipped"], moved["delta"]) == (900, len(flips), len(flips) / 900)
    assert moved["head"] - moved["base"] == pytest.approx(moved["delta"])
    assert rows["a", "win"]["delta"] == 0
    assert (rows["gone", "win"]["head"], rows["gone", "win"]["delta"], rows["c", "win"]["base"]) == (
        None,
    ) * 3
    assert [game["trial"] for game in flipped_games(base, head, 1, 1, limit=999)] == flips.tolist()


def test_labels_match_in_any_order_and_spelling_of_a_number():
    assert label_key({"a": 2, "b": [1.0]}) == label_key({"b": [1], "a": 2.0})
    assert len({label_key({"a": value}) for value in (1, True, "1", 1.5, [1], 2**60, 2**60 + 1)}) == 7


def test_games_that_one_side_does_not_measure_are_dropped_but_not_hidden(tmp_path):
    base, head = (made_run(tmp_path, {"a": {"time": np.where(DICE < p, DICE, np.nan)}}) for p in (0.9, 0.5))
    rows = by_name(diff_runs(base, head))
    kept, lost = int((DICE < 0.5).sum()), int(((DICE >= 0.5) & (DICE < 0.9)).sum())
    assert [rows["a", "time"][key] for key in ("verdict", "n", "dropped")] == ["same", kept, lost]
    assert [rows["a", "time applies"][key] for key in ("verdict", "delta")] == ["changed", -lost / 4000]


def test_a_gate_fails_on_having_compared_nothing(tmp_path):
    run = made_run(tmp_path, {"a": {"time": np.full(50, np.nan)}})
    assert "nothing was compared" in gate_failures(diff_runs(run, run), False)[0]


def test_margins_and_strictness(tmp_path):
    base, head, near = (made_run(tmp_path, {"a": wins(p)}) for p in (0.5, 0.52, 0.5004))
    assert gate_failures(diff_runs(base, head, {"win": 0.01}), False) == ["1 result changed"]
    assert gate_failures(diff_runs(base, head, {"win": 0.04}), True) == []
    assert gate_failures(diff_runs(base, near), False) == []
    assert gate_failures(diff_runs(base, near), True) == ["1 result undecided"]
    for margin, message in (({"wins": 0.1}, 'Did you mean "win"'), ({"win": 2}, "write 0.02")):
        with pytest.raises(InputError, match=message):
            diff_runs(base, head, margin)


def test_runs_that_cannot_be_compared(tmp_path):
    one = made_run(tmp_path, {"a": wins(0.5)})
    for cells, message in (({"b": wins(0.5)}, "share no cell"), ({"a": {"gold": DICE}}, "share no metric")):
        with pytest.raises(InputError, match=message):
            diff_runs(one, made_run(tmp_path, cells))
    one.folder.remove(one.manifest.parts[0].name)
    with pytest.raises(InputError, match=f"incomplete.*steelyard resume {one.id}"):
        diff_runs(Run(one.folder), one)


def test_the_scan_is_kept_and_its_loss_is_harmless(tmp_path, monkeypatch):
    base, head = (made_run(tmp_path, {"a": wins(p)}) for p in (0.5, 0.6))

    def refuse(*arguments):
        raise PermissionError

    with monkeypatch.context() as patch:
        patch.setattr(Folder, "write", refuse)
        rows = diff_runs(base, head).rows
    assert diff_runs(base, head).rows == rows
    with monkeypatch.context() as patch:
        patch.setattr(pairing, "pair_cells", refuse)
        assert diff_runs(base, head).rows == rows
    (name,) = (head.folder / "diffs").names()
    for damaged in (b"", head.folder.read(f"diffs/{name}")[:200]):
        head.folder.write(f"diffs/{name}", damaged)
        assert diff_runs(base, head).rows == rows


@pytest.mark.slow
def test_unchanged_games_on_other_seeds_seldom_raise_an_alarm(tmp_path):
    def play(seed):
        rng = np.random.default_rng(seed)
        cells = {
            p: {
                "win": (rng.random(500) < p).astype(np.int8),
                "turns": rng.geometric(p, 500),
                "gold": rng.lognormal(0, 1, 500),
            }
            for p in (0.01, 0.1, 0.3, 0.5, 0.9, 0.995)
        }
        return made_run(tmp_path, cells, seed=seed, together=6)

    runs = [play(seed) for seed in range(100)]
    diffs = [diff_runs(runs[i], runs[(i + gap) % 100]) for i in range(100) for gap in range(1, 7)]
    assert not any(row["paired"] for row in diffs[0].rows)
    # Diffs share runs, so 600 of them are worth about 300 independent ones. Allow two standard errors.
    assert np.mean(["changed" in found.counts() for found in diffs]) <= 0.05 + 2 * (0.05 * 0.95 / 300) ** 0.5


def test_blame_intervals_cover_effects_and_interaction(tmp_path):
    """Two edits each raise a chance, and raise it further together."""
    hits = 0
    for seed in range(5):
        dice = np.random.default_rng(seed).random((40, 1000))
        base, no_a, no_b, head = (
            made_run(
                tmp_path, {i: {"win": (row < p).astype(np.int8)} for i, row in enumerate(dice)}, together=40
            )
            for p in (0.2, 0.25, 0.3, 0.5)
        )
        entries = share_out(diff_runs(base, head), [Suspect("a", no_a), Suspect("b", no_b)])
        truth = {"a": 0.25, "b": 0.2, "interaction": -0.15}
        hits += all(e["low"] <= truth[e["edit"]] <= e["high"] for e in entries)
        assert sum(e["share"] for e in entries) == pytest.approx(40)
        assert max(e["high"] - e["low"] for e in entries) < 0.12
    assert hits >= 4


@pytest.mark.parametrize(
    ("one", "other", "line"), [("ab", "ab", None), ("abc", "axc", 2), ("ab", "abc", 3), ("a", "", 1)]
)
def test_where_logs_part(one, other, line):
    assert parting_line(list(one), list(other)) == line


def test_stored_history_keeps_the_last_of_alike_runs(tmp_path):
    runs = [made_run(tmp_path, {"a": wins(0.5, 10)}, seed=seed) for seed in (1, 2, 1)]
    assert [run.id for run in stored_history(open_store(tmp_path).runs(), "made")] == [runs[1].id, runs[2].id]
