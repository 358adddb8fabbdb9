"""Generates small games from a seed, and plays each both compiled and in Python.

A game is a few statements drawn from the forms below. In a form, `<int>` and its like stand for a random form
of that kind. Some forms are not on the list of operations, or raise, on purpose.
"""

# ruff: noqa: E501

import importlib.util
import math
import random
import re
import sys
import warnings
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from steelyard.sims import Rng
from steelyard.sims.backends.base import CellInputs, private_clock
from steelyard.sims.choose_backend import read_model
from steelyard.sims.compiler.backend import CompiledBackend
from steelyard.sims.compiler.support import NotCompilable
from steelyard.sims.compiler.translation import translate
from steelyard.sims.compiler.value_types import only, parameter_type

TRIALS = 100
GAMES_A_COMPILATION = 50

HEADER = """\
import enum
import math
from typing import NamedTuple
import numpy as np
from steelyard.sims import Dice

INTS = (0, 1, -1, 2, 7, 63, 64, 67, -64, 127, 128, 255, 256, -129, 1000, 2**31 - 1, 2**31, 2**32, 2**53 - 1,
        2**53 + 1, -(2**53) - 1, 3037000500, 2**62, 2**63 - 1, -(2**63) + 1, -(2**63))
FLOATS = (0.0, -0.0, 0.5, 1.5, -2.5, 2.675, 0.1, 1e-9, 5e-324, 709.9, 2.0**53, 1e16, 2.0**63, -(2.0**63), 1e308,
          math.inf, -math.inf, math.nan)
TABLE = np.array([3, 1, 4, 1, 5])
DAMAGE, NAME = Dice("2d6+1"), "abc"

class Side(enum.Enum):
    LEFT = 1
    RIGHT = 2

class P(NamedTuple):
    case: int = 0
    costs: tuple[int, ...] = (3, 0, -2, 3)
    odds: tuple[float, ...] = (0.1, 0.7, 0.2)
    empty: tuple[int, ...] = ()
    mode: str = "hard"

class Unit(NamedTuple):
    hp: int
    speed: float = 0.5

class Out(NamedTuple):
    whole: int
    real: float

def any_int(rng):
    return INTS[rng.below(len(INTS))] if rng.chance(0.25) else rng.between(-4, 5)

def any_float(rng):
    if rng.chance(0.2):
        return FLOATS[rng.below(len(FLOATS))]
    return rng.between(-3000, 9000) / 1000 if rng.chance(0.5) else rng.normal(1.0, 3.0)

def clamp(value, low=0, high=5):
    return max(low, min(value, high))

def digest(items):
    result = 0.0
    for item in items:
        result = result * 1.5 + float(item)
    return result

def random_floats(rng, size):
    array = np.zeros(size)
    for place in range(size):
        array[place] = rng.normal(0.0, 100.0)
    return array
"""

# A game makes those of these variables that it uses.
VARIABLES = {
    "mixed": "a if rng.chance(0.5) else x",
    "maybe": "b if rng.chance(0.7) else None",
    "ints": "[a, b, 3, b]",
    "reals": "[x, y, 0.5]",
    "both": "[a, x, 2]",
    "units": "[Unit(rng.below(3), rng.below(4) / 2) for _ in range(rng.below(24))]",
    "wide": "np.array([a, b, 3, b])",
    "ties": "np.array([rng.below(4) for _ in range(20)])",
    "floats": "np.array([x, y, 0.5, y])",
    "many": "random_floats(rng, rng.below(200))",
    "grid": "np.arange(12).reshape(3, 4)",
    "bytes_": "np.full(3, a % 256, np.uint8)",
    "tiny": "np.full(3, b % 256 - 128, dtype=np.int8)",
    "half": "np.full(3, a % 2**32 - 2**31, np.int32)",
    "flags": "np.array([a > 0, b > 0, x > y, True])",
}

