"""Chooses the knobs that `sensitivity` steps, and notes each parameter that it leaves out."""

from collections.abc import Container

from steelyard.experiments.changes.knob_names import KnobNames
from steelyard.experiments.changes.knobs import Knob, read_knobs
from steelyard.experiments.experiment import Experiment
from steelyard.experiments.planning.plan import Plan
from steelyard.results.analysis.tuning import LeftOut
from steelyard.verbs.search.derived_effects import scores_picks

MOST_ENTRIES = 30  # A dict, a list or a table with more numbers than this is stepped only if [tune] asks.
_NO_NUMBER = "no number"
_NOT_LISTED = "not under [tune]"
_TOO_MANY = f'over {MOST_ENTRIES} numbers, so name some under [tune], with "*" for every row'


def choose_knobs(experiment: Experiment, plan: Plan) -> tuple[list[Knob], list[LeftOut]]:
    """Return the knobs under [tune], or else every number that the models take."""
    sweep_plans = plan.sweep_plans
    names = KnobNames(sweep_plans)
    scored = {sweep_plan.sweep.name for sweep_plan in sweep_plans if scores_picks(plan, sweep_plan)}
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
            knobs += [knob for label in numbers for knob in _knobs_for(label, names, scored)]
    return list({knob.label: knob for knob in knobs}.values()), left_out


def _knobs_for(label: str, names: KnobNames, scored: Container[str]) -> list[Knob]:
    """Return the knob of this name. Where picks are scored, each pick's own value in a table is one."""
    slots = names.numbers(label)
    sources = {place: own[0].source for place, own in slots.items() if place[0] in scored and own[0].source}
    rest = {place: own for place, own in slots.items() if place not in sources}
    of_picks = [Knob(name, name, None, names.numbers(name)) for name in dict.fromkeys(sources.values())]
    return [Knob(label, label, None, rest)] * bool(rest) + of_picks
