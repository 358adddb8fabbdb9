"""Takes trials that were already played, by an earlier run or by an equal cell of this one."""

import contextlib
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial

from steelyard.core.errors import SteelyardError
from steelyard.results.format.manifest import Part
from steelyard.results.format.parts import PartWriter, WrittenPart, describe_file, is_intact, select
from steelyard.results.format.tallies import Tallies
from steelyard.results.runs.recorder import Recorder, stored_tallies
from steelyard.results.runs.run import Run
from steelyard.workers.scheduling.donors import Donor, Sieve


def stored_counts(donors: Sequence[Donor]) -> dict[str, int]:
    """Return, for each key, the most trials that one donor has."""
    counts: dict[str, int] = defaultdict(int)
    for donor in donors:
        with contextlib.suppress(SteelyardError):
            keys, own = donor.cell_keys(), defaultdict[int, int](int)
            for part in donor.run.manifest.parts:
                for cell in part.cells:
                    own[cell] += part.count
                    counts[keys[cell]] = max(counts[keys[cell]], own[cell])
    return counts


class TrialReuse:
    """Fills a run's cells up to their goals with stored trials that have the same key."""

    def __init__(self, recorder: Recorder, donors: Sequence[Donor]) -> None:
        self._recorder, self._donors = recorder, donors
        self._keys: list[str] = recorder.run.cells["key"].to_pylist()

    def keys(self) -> list[str]:
        """Return each cell's key. A cell whose games do not repeat has one that no other cell shares."""
        keys = self._keys.copy()
        for sweep in self._recorder.manifest.unrepeatable:
            keys[sweep.first : sweep.cells.stop] = map(str, sweep.cells)
        return keys

    def from_donors(self, goals: Mapping[int, int]) -> None:
        """Take trials from earlier runs. One that is damaged, or deleted meanwhile, is passed over."""
        lacking = self._cells_lacking(goals) if self._donors else {}
        sieve = self._sieve(lacking, goals)
        for donor in self._donors:
            with contextlib.suppress(SteelyardError, FileNotFoundError):
                if sieve.passes(donor.run.manifest) and not lacking.keys().isdisjoint(
                    keys := donor.cell_keys()
                ):
                    self._take(donor.run, keys, lacking, goals, cache(partial(stored_tallies, donor.run)))
                    lacking = self._cells_lacking(goals)
                    sieve = self._sieve(lacking, goals)

    def from_twins(self, goals: Mapping[int, int]) -> None:
        """Take trials from equal cells of the same run."""
        keys = self.keys()
        if len(set(keys)) < len(keys):
            self._take(self._recorder.run, keys, self._cells_lacking(goals), goals, dict)

    def _cells_lacking(self, goals: Mapping[int, int]) -> dict[str, list[int]]:
        keys, lacking = self.keys(), defaultdict(list)
        for cell, goal in goals.items():
            if cell not in self._recorder.failures and self._recorder.gaps(cell, goal):
                lacking[keys[cell]].append(cell)
        return lacking

    def _sieve(self, lacking: Mapping[str, list[int]], goals: Mapping[int, int]) -> Sieve:
        def first_lacking(cell: int) -> int:
            return self._recorder.gaps(cell, goals[cell])[0][0]

        return Sieve({key: min(map(first_lacking, cells)) for key, cells in lacking.items()})

    def _take(
        self,
        donor: Run,
        keys: list[str],
        lacking: Mapping[str, list[int]],
        goals: Mapping[int, int],
        tallies: Callable[[], dict[str, Tallies]],
    ) -> None:
        manifest = self._recorder.manifest
        for part in list(donor.manifest.parts):
            cells = part.cells
            takers = defaultdict(list)  # (sweep's folder, start, stop) -> [(my cell, its place in the part)]
            folders: dict[int, str] = {}
            for key, place in {keys[theirs]: place for place, theirs in enumerate(cells)}.items():
                for cell in lacking.get(key, ()):
                    sweep = manifest.sweep_of(cell)
                    folder = folders.get(sweep.first) or folders.setdefault(sweep.first, sweep.folder)
                    for start, stop in self._recorder.gaps(cell, goals[cell]):
                        start, stop = max(start, part.start), min(stop, part.start + part.count)
                        if start < stop:
                            takers[folder, start, stop].append((cell, place))
            is_sound = cache(partial(is_intact, donor.folder, part))
            for (folder, start, stop), pairs in takers.items():
                whole = stop - start == part.count and pairs == [(cell, i) for i, cell in enumerate(cells)]
                if whole and donor is not self._recorder.run:
                    # A bucket guards its files against decay, so there the right size spares a download.
                    if part not in donor.lost_parts if donor.folder.remote else is_sound():
                        self._link(donor, part, folder, tallies().get(part.name))
                elif is_sound():
                    self._copy(donor, part, folder, start, stop, pairs)

    def _link(self, donor: Run, part: Part, folder: str, tallies: Tallies | None) -> None:
        mine, name = self._recorder.run.folder, f"trials/{folder}/{part.name.rpartition('/')[2]}"
        mine.link(name, donor.folder, part.name)
        written = (
            describe_file(mine, name)
            if tallies is None
            else WrittenPart(replace(part, name=name), tallies, None)
        )
        self._recorder.add(written, reused=True)

    def _copy(
        self, donor: Run, part: Part, folder: str, start: int, stop: int, pairs: list[tuple[int, int]]
    ) -> None:
        """Write a part anew, since its cells have other numbers here or only some of it is wanted."""
        theirs = part.cells
        for group in [[pair] for pair in pairs] if len(theirs) == 1 else [pairs]:
            writer, mine = PartWriter(self._recorder.run.folder, folder), defaultdict(list)
            for cell, place in group:
                mine[theirs[place]].append(cell)
            for block in donor.read_part(part):
                picks = [
                    (place, cell) for place, held in enumerate(block.cells) for cell in mine.get(held, ())
                ]
                if picks and block.start < stop and start < block.start + block.count:
                    writer.add(
                        select(block, [place for place, _ in picks], [cell for _, cell in picks], start, stop)
                    )
            for written in writer.finish():
                self._recorder.add(written, reused=True)