FORMS = {
    "int": """
        a ; b ; a ; b ; 3 ; -2 ; wide[1] ; bytes_[0] ; tiny[0] ; half[0] ; p.costs[b] ; maybe ; ints[a] ; TABLE[b]
        (<int> <arithmetic> <int>) ; (<int> <arithmetic> <whole>) ; (<whole> <bitwise> <whole>) ; (<int> ** <int>)
        (-<int>) ; (~<int>) ; abs(<int>) ; int(<number>) ; round(<float>) ; round(<int>, <digits>)
        math.floor(<float>) ; math.ceil(<float>) ; math.trunc(<float>) ; math.floor(<int>) ; divmod(<int>, <int>)[1]
        min(<int>, <int>) ; max(<int>, <int>, <int>) ; clamp(<int>, high=<int>) ; (<int> if <condition> else <int>)
        ((<int> * 6364136223846793005 + <int>) & 0xFFFFFFFF) ; ((<int> << 40 ^ <int> * <int>) % 2**32)
        len(<items>) ; sum(<ints>) ; min(<ints>) ; max(<ints>) ; <ints>[<int>] ; ints.index(<int>) ; ints.count(<number>)
        sum(v > <number> for v in <items>) ; sum(<bool> for _ in range(3)) ; ints.pop(<int>) ; (1, 5, 9)[<int>]
        <wholes>.sum() ; <wholes>.max() ; np.min(<wholes>) ; <array>.argmax() ; np.argmin(<array>) ; grid[<int>, <int>]
        np.count_nonzero(<array>) ; np.int32(<number>) ; np.int64(<number>) ; np.uint8(<int>) ; (<int> or <int>)
        rng.between(<int>, <int>) ; rng.below(<int>) ; rng.dice(<small>, <int>) ; rng.weighted(<items>)
        rng.stream(<int>).below(9) ; max(units, key=lambda u: u.speed).hp ; len(range(<int>, <int>, <int>))
        min(range(4), key=lambda i: floats[i]) ; ((t := <int>) + t) ; grid[<slice>, <slice>].sum()
        ord(NAME[<int>]) ; (DAMAGE.roll(rng) + DAMAGE.sides) ; clamp(*(<int>, <int>, 3)[::-1]) ; grid.shape[<int>]
    """,
    "float": """
        x ; y ; x ; 0.1 ; 2.0 ; floats[0] ; p.odds[a] ; reals[b]
        (<float> <arithmetic> <number>) ; (<number> <arithmetic> <float>) ; (<number> / <number>) ; (<int> / <int>)
        (<float> ** <number>) ; (<int> ** <float>) ; (<float> ** 2) ; (<float> ** 0.5) ; (2.0 ** <float>) ; (2 ** -b)
        (-<float>) ; abs(<float>) ; float(<number>) ; round(<float>, <digits>) ; round(<float>, 2)
        math.<function>(<number>) ; math.<function>(<float>) ; math.log(<number>, <number>) ; math.pow(<number>, <number>)
        min(<float>, <float>) ; max(<float>, <float>) ; sum(reals) ; sum(p.odds) ; max(reals) ; min(floats) ; sum(many)
        many.sum() ; many.mean() ; np.sum(many[<slice>]) ; floats.max() ; np.min(floats) ; floats.sum()
        np.floor(<float>) ; np.sqrt(<float>) ; np.rint(<float>) ; np.ceil(<float>) ; divmod(<float>, <number>)[0]
        rng.normal(<number>, <number>) ; digest(<items>) ; digest(<items>) ; digest(<array>) ; Unit(<int>, speed=<float>).speed
    """,
    "bool": """
        (a > b) ; True ; flags[0] ; (x < y)
        (<number> <comparison> <number>) ; (<int> <comparison> <float>) ; (<whole> <comparison> <whole>)
        (<number> < <number> <= <number>) ; (not <condition>) ; (<bool> and <bool>) ; (<bool> & <bool>) ; (<bool> ^ <bool>)
        (<number> in <items>) ; (<int> not in (1, 2, 3)) ; (maybe is None) ; (maybe == None) ; bool(<number>) ; (~flags[1])
        ((<int>, <float>) <comparison> (<int>, <float>)) ; any(v > <number> for v in <items>) ; all(<items>)
        any(rng.chance(0.3) for _ in range(4)) ; math.isnan(<number>) ; math.isfinite(<number>) ; <array>.any()
        np.all(<array>) ; (p.mode == "hard") ; (p.mode in ("easy", "fair")) ; rng.chance(<number>)
        ((Side.LEFT if <condition> else Side.RIGHT) is Side.LEFT) ; ((Side.LEFT if <condition> else Side.RIGHT) != Side.LEFT)
    """,
    "number": """
        a ; x ; mixed ; mixed ; both[b]
        <int> ; <int> ; <float> ; <float> ; <bool> ; (<number> <arithmetic> <number>) ; (mixed <arithmetic> <int>)
        min(<number>, <number>) ; max(0, <float>) ; clamp(<number>) ; (<int> if <condition> else <float>) ; abs(mixed)
        sum(both) ; max(both) ; (mixed ** <small>) ; round(<number>, <digits>) ; (<number> or <number>) ; (-mixed)
        <unlisted>
    """,
    "unlisted": """
        np.float32(x) ; np.uint64(3) ; len(p.costs + p.costs) ; len(p.costs * 2) ; (flags[0] + flags[3]) ; (~(a > b))
        list({a, b, 100})[0] ; {1: a}[1] ; (a is b) ; np.exp(x) ; len(str(x)) ; math.hypot(x, y) ; (1 << 63) ; hash(x)
    """,
    "whole": "a ; True\n<int> ; <int> ; <bool>",
    "condition": "a ; x ; maybe ; p.empty ; p.costs ; ints\n<bool> ; <bool> ; <number> ; <ints> ; (<condition> or <condition>)",
    "ints": """
        ints ; p.costs ; wide ; p.empty ; (a, b, 2)
        ints[<slice>] ; p.costs[<slice>] ; sorted(<ints>) ; [v <arithmetic> <int> for v in <ints> if v != <int>]
        (ints + [<int>]) ; ([<int>] * <small>) ; list(range(<small>, <small>, <small>)) ; list(reversed(range(<small>, 7, <small>)))
        [u.hp for u in sorted(units, key=lambda u: u.speed, reverse=<bool>)] ; [i * v for i, v in enumerate(<ints>, <small>)]
        [u.hp for u in sorted(units)] ; sorted(range(4), key=lambda i: (-wide[i], i % 2)) ; list(reversed(p.costs))
        [v - w for v, w in zip(<ints>, <ints>)] ; [v * w for v in ints for w in range(<small>)] ; <wholes>
    """,
    "items": "reals ; both ; p.odds ; floats\n<ints> ; <ints> ; sorted(reals, reverse=True) ; sorted(both) ; list(<array>)",
    "wholes": """
        wide ; ties ; half ; tiny
        wide[<slice>] ; np.argsort(ties) ; ties.argsort(kind="stable") ; np.argsort(floats) ; np.sort(wide) ; wide.cumsum()
        (wide + <int>) ; (wide * wide) ; (<int> - wide) ; (wide & <int>) ; (-wide) ; np.abs(wide) ; np.maximum(wide, <int>)
        np.flatnonzero(<array>) ; wide[flags] ; ties[wide] ; np.where(flags, wide, <int>) ; np.arange(<small>, <small>)
        grid[<int>] ; grid[:, <int>] ; flags.astype(np.int64) ; np.array(ints, dtype=np.int16) ; np.full(<small>, <int>)
    """,
    "array": """
        floats ; flags ; bytes_
        <wholes> ; <wholes> ; (floats * <number> + wide) ; (wide / <number>) ; (<array> <comparison> <number>) ; (~flags)
        (flags & (wide > <int>)) ; np.minimum(floats, <number>) ; np.sort(floats) ; np.cumsum(many) ; np.floor(floats)
        np.sqrt(floats) ; np.where(floats > 1, floats, <number>) ; wide.astype(float) ; np.array(both, np.float64)
        np.zeros(<small>) ; np.ones_like(wide) ; floats[<slice>].copy() ; np.full(2, <number>, np.int8)
    """,
    "statement": """
        a += 1
        a = <int> ; x = <float> ; b <arithmetic>= <int> ; y <arithmetic>= <number> ; a <bitwise>= <int> ; a, b = b, <int>
        mixed <arithmetic>= <number> ; mixed = <number> ; if <condition>: <simple> ; if <condition>: <simple>|else: <simple>
        for v in <items>: mixed += v ; for _ in range(<small>): <simple> ; assert <condition> ; <simple> ; <simple> ; <simple>
        if <condition>: late = <number>|y = late ; for k in range(<small>): pass|b = k ; if maybe is not None: a = maybe
        for v in <ints>:| if v > <int>: break| if <condition>: continue| b += 1|else: b = -1
        for v in ints:| if v == <int>: ints.remove(v) ; k = 0|while k < 4 and <condition>:| k += 1| <simple>
        alias = wide|alias += <int> ; view = wide[1:]|view[0] = <number> ; other = ints|other += [<int>]
        if <condition>: return Out(int(<int>), 0.5) ; a, b, _ = <ints> ; if <condition>: raise ValueError(f"{a}")
    """,
    "simple": """
        a -= 1
        ints.append(<int>) ; ints[<int>] = <number> ; ints.insert(<int>, <int>) ; ints.sort(reverse=<bool>) ; ints.reverse()
        ints.extend(<ints>) ; del ints[<int>] ; reals[<small>] += <number> ; both.sort() ; rng.shuffle(ints) ; rng.shuffle(wide)
        units.sort(key=lambda u: -u.hp) ; units.append(Unit(<number>)) ; wide[<int>] = <number> ; wide[<slice>] = <number>
        wide[1:] = wide[:-1] ; wide[1:] += wide[:-1] ; floats *= <number> ; floats[<slice>] = wide[<slice>] ; wide.sort()
        bytes_[0] -= <int> ; bytes_[1] = <number> ; tiny[0] <arithmetic>= <int> ; half.fill(<number>) ; flags[1] = <number>
        wide[wide < <int>] = <number> ; floats[0], floats[1] = floats[1], <number> ; grid[<int>, <slice>] = <int>
        grid += wide ; grid[:, <int>] *= <int> ; grid[<int>] = wide ; wide[<int>] <arithmetic>= <number>
        mixed <arithmetic>= <number> ; x = <number> ; b = <int>
    """,
    "slice": ":\n<int>: ; :<int> ; <int>:<int> ; ::-1 ; <int>:<int>:<int> ; ::<small>",
    "small": "2 ; (a % 5) ; (b % 7 - 2) ; (a % 3 - 1)",
    "digits": "1 ; 2 ; 0 ; (b % 18) ; b",
    "arithmetic": "+ ; - ; * ; // ; %",
    "bitwise": "<< ; >> ; & ; ^ ; <or>",
    "comparison": "< ; <= ; > ; >= ; == ; !=",
    "function": "sqrt ; fabs ; exp ; log ; log2 ; log10 ; sin ; cos ; tan ; atan ; tanh",
}
# At the end of a game, these put its containers into its result.
DIGESTS = {name: f"digest({name})" for name in VARIABLES} | {
    "mixed": "float(mixed)",
    "maybe": "0.0",
    "units": "digest([u.hp + u.speed for u in units])",
    "grid": "digest(grid.flatten())",
}


