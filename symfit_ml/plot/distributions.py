"""The histogram of one column, against the contents that the fit expects."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
import sympy as sp

from symfit_ml.errors import DataError
from symfit_ml.fitting.binning import MOST_BINS
from symfit_ml.fitting.binning import checked_edges as checked_edges
from symfit_ml.likelihood.record import Likelihood, Variable
from symfit_ml.likelihood.sample import Array
from symfit_ml.notation.rounding import rounded
from symfit_ml.numeric.averages import independent_parts
from symfit_ml.numeric.bin_mesh import finite_edges, reachable
from symfit_ml.numeric.binned import Binned
from symfit_ml.numeric.formulas import evaluate
from symfit_ml.numeric.sampling import sampler
from symfit_ml.plot.bins import Bins, chosen_bins
from symfit_ml.plot.scene import Prediction, Scene, distribution_of, propagated
from symfit_ml.plot.style import padded, typeset

if TYPE_CHECKING:
    from symfit_ml.fitting.fit import Fit

_FINE = 500
_SIMULATED = 400_000
_RUG = 60


def histogram_scene(fit: Fit, variable: Variable, bins: Any = None) -> Scene:
    """The counts, scaled to one width of bin, and the density on the same scale."""
    objective: Any = fit.objective
    support, column = _support(fit, variable), fit.sample.columns[variable.name]
    if fit.histogram is None:
        chosen = _bins(fit, variable, support, bins)
        true_edges = reachable(chosen.edges, -np.inf, np.inf, variable.integer, True)
        counts = np.histogram(column, chosen.edges, weights=fit.sample.weights)[0].astype(float)
        kept = np.flatnonzero(np.diff(true_edges) > 0)
        if not len(kept):
            raise DataError(f"The bins hold no whole number, and so no value of {variable.name}. Widen them.")
    elif bins is not None:
        raise DataError("This fit is of a histogram, and is drawn in its own bins. Leave bins= out.")
    else:
        counts, given = fit.histogram
        ratios = given[1:] / given[:-1] if 0 < given[0] < given[-1] / 30 < np.inf else np.zeros(1)
        chosen = Bins(given, not variable.integer and np.ptp(ratios) < 1e-3 * ratios[0])
        limits = (-np.inf, np.inf) if fit.likelihood.edge_parameters else support
        true_edges, kept = reachable(given, *limits, variable.integer, fit.histogram.closed), objective.bins
    counts, true_edges = counts[kept], true_edges[np.append(kept, kept[-1] + 1)]
    edges = finite_edges(true_edges)
    coordinate = np.log if chosen.logarithmic else np.asarray
    widths = np.diff(coordinate(edges))
    unit = float(np.sort(widths)[(len(widths) - 1) // 2])
    centres = np.sqrt(edges[1:] * edges[:-1]) if chosen.logarithmic else (edges[1:] + edges[:-1]) / 2
    per = "bin" if chosen.logarithmic else f"bin of {typeset(rounded(float(f'{unit:.3g}')))}"
    plain = variable.integer and np.all(widths == 1)
    outside = round(float(fit.sample.size) - counts.sum())
    scene = Scene(
        centres,
        counts * unit / widths,
        np.sqrt(counts) * unit / widths,
        (typeset(variable.symbol), "entries" if plain else f"entries per {per}"),
        np.repeat(edges, 2)[1:-1],
        edges=edges,
        rug=column if fit.sample.weights is None and len(column) <= _RUG and not variable.integer else None,
        logarithmic=chosen.logarithmic,
        whole=(variable.integer, True),
        remarks=(f"{outside:,} off the scale",) if outside else (),
    )

    likelihood = distribution_of(fit)
    if likelihood is None:
        return replace(scene, remarks=(*scene.remarks, "no curve: the model leaves terms out"))
    term, group = next(
        part for part in independent_parts(likelihood.term, likelihood.data) if variable in part[1]
    )
    simulated = len(group) > 1 or bool(likelihood.covariates)
    functions = _functions(fit, variable)
    if functions is None or (simulated and len(fit.sample.functions) < len(functions)):
        return replace(scene, remarks=(*scene.remarks, "no curve: the density is known only at the rows"))
    if simulated:
        contents = partial(_simulated, fit, likelihood, variable)
        scene = replace(scene, remarks=(*scene.remarks, "projected by simulation"))
    else:
        contents = partial(_integrated, fit, replace(likelihood, term=term, data=group), functions)
    if len(fit.sample.functions) < len(functions):
        scene = replace(scene, remarks=(*scene.remarks, "interpolated"))
    expected = (
        contents(true_edges) if fit.histogram is None else lambda point: objective.expected(point)[kept]
    )
    statistic = "poisson" if fit.histogram is None else objective.statistic
    scene = replace(scene, pulls=lambda point: count_pulls(counts, expected(point), statistic))

    if variable.integer or simulated or not np.isfinite(true_edges).all():
        scene = replace(scene, model=lambda point: np.repeat(expected(point) * unit / widths, 2))
    else:
        fine = _fine_edges(fit, edges, support, column, chosen.logarithmic)
        if len(fit.sample.functions) < len(functions):
            fine = fine[(fine >= column.min()) & (fine <= column.max())]
        shares, scale = contents(fine), unit / np.diff(coordinate(fine))
        scene = replace(scene, grid=(fine[1:] + fine[:-1]) / 2, model=lambda point: shares(point) * scale)
    return scene if simulated or scene.model is None else replace(scene, band=propagated(fit, scene.model))


def count_pulls(counts: Array, expected: Array, statistic: str) -> Array:
    """The signed root of each bin's part of chi^2."""
    from scipy import special

    excess = counts - expected
    with np.errstate(all="ignore"):
        if statistic == "poisson":
            return np.asarray(np.sign(excess) * np.sqrt(2 * np.abs(special.kl_div(counts, expected))))
        return np.asarray(excess / np.sqrt(expected if statistic == "pearson" else counts))


