"""Chooses which candidates to try: a scan for one knob; for several, slopes, local search and Optuna."""

import itertools
import warnings
from collections.abc import Callable, Iterator, Sequence

from steelyard.experiments.changes.knobs import Knob, Number
from steelyard.verbs.search.evaluator import Evaluator
from steelyard.verbs.search.linear_search import LinearSearch
from steelyard.verbs.search.objective import Candidate, change_cost, put

_WHOLE_SCAN = 256  # A knob with no more values than this has every one tried.
_COARSE_SCAN = 64  # A longer range is first cut into this many pieces.
_SPLITS = 8  # Each later round cuts this many gaps, each into this many pieces.
_CLOSE_CALLS = 8  # This many undecided candidates get more games at a time.
_BATCHES, _BATCH_SIZE = 6, 20  # Optuna proposes this many batches of this many candidates.
_FEW_KNOBS = 6  # Moves of two knobs at a time are affordable up to this many.
_RESTARTS = 2  # Local search starts again from this many of Optuna's best.


class Search:
    """Looks for the smallest change from the `current` values that puts every target inside."""

    def __init__(self, evaluator: Evaluator, current: Candidate) -> None:
        self.evaluator = evaluator
        self.knobs = evaluator.knobs
        self.current = current

    def cost(self, candidate: Candidate) -> float:
        return change_cost(self.knobs, self.current, candidate)

    def rank(self, candidate: Candidate) -> tuple[float, float]:
        return self.evaluator.miss(candidate), self.cost(candidate)

    def answers(self) -> list[Candidate]:
        """Return the candidates that are inside every band, the smallest change first."""
        return sorted(self._having("inside"), key=self.cost)

    def run(self, seed: int) -> None:
        if len(self.knobs) == 1:
            self._scan(self.knobs[0])
        else:
            self._explore(seed)

    def stretches(self) -> list[list[Number]]:
        """Return the unbroken stretches of the only knob's tried values that are inside."""
        stretches = itertools.groupby(
            sorted(self.evaluator.tried), lambda c: self.evaluator.verdict(c) == "inside"
        )
        return [[value for (value,) in stretch] for inside, stretch in stretches if inside]

    def _having(self, verdict: str) -> list[Candidate]:
        return [
            candidate for candidate in self.evaluator.tried if self.evaluator.verdict(candidate) == verdict
        ]

    def _scan(self, knob: Knob) -> None:
        """Try every legal value, since a metric may rise and fall. A long range is sampled, then split."""
        last, evaluator = knob.size - 1, self.evaluator
        new = _between(0, last, last if knob.size <= _WHOLE_SCAN else _COARSE_SCAN)
        new |= {min(knob.place(self.current[0]), last)}
        seen: set[int] = set()
        while new:
            added = evaluator.add([self.current, *((knob.at(i),) for i in sorted(new))])
            evaluator.settle(added, evaluator.full)
            evaluator.settle_shared(self.current)
            seen |= new
            gaps = [
                (a, b) for a, b in itertools.pairwise(sorted(seen)) if b > a + 1 and self._hides_edge(a, b)
            ]
            gaps.sort(key=lambda gap: self.cost((knob.at(gap[0]),)))
            new = {i for a, b in gaps[:_SPLITS] for i in _between(a, b, _SPLITS)} - seen
        inside = self._having("inside")
        close = sorted(
            self._having("undecided"),
            key=lambda c: min((abs(c[0] - other[0]) for other in inside), default=evaluator.miss(c)),
        )
        evaluator.settle(close[:_CLOSE_CALLS], evaluator.extra)

    def _hides_edge(self, *places: int) -> bool:
        """Tell whether a safe stretch may begin or end between two values."""
        ends = [(self.knobs[0].at(place),) for place in places]
        verdicts = [self.evaluator.verdict(end) for end in ends]
        if "inside" in verdicts or "impossible" in verdicts or "failed" in verdicts:
            return verdicts[0] != verdicts[1]
        if "undecided" in verdicts:
            return verdicts[0] != verdicts[1] and not self._having("inside")
        pairs = zip(*map(self.evaluator.readings, ends))
        return not any(one["verdict"] == other["verdict"] != "inside" for one, other in pairs)

    def _explore(self, seed: int) -> None:
        """Search several knobs, by descending from the current values and then from sampled ones."""
        evaluator = self.evaluator
        evaluator.add([self.current])
        evaluator.settle_shared(self.current)
        if evaluator.verdict(self.current) == "inside":
            return
        has_many = len(self.knobs) > _FEW_KNOBS
        has_roster = any(group.roster for group in evaluator.groups)
        best = LinearSearch(evaluator, self.current).run() if has_many or has_roster else self.current
        if evaluator.verdict(best) == "inside":
            self._descend(best, self._steps_back)
            return
        if has_many and has_roster:  # Each candidate costs a whole field of games.
            self._descend(best, self._small_moves)
        else:
            best = self._descend(best, self._neighbours)
            for start in self._sample(seed, best):
                self._descend(start, self._neighbours)
        limit = min(map(self.cost, self._having("inside")), default=float("inf"))
        cheaper = [candidate for candidate in self._having("undecided") if self.cost(candidate) < limit]
        evaluator.settle(sorted(cheaper, key=self.rank)[: 3 * _CLOSE_CALLS], evaluator.full)
        if not self._having("inside"):
            evaluator.settle(sorted(self._having("undecided"), key=self.rank)[:_CLOSE_CALLS], evaluator.extra)

    def _descend(self, here: Candidate, neighbours: Callable[[Candidate], Iterator[Candidate]]) -> Candidate:
        """Move to the best neighbour until there is none better."""
        for _ in range(20 + 4 * len(self.knobs)):
            inside = self.evaluator.verdict(here) == "inside"
            near = [c for c in neighbours(here) if not inside or self.cost(c) < self.cost(here)]
            if (best := self._best_of([here, *self.evaluator.add(near)])) == here:
                break
            here = best
        return here

    def _best_of(self, candidates: Sequence[Candidate]) -> Candidate:
        """Return the best candidate. One that only seems inside is played on before it is believed."""
        evaluator = self.evaluator
        while evaluator.is_open(best := min(candidates, key=self.rank)) and not evaluator.miss(best):
            hopeful = sorted(
                (c for c in candidates if evaluator.is_open(c) and not evaluator.miss(c)), key=self.cost
            )
            evaluator.settle(hopeful[:_CLOSE_CALLS], evaluator.full)
        return best

    def _steps_back(self, here: Candidate) -> Iterator[Candidate]:
        """Yield the candidates with one knob taken back: all the way, half of it, or a step."""
        for i, (knob, old) in enumerate(zip(self.knobs, self.current)):
            if here[i] != old:
                start, end = knob.place(here[i]), min(knob.place(old), knob.size - 1)
                places = [(start + end) // 2, start + (end > start) - (end < start)]
                yield from (put(here, i, value) for value in [old, *map(knob.at, places)])

    def _small_moves(self, here: Candidate) -> Iterator[Candidate]:
        """Yield the candidates with one knob moved a step."""
        for i, knob in enumerate(self.knobs):
            yield from (put(here, i, value) for value in _moves(knob, here[i])[:2])

    def _neighbours(self, here: Candidate) -> Iterator[Candidate]:
        """Yield the candidates with one knob moved, or with one taken back while another makes up for it."""
        moves = [_moves(knob, value) for knob, value in zip(self.knobs, here)]
        for i, old in enumerate(self.current):
            yield from (put(here, i, value) for value in [old, *moves[i]])
            back = [v for v in moves[i] if min(old, here[i]) < v < max(old, here[i])]
            partners = {j for group in self.evaluator.groups if i in group.knobs for j in group.knobs} - {i}
            for value in [old, *back[:1]] if here[i] != old else ():
                yield from (put(put(here, i, value), j, v) for j in sorted(partners) for v in moves[j])

    def _sample(self, seed: int, known: Candidate) -> list[Candidate]:
        """Return starting points from the whole space, to reach what no path of single moves leads to."""
        import optuna

        verbosity = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        with warnings.catch_warnings(action="ignore"):
            study = optuna.create_study(
                sampler=optuna.samplers.TPESampler(seed=seed % 2**32, constant_liar=True)
            )
        optuna.logging.set_verbosity(verbosity)
        losses: dict[Candidate, float] = {}
        for _ in range(_BATCHES):
            trials = [study.ask() for _ in range(_BATCH_SIZE)]
            candidates = [
                tuple(
                    knob.at(trial.suggest_int(f"step {i}", 0, knob.size - 1))
                    if trial.suggest_categorical(f"move {i}", [True, False])
                    else self.current[i]
                    for i, knob in enumerate(self.knobs)
                )
                for trial in trials
            ]
            losses |= {c: self.cost(c) + 10 * self.evaluator.miss(c) for c in self.evaluator.add(candidates)}
            for trial, candidate in zip(trials, candidates):
                study.tell(trial, losses.get(candidate, 1e12))
        return sorted(losses.keys() - {known, self.current}, key=lambda c: (losses[c], c))[:_RESTARTS]


def _between(first: int, last: int, pieces: int) -> set[int]:
    return {first + (last - first) * i // max(pieces, 1) for i in range(pieces + 1)}


def _moves(knob: Knob, value: Number) -> list[Number]:
    """Return the legal values at growing distances on both sides, the nearest first."""
    above, last = knob.place(value), knob.size - 1
    up = above if above <= last and knob.at(above) == value else above - 1
    strides = sorted({int(max(2, knob.size) ** (i / 9)) for i in range(10)} | {1, 2, 3})
    places = (min(max(place, 0), last) for stride in strides for place in (up + stride, above - stride))
    return [each for each in dict.fromkeys(map(knob.at, places)) if each != value]