def expand(form, chance, depth):
    """Fill the holes of a form. The first line of a kind holds its simplest forms, which end the nesting."""

    def fill(hole):
        lines = FORMS[hole[1]].strip().splitlines()
        is_last = depth <= 0 or (
            hole[1] in ("int", "float", "number") and chance.random() < 0.3 and depth < 2
        )
        forms = [
            each.strip()
            for line in (lines[:1] if is_last else lines[1:] or lines)
            for each in line.split(" ; ")
        ]
        return expand(chance.choice(forms), chance, depth - 1)

    return re.sub(f"<({'|'.join(FORMS)})>", fill, form)


def game_source(seed):
    """Return the lines of one game. Two in three use no list and no array, which are slow to compile."""
    chance = random.Random(seed)
    source = _any_game(seed, chance)
    while seed % 3 and re.search(
        rf"\[|np\.|digest|p\.(?!case)|\b({'|'.join(list(VARIABLES)[2:])})\b", source
    ):
        source = _any_game(seed, chance)
    return source


def _any_game(seed, chance):
    statements = [expand("<statement>", chance, 2) for _ in range(chance.choice((0, 0, 0, 1, 1, 2)))]
    if statements:
        changed = [DIGESTS[name] for name in VARIABLES if re.search(rf"\b{name}\b", " ".join(statements))]
        whole, real = "int(a) ^ int(b)", " + ".join([*changed[:3], "float(x + y)"])
    elif chance.random() < 0.5:
        whole, real = f"int({expand(chance.choice(('<int>', '<int>', '<bool>')), chance, 2)})", "0.0"
    else:
        whole, real = (
            "0",
            f"float({expand(chance.choice(('<float>', '<number>', 'digest(<array>)')), chance, 2)})",
        )
    body = "|".join([*statements, f"return Out({whole}, {real})"])
    made = [f"{name} = {code}" for name, code in VARIABLES.items() if re.search(rf"\b{name}\b", body)]
    lines = [line.replace("<or>", "|") for line in (*made, *body.split("|"))]
    return f"    if p.case == {seed}:\n" + "".join(f"        {line}\n" for line in lines)


