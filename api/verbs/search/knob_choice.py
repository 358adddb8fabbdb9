"""Chooses the knobs that `sensitivity` steps, and notes each parameter that it leaves out."""

from collections.abc import Sequence

from steelyard.experiments.changes.knob_names import KnobNames
from steelyard.experiments.changes.knobs import Knob, read_knobs
from steelyard.experiments.experiment import Experiment
from steelyard.experiments.planning.plan import SweepPlan
from steelyard.results.analysis.tuning import LeftOut

MOST_ENTRIES = 30  # A dict, a list or a table with more numbers than this is stepped only if [tune] asks.
_NO_NUMBER = "no number"
_NOT_LISTED = "not under [tune]"
_TOO_MANY = f'over {MOST_ENTRIES} numbers, so name some under [tune], with "*" for every row'


def choose_knobs(
    experiment: Experiment, sweep_plans: Sequence[SweepPlan]
) -> tuple[list[Knob], list[LeftOut]]:
    """Return the knobs under [tune], or else every number that the models take."""
    names = KnobNames(sweep_plans)
    knobs = read_knobs(experiment, sweep_plans)
    listed = {slot.name for knob in knobs for slots in knob.slots.values() for slot in slots}
    params = dict.fromkeys(name for sweep_plan in sweep_plans for name in sweep_plan.param_names.params)
    left_out = []
    for param in (name for name in params if name not in listed):
        numbers = [label for label in names.within(param) if names.numbers(label)]
        if experiment.spec.tune:
            left_out += [LeftOut(name=param, reason=_NOT_LISTED)] * bool(numbers)
        elif not numbers or len(numbers) > MOST_ENTRIES:
            left_out.append(LeftOut(name=param, reason=_TOO_MANY if numbers else _NO_NUMBER))
        else:
            knobs += [Knob(label, label, None, names.numbers(label)) for label in numbers]
    return list({knob.label: knob for knob in knobs}.values()), left_out
