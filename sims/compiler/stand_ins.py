"""Spells out in plain Python what some of Python's and NumPy's functions do.

Compiled games call these in place of Numba's versions, which differ on ties, on NaN and on mixed types. They
are checked and translated like a game's own functions. Where one raises, the interpreter plays the trial.
"""

import math
from typing import Any

import numpy as np


def larger(first: Any, second: Any) -> Any:
    return second if second > first else first


def smaller(first: Any, second: Any) -> Any:
    return second if second < first else first


def largest(items: Any) -> Any:
    best = items[0]
    for item in items:
        if item > best:
            best = item
    return best


def smallest(items: Any) -> Any:
    best = items[0]
    for item in items:
        if item < best:
            best = item
    return best


def largest_by_key(pairs: Any) -> Any:
    """Return the first item with the largest key. Each of `pairs` is a key and its item."""
    best = pairs[0]
    for pair in pairs:
        if pair[0] > best[0]:
            best = pair
    return best[1]


def smallest_by_key(pairs: Any) -> Any:
    best = pairs[0]
    for pair in pairs:
        if pair[0] < best[0]:
            best = pair
    return best[1]


def largest_or(items: Any, default: Any) -> Any:
    return max(items) if len(items) else default


def smallest_or(items: Any, default: Any) -> Any:
    return min(items) if len(items) else default


def largest_by_key_or(pairs: Any, default: Any) -> Any:
    return largest_by_key(pairs) if len(pairs) else default


def smallest_by_key_or(pairs: Any, default: Any) -> Any:
    return smallest_by_key(pairs) if len(pairs) else default


def total(items: Any, start: Any = 0) -> Any:
    for item in items:
        start = start + item
    return start


def compensated_total(items: Any) -> Any:
    """Add floats by Neumaier's method, as `sum` does from Python 3.12 on."""
    if not items:
        return 0
    result = lost = 0.0
    for item in items:
        rounded = result + item
        lost += (result - rounded) + item if abs(result) >= abs(item) else (item - rounded) + result
        result = rounded
    return result + lost if math.isfinite(lost) else result


def any_true(items: Any) -> bool:
    for item in items:
        if item:
            return True
    return False


def all_true(items: Any) -> bool:
    for item in items:
        if not item:
            return False
    return True


def is_in(wanted: Any, items: Any) -> bool:
    _refuse_nan(wanted)
    for item in items:
        if item == wanted:
            return True
    return False


def count(items: Any, wanted: Any) -> int:
    _refuse_nan(wanted)
    found = 0
    for item in items:
        if item == wanted:
            found += 1
    return found


def index(items: Any, wanted: Any) -> int:
    _refuse_nan(wanted)
    for place, item in enumerate(items):
        if item == wanted:
            return place
    raise ValueError("an item is not in the list")


def remove(items: Any, wanted: Any) -> None:
    items.pop(index(items, wanted))


def _refuse_nan(value: Any) -> None:
    """Python finds a NaN by its identity, and where it sorts one depends on the algorithm."""
    if value != value:
        raise ValueError("a NaN is sorted or looked for")


def as_list(items: Any) -> Any:
    result = []
    for item in items:
        result.append(item)
    return result


def extend(items: Any, more: Any) -> None:
    for item in as_list(more):
        items.append(item)


def joined(first: Any, second: Any) -> Any:
    result = as_list(first)
    extend(result, second)
    return result


def stable_order(keys: Any, reverse: Any = False) -> Any:
    """Return the places of `keys` in sorted order, by merging. Equal keys keep their order."""
    for key in keys:
        _refuse_nan(key)
    reverse = (False, True)[reverse]  # Python takes only a bool or an int for it, and no NumPy bool.
    size, width = len(keys), 1
    order, merged = np.arange(size), np.empty(size, np.int64)
    while width < size:
        for start in range(0, size, 2 * width):
            middle, stop = min(start + width, size), min(start + 2 * width, size)
            left, right = start, middle
            for place in range(start, stop):
                from_right = left == middle
                if left < middle and right < stop:
                    one, other = keys[order[left]], keys[order[right]]
                    from_right = one < other if reverse else other < one
                if from_right:
                    merged[place] = order[right]
                    right += 1
                else:
                    merged[place] = order[left]
                    left += 1
        order, merged = merged, order
        width *= 2
    return order


def sort_by_keys(items: Any, keys: Any, reverse: Any) -> None:
    before, order = items.copy(), stable_order(keys, reverse)
    items.clear()
    for place in order:
        items.append(before[place])


def sort(items: Any, reverse: Any = False) -> None:
    sort_by_keys(items, items, reverse)


def sorted_list(items: Any, reverse: Any = False) -> Any:
    result = as_list(items)
    sort(result, reverse)
    return result


def sorted_by_key(pairs: Any, reverse: Any) -> Any:
    return [pairs[place][1] for place in stable_order([pair[0] for pair in pairs], reverse)]


def stable_argsort(array: Any, kind: str) -> Any:
    if kind != "stable" and kind != "mergesort":
        raise ValueError('an array is sorted with a `kind` other than "stable"')
    return stable_order(array)


def quotient_and_remainder(number: Any, divisor: Any) -> Any:
    return number // divisor, number % divisor


def log_to_base(number: Any, base: Any) -> float:
    return math.log(number) / math.log(base)


def as_array(items: Any, dtype: Any) -> Any:
    array = np.empty(len(items), dtype)
    for place, item in enumerate(items):
        array[place] = item
    return array


def as_float_array(items: Any) -> Any:
    return as_array(items, np.float64)


def as_int_array(items: Any) -> Any:
    return as_array(_refuse_empty(items), np.int64)


def as_bool_array(items: Any) -> Any:
    return as_array(_refuse_empty(items), np.bool_)


def _refuse_empty(items: Any) -> Any:
    if len(items) == 0:
        raise ValueError("an array is made of an empty list, and so holds floats. Give it a dtype")
    return items


def take(array: Any, places: Any) -> Any:
    taken = np.empty(len(places), array.dtype)
    for i, place in enumerate(places):
        taken[i] = array[place]
    return taken


def take_where(array: Any, mask: Any) -> Any:
    return take(array, _true_places(array, mask))


def store_where(array: Any, mask: Any, value: Any) -> None:
    np.empty(1, array.dtype).fill(value)  # A value that does not fit is an error even if no place takes it.
    for place in _true_places(array, mask):
        array[place] = value


def _true_places(array: Any, mask: Any) -> Any:
    if len(mask) != len(array):
        raise IndexError("a mask has another length than its array")
    return np.flatnonzero(mask)
