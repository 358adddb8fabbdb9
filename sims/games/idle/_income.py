"""The income curves that idle games share."""

MOST_STEPS = 60  # a longer game's curves stop here


def income_curve(totals: list[float], step_seconds: int) -> list[float]:
    """Earnings a second in each step, from the total earned at the start and at the end of each step."""
    return [(totals[step] - totals[step - 1]) / step_seconds for step in range(1, len(totals))]
