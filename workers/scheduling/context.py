"""What the runs of one `Runner` share."""

from collections import defaultdict
from dataclasses import dataclass, field

from steelyard.results.format.manifest import ModelRecord
from steelyard.results.store import Store
from steelyard.workers.engines.choose import Engines
from steelyard.workers.progress import Progress


@dataclass
class RunContext:
    """Where runs are kept and played, and who hears of them."""

    store: Store
    engines: Engines
    progress: Progress
    reuse: bool  # whether a new run may take trials from earlier ones
    shard_rows: int | None  # the most trials in a shard, if not only its time is to limit it
    seen_models: list[ModelRecord] = field(default_factory=list)  # These know which files their games open.
    # By run, these are the keys of the cells that were played or probed here, and need no further probe.
    confirmed: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    # By the `code` of each model that was checked, this is the evidence that it does not repeat, or no text.
    unrepeatable: dict[str, str] = field(default_factory=dict)
    store_changed: bool = False