def _support(fit: Fit, variable: Variable) -> tuple[float, float]:
    """At the estimate. An end that differs from row to row counts as none."""
    low, high = (
        sign * np.inf if end.has(*fit.likelihood.columns) else float(evaluate(end, fit.sample, fit.values))
        for end, sign in ((variable.low, -1), (variable.high, 1))
    )
    return (np.ceil(low), np.floor(high)) if variable.integer else (low, high)


def _bins(fit: Fit, variable: Variable, support: tuple[float, float], bins: Any) -> Bins:
    if bins is not None and not isinstance(bins, Integral):
        return Bins(checked_edges(bins))
    if bins is not None and not 1 <= int(bins) <= MOST_BINS:
        raise DataError(f"bins is {bins}. Give a number from 1 to {MOST_BINS:,}, or the edges.")
    column = fit.sample.columns[variable.name]
    low, high = min(support[0], column.min()), max(support[1], column.max())
    return chosen_bins(column, fit.sample.weights, (low, high), variable.integer, int(bins) if bins else None)


def _fine_edges(
    fit: Fit, edges: Array, support: tuple[float, float], column: Array, logarithmic: bool
) -> Array:
    """Bins so narrow that their contents trace the density, and narrower still where the rows crowd."""
    ends = (
        edges[[0, -1]]
        if fit.histogram is not None or logarithmic
        else padded(edges[0], edges[-1], 0.08, 0.08)
    )
    even = (np.geomspace if logarithmic else np.linspace)(ends[0], ends[1], _FINE)
    crowded = np.quantile(column[:: len(column) // 10_000 + 1], np.linspace(0, 1, 200))
    hair = 1e-4 * np.diff(even).min()
    steps = [end + side * hair for end in support for side in (-1, 0, 1) if fit.likelihood.edge_parameters]
    fine = np.unique(np.concatenate([even, crowded, steps, support]).clip(*ends))
    fine = fine[np.append(True, np.diff(fine) > hair / 2)]
    return np.asarray(
        fine if fit.likelihood.edge_parameters else fine[(fine >= support[0]) & (fine <= support[1])]
    )


def _functions(fit: Fit, variable: Variable) -> Mapping[str, Callable[..., Any]] | None:
    """The unspecified densities. One that came as a column is interpolated, and is zero beyond the rows."""
    functions, column = dict(fit.sample.functions), fit.sample.columns[variable.name]
    for function in fit.likelihood.functions:
        if function.name not in functions:
            x, rows = np.unique(column, return_index=True)
            if function.args != (variable.symbol,) or len(x) < 2 or variable.integer:
                return None
            functions[function.name] = partial(
                np.interp, xp=x, fp=fit.sample[function.name][rows], left=0, right=0
            )
    return functions


def _total(fit: Fit, point: Array) -> float:
    if fit.histogram is not None:
        objective: Any = fit.objective
        return float(objective.expected(point).sum())
    size = fit.likelihood.expected_size
    if size is None or size.has(*fit.likelihood.columns):
        return float(fit.sample.size)
    return float(evaluate(size, fit.sample, dict(zip(fit.objective.box.names, point, strict=True))))


def _integrated(
    fit: Fit, likelihood: Likelihood, functions: Mapping[str, Callable[..., Any]], edges: Array
) -> Prediction:
    """What is expected between the edges. Unbinned, the total also has to fill the tails beyond them."""
    whole = edges if fit.histogram is not None else np.unique([-np.inf, *edges, np.inf])
    first, ones = int(whole.searchsorted(edges[0])), np.ones(len(whole) - 1)
    likelihood = replace(likelihood, once=sp.S.Zero, expected_size=None)
    binned = Binned(likelihood, ones, whole, fit.sample.constants, functions=functions)

    def contents(point: Array) -> Array:
        shares = binned.expected(point)
        return np.asarray(shares[first : first + len(edges) - 1] / shares.sum() * _total(fit, point))

    return contents


def _simulated(fit: Fit, likelihood: Likelihood, variable: Variable, edges: Array) -> Prediction:
    """The same for a column that depends on others, which are summed over by drawing them."""
    sample = fit.sample
    repeats = 1 if sample.weights is None else sample.weights.astype(int)
    covariates = {v.name: np.repeat(sample[v.name], repeats) for v in likelihood.covariates}
    likelihood = replace(likelihood, once=sp.S.Zero, expected_size=None)
    rows = int(sample.size) * max(_SIMULATED // int(sample.size), 10)

    def contents(point: Array) -> Array:
        values = dict(zip(fit.objective.box.names, point.tolist(), strict=True))
        truth = {**sample.constants, **sample.functions, **covariates, **values}
        drawn = sampler(likelihood, truth, rows).draw(1, np.random.default_rng(0))
        return np.asarray(np.histogram(drawn[variable.name], edges)[0] / rows * _total(fit, point))

    return contents
