"""Stored runs made straight from arrays, so that a test knows every game in them."""

import json

from steelyard.core.columns import concatenate, field_kind
from steelyard.experiments.planning.plan import PlannedCell
from steelyard.experiments.sources.snapshot import Snapshot
from steelyard.results.format.manifest import Manifest, ModelRecord, SweepRecord
from steelyard.results.format.parts import PartWriter, TrialBlock
from steelyard.results.runs.recorder import cells_table, create_run
from steelyard.results.runs.run import Run
from steelyard.results.store import open_store


def made_run(store, cells, *, seed=0, step=1 << 17, together=1, keys=None):
    """`cells` maps names to columns. Blocks hold `step` trials of one cell, or `together` whole cells."""
    folder = open_store(store).new_run_folder()
    games = list(cells.values())
    counts = [len(next(iter(columns.values()))) for columns in games]
    kinds = {name: field_kind(column) for name, column in games[0].items()}
    sweep = SweepRecord(
        "made", ModelRecord("made"), [], {}, ["name"], 0, len(cells), max(counts), fields=kinds
    )
    labels = [json.dumps({"name": name}) for name in cells]
    keys = keys or [folder.location + label for label in labels]
    manifest = Manifest("made", "made.toml", seed, 0.95, [sweep], {}, {})
    planned = [PlannedCell({"name": name}, "{}", (), key) for name, key in zip(cells, keys)]
    recorder = create_run(folder, manifest, Snapshot({}).to_zip(), cells_table(manifest.sweeps, planned))
    writer = PartWriter(folder, sweep.folder)
    for first in range(0, len(games), together):
        group = games[first : first + together]
        if len(group) > 1:
            writer.add(TrialBlock(range(first, first + len(group)), 0, counts[first], concatenate(group)))
        for start in range(0, counts[first] * (len(group) == 1), step):
            columns = {name: column[start : start + step] for name, column in group[0].items()}
            writer.add(TrialBlock([first], start, min(step, counts[first] - start), columns))
    for made in writer.finish():
        recorder.add(made)
    recorder.save("complete")
    return Run(folder)
