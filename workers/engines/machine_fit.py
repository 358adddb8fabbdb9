"""Says why a machine lacks the Python or the packages that a model was planned with."""

import socket
from collections.abc import Callable

from steelyard.core.errors import InputError
from steelyard.experiments.sources.dependencies import PACKAGE, Dependencies, Dependency
from steelyard.experiments.sources.environments import interpreter_for
from steelyard.experiments.sources.imports import package_home
from steelyard.experiments.sources.interpreter import Interpreter, NoSuchPython, same_language
from steelyard.experiments.sources.source import Source
from steelyard.results.format.manifest import ModelRecord
from steelyard.workers.protocol import OFFER_REQUIREMENTS


def differences_here(
    model: ModelRecord, snapshot: Callable[[], Source], *, at_home: bool
) -> list[Dependency]:
    """Return what the model reads beyond its snapshot that is now otherwise than when it was planned.

    If its Python or its packages do not fit, raise InputError, which names this machine. The `snapshot` is
    fetched only if the model has a Python of its own, and its requirements are then installed.
    """
    recorded = Dependencies.recorded(model)
    here = "this machine" if at_home else f"node {socket.gethostname()}"
    python = _own_python(model, snapshot(), here) if model.has_own_python else None
    for package in recorded.packages:
        if package_home(package, python) is None:
            raise InputError(
                f"{model.name} imports the package {package}, which {here} lacks. "
                f"Install it there. {OFFER_REQUIREMENTS}"
            )
    now = recorded.now(python, at_home=at_home)
    different = recorded.differences(now)
    for each in () if at_home else (each for each in different if each.tag == PACKAGE):
        has, had = (state.digests[each] or "none" for state in (now, recorded))
        raise InputError(
            f"{model.name} imports {each.shown}, which differs on {here}: it has version {has}, and the run "
            f"began with version {had}. Install the same there. {OFFER_REQUIREMENTS}"
        )
    return different


def _own_python(model: ModelRecord, snapshot: Source, here: str) -> Interpreter:
    wanted = Dependencies.recorded(model).python
    try:
        python = interpreter_for(model, snapshot)
    except NoSuchPython:
        offer = "" if model.requirements else f" {OFFER_REQUIREMENTS}"
        raise InputError(
            f'{model.name} plays in "{model.python}", which {here} lacks. '
            f"Install {wanted} there, under that name.{offer}"
        ) from None
    except InputError as error:
        raise InputError(f"On {here}, {error}") from None
    if not same_language(python.label, wanted):
        raise InputError(
            f"{model.name} was planned in {wanted}, but {here} would play it in {python.label}. "
            "Install the same minor version there."
        )
    return python
