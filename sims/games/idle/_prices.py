"""The price curve that idle games share."""

import numpy as np

RICHEST = 1e100  # the limit on goals, prices and rates, so that a product of them is still a finite float


def price_after(first_price: float, growth: float, bought: int) -> float:
    """Rounded down, with a margin: 100 * 1.15 evaluates to 114.99999999999999 and must give 115."""
    return float(np.floor(first_price * growth**bought + 1e-9))