@dataclass
class Findings:
    """`counts` has the games that were compiled or refused, and the trials that agreed or were handed over."""

    counts: Counter = field(default_factory=Counter)
    differences: list = field(default_factory=list)
    refusals: list = field(default_factory=list)


def compare_games(seeds, folder):
    """Play the games with these seeds both ways. `folder` takes their files."""
    findings, listed = Findings(), []
    for seed in seeds:
        model = _load([seed], folder)
        try:
            translate(model.function, [parameter_type(model.param_tree), only(Rng)])
            listed.append(seed)
        except NotCompilable as error:
            findings.counts["refused by the list"] += 1
            findings.refusals.append(str(error))
    for first in range(0, len(listed), GAMES_A_COMPILATION):
        _compare_together(listed[first : first + GAMES_A_COMPILATION], folder, findings)
    return findings


def _load(seeds, folder):
    """Return a model that plays one of these games, by its parameter `case`."""
    if "games_common" not in sys.modules:
        _import("games_common", HEADER, folder)
    source = "from games_common import *\ndef play(p: P, rng) -> Out:\n"
    source += "    a, b, x, y = any_int(rng), any_int(rng), any_float(rng), any_float(rng)\n"
    source += "".join(map(game_source, seeds)) + "    return Out(0, 0.0)\n"
    module = _import(f"games_{seeds[0]}_{seeds[-1]}_{len(seeds)}", source, folder)
    with warnings.catch_warnings(action="ignore"):
        return read_model(module.play)


