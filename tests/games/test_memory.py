from functools import cache

from support.references import Case, check_references


def mean_moves(pairs, recall):
    """The exact mean, over the pairs with neither card remembered and those with one."""

    @cache
    def left(fresh, halves):
        unknown = 2 * fresh + halves
        if unknown == 0:
            return 0
        total, stay = 1, 0
        if halves:
            total += halves / unknown * left(fresh, halves - 1)
        if fresh:
            first = 2 * fresh / unknown / (unknown - 1)  # times the cards that the second may be
            total += first * left(fresh - 1, halves)
            for kept_first in (0, 1):
                for kept_second in (0, 1):
                    chance = (recall if kept_first else 1 - recall) * (recall if kept_second else 1 - recall)
                    kept = kept_first + kept_second
                    if not kept:
                        stay += chance * first * (unknown - 2)
                        continue
                    if fresh > 1:
                        total += chance * first * (2 * fresh - 2) * left(fresh - kept, halves + kept)
                    if halves:
                        after = left(fresh - kept_first, halves + kept_first - kept_second)
                        total += chance * first * halves * (kept_second + after)
        return total / (1 - stay)

    return left(pairs, 0)


def test_the_recursion_gives_the_published_means():
    assert (round(mean_moves(6, 1), 6), round(mean_moves(8, 1), 6)) == (9.162482, 12.392985)


def test_references(tmp_path):
    cases = [
        Case({"pairs": 6}, 200_000, moves="9.162482"),
        Case({}, 200_000, moves="12.392985", win=1),
        Case({"recall": 0.5}, 100_000, moves=mean_moves(8, 0.5)),
        Case({"recall": 0}, 50_000, moves=8**2, lucky_pairs=8),
        Case({"pairs": 2, "max_moves": 2}, 50_000, win=1 / 3),
    ]
    check_references(tmp_path, "memory", cases)
