"""Loads an experiment as another commit has it."""

from dataclasses import replace

from steelyard.experiments.experiment import Experiment, read_spec
from steelyard.experiments.inline.spec_files import InlineSource
from steelyard.experiments.planning.model_files import locate_model
from steelyard.experiments.sources.git import GitSource
from steelyard.experiments.sources.source import Overlay, Source
from steelyard.experiments.spec import SweepSpec

_EFFORT = ("trials", "until", "precision")


def at_ref(head: Experiment, ref: str) -> Experiment:
    """Return the ref's own spec, code and tables, with the head's seed, trials and bands.

    Where the ref has no such spec it gets the head's.
    """
    source: Source = GitSource(head.source.root, ref)
    if isinstance(head.source, InlineSource):
        source = head.source.over(source)
    elif not source.is_file(head.file):
        source = Overlay(source, {head.file: head.source.read(head.file)})
    spec = read_spec(source, head.file)
    heads = {_name(sweep, head.source, head.folder): sweep for sweep in head.spec.sweep}
    sweeps = []
    for sweep in spec.sweep:
        like = heads.get(_name(sweep, source, head.folder))
        taken = {key: getattr(like, key) for key in (*_EFFORT, "band")} if like else {"band": []}
        sweeps.append(sweep.model_copy(update=taken))
    taken = {key: getattr(head.spec, key) for key in (*_EFFORT, "seed", "confidence", "margin")}
    return replace(head, source=source, spec=spec.model_copy(update=taken | {"sweep": sweeps}), lenient=True)


def _name(sweep: SweepSpec, source: Source, folder: str) -> str | None:
    try:
        return sweep.name or locate_model(sweep.model, source, folder).name
    except ValueError:
        return None  # Playing it will say what is wrong.
