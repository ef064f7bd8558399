"""Rows that stand out from their neighbours, where a narrow peak would be."""

import numpy as np
from numpy.typing import NDArray

from symfit_ml.likelihood.record import Likelihood
from symfit_ml.likelihood.sample import Array, Sample

Rows = NDArray[np.intp]

EACH_WIDTH = 3
SURROUNDINGS = 6
"""A stretch of rows is compared with one this many times as long."""


def pick_rows(
    likelihood: Likelihood, sample: Sample, shape: tuple[int, int], rng: np.random.Generator
) -> Rows:
    """Random rows. In a quarter of the columns of the result, most lie in one prominent stretch."""
    if sample.weights is None:
        rows = rng.integers(sample.rows, size=shape)
    else:
        below = sample.weights.cumsum()
        rows = np.searchsorted(below, rng.random(shape) * below[-1])
    if "prominent" not in sample.statistics:
        sample.statistics["prominent"] = _prominent(likelihood, sample)
    order, stretches = sample.statistics["prominent"]
    if not len(stretches):
        return rows
    middle, width = stretches[rng.integers(len(stretches), size=shape[1])].T
    near = order[middle + np.rint(width * rng.uniform(-1, 1, shape)).astype(np.intp)]
    return np.where((rng.random(shape[1]) < 0.25) & (rng.random(shape) < 0.8), near, rows)


def _prominent(likelihood: Likelihood, sample: Sample) -> tuple[Rows, Rows]:
    """The rows in order, and (middle, half width) of the stretches that crowd, or whose datum is high or low."""
    data = sample.columns[likelihood.data[0].name]
    along = sample.columns[likelihood.covariates[0].name] if likelihood.covariates else data
    if sample.rows > 1 << 18:
        return np.zeros(0, np.intp), np.zeros((0, 2), np.intp)
    order = np.argsort(along)
    counts = np.ones(sample.rows) if sample.weights is None else sample.weights[order]
    totals = np.append(0, (data[order] - data.mean() if likelihood.covariates else counts).cumsum())
    places = np.arange(sample.rows) if likelihood.covariates else along[order]
    middles = np.arange(sample.rows)

    def level(width: int) -> Array:
        first, last = np.maximum(middles - width, 0), np.minimum(middles + width, sample.rows - 1)
        return np.asarray(
            (totals[last + 1] + totals[last] - totals[first + 1] - totals[first])
            / (places[last] - places[first])
        )

    stretches, width = [], 1
    while 4 * width < sample.rows:
        inner, outer = level(width), level(SURROUNDINGS * width)
        excess = np.abs(inner - outer) if likelihood.covariates else inner / outer
        excess[~np.isfinite(excess)] = 0
        excess[:width] = excess[-width:] = -1
        for _ in range(EACH_WIDTH):
            if excess[middle := int(np.argmax(excess))] > 0:
                stretches.append((middle, width))
                excess[max(middle - 2 * width, 0) : middle + 2 * width] = -1
        width *= 3
    return order, np.array(stretches, np.intp).reshape(-1, 2)
