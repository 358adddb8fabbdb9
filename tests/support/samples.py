"""The product's interval of a mean, for many simulated samples at once."""

import numpy as np

from steelyard.results.stats.means import central_powers, lean_of, mean_interval


def lean_of_each(samples):
    return lean_of(samples.shape[1], np.array([central_powers(sample) for sample in samples]).T)


def interval_of_each(samples, alpha=0.05):
    n = np.full(len(samples), samples.shape[1])
    return mean_interval(samples.mean(1), samples.std(1, ddof=1), n, lean_of_each(samples), alpha)