def _import(name, source, folder):
    (path := folder / f"{name}.py").write_text(source)
    spec = importlib.util.spec_from_file_location(name, path)
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    with warnings.catch_warnings(action="ignore"):
        spec.loader.exec_module(module)
    return module


def _compare_together(seeds, folder, findings):
    model = _load(seeds, folder)
    names, defaults = zip(*((param.name, param.default) for param in model.info.params))
    cells = {seed: CellInputs(names, [seed, *defaults[1:]], seed, model.info.metrics) for seed in seeds}
    try:
        backend = CompiledBackend(model, HEADER + "".join(map(game_source, seeds)), cells[seeds[0]])
    except NotCompilable as error:
        if len(seeds) == 1:
            findings.counts["refused by Numba"] += 1
            findings.refusals.append(f"Numba: {error}\n{game_source(seeds[0])}")
        else:
            for seed in seeds:
                _compare_together([seed], folder, findings)
        return
    for seed, inputs in cells.items():
        findings.counts["compiled"] += 1
        if difference := _first_difference(model, backend, inputs, findings.counts):
            findings.counts["differed"] += 1
            findings.differences.append(f"{game_source(seed)}{difference}")


def _first_difference(model, backend, inputs, counts):
    params = model.build(inputs.names, inputs.values)
    for trial in range(TRIALS):
        words = backend.play_until_raised(inputs, trial, 1, private_clock())
        if not words.size:  # The interpreter would play this trial.
            counts["trials handed over"] += 1
            continue
        compiled = (int(words[0, 0]), float(words[1].view(np.float64)[0]))
        try:
            with warnings.catch_warnings(action="ignore"):
                python = tuple(model.function(params, Rng(inputs.seed, trial)))
        except Exception as error:
            python = (repr(error), 0.0)
        if compiled != python and not (
            compiled[0] == python[0] and math.isnan(compiled[1]) and math.isnan(python[1])
        ):
            rng, module = Rng(inputs.seed, trial), sys.modules[model.function.__module__]
            values = [
                draw(rng) for draw in (module.any_int, module.any_int, module.any_float, module.any_float)
            ]
            return f"With a, b, x, y = {values} it gives {compiled} compiled, and {python} in Python."
        counts["trials agreed"] += 1
    return ""
