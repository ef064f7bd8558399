"""Data against a covariate, with the fitted curve or the model's mean."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import sympy as sp

from symfit_ml.likelihood.record import Likelihood, Variable
from symfit_ml.likelihood.sample import Array
from symfit_ml.numeric.arms import Rows as Indices
from symfit_ml.numeric.averages import average, independent_parts
from symfit_ml.numeric.formulas import as_columns
from symfit_ml.numeric.integrals import with_quadrature
from symfit_ml.numeric.squares import on_rows
from symfit_ml.plot.scene import Scene, propagated
from symfit_ml.plot.style import typeset

if TYPE_CHECKING:
    from symfit_ml.fitting.fit import Fit

Rows = Mapping[str, Array]
Moments = Callable[[Array, Rows], tuple[Array, Array]]
"""The centre and the spread of the datum on some rows, at some values of the parameters."""

_MOST_INTEGRALS = 3000
_GROUPS = 20
_ONE_SIGMA = np.array([0.158655, 0.5, 0.841345])


def regression_scene(fit: Fit, likelihood: Likelihood, variable: Variable, against: str | None) -> Scene:
    """Along x lies the covariate that moves the centre: the fitted value if several do, the row if none."""
    sample, is_curve = fit.sample, likelihood.curve is not None
    stride = 1 if is_curve else sample.rows // _MOST_INTEGRALS + 1
    shown = np.sort(np.random.default_rng(0).permutation(sample.rows)[::stride])
    rows = {name: column[shown] for name, column in sample.columns.items()}
    weights = np.ones(len(shown)) if sample.weights is None else sample.weights[shown]
    remarks = [f"1 row in {stride} is shown"] if stride > 1 else []
    # Successes in a varying number of trials are drawn as a fraction.
    fraction = variable.integer and variable.high in [v.symbol for v in likelihood.covariates]
    shape = variable.symbol / variable.high if fraction else variable.symbol
    with np.errstate(all="ignore"):
        y = rows[variable.name] / (rows[variable.high.name] if fraction else 1)
    moments: Moments = (
        partial(_of_curve, fit) if is_curve else partial(_moments, fit, likelihood, variable, shape)
    )
    centre, spread = moments(fit.point, rows)
    if not (is_curve or fraction or np.isfinite(spread).all()):
        moments = partial(_quantiles, fit, likelihood, variable)
        centre, spread = moments(fit.point, rows)
        remarks.append("the line is the median")
    movers = _movers(fit, moments, rows, int(np.isfinite(centre).argmax()))
    covariates = [name for name in movers if name in likelihood.variables]
    if against is None and movers and not covariates and len(likelihood.covariates) == 1:
        against = likelihood.covariates[0].name
    against = against or (covariates[0] if len(covariates) == 1 else None)
    label = typeset(variable.symbol) + (f" / {typeset(variable.high)}" if fraction else "")
    x: Array
    if against is not None:
        x, x_label, whole = rows[against], typeset(against), likelihood.variables[against].integer
    else:
        x, x_label, whole = (centre, f"fitted {label}", False) if movers else (shown + 1.0, "row", True)
    logarithmic = bool(against and x.min() > 0 and np.median(x) > 8 * x.min() and x.max() > 12 * np.median(x))

    smooth = set(movers) <= {against}
    if smooth:
        grid = (np.geomspace if logarithmic else np.linspace)(x.min(), x.max(), 1000 if is_curve else 120)
        grid = np.unique(grid.round()) if whole and movers else grid
        grid = grid if movers else np.array([x.min() - 0.5 * whole, x.max() + 0.5 * whole])
        line = {
            name: np.full(len(grid), column[np.isfinite(centre).argmax()]) for name, column in rows.items()
        }
        line |= dict.fromkeys(movers, grid)
    else:
        order = np.argsort(x)
        grid, line = x[order], {name: column[order] for name, column in rows.items()}

    def model(point: Array) -> Array:
        return moments(point, line)[0]

    groups = _groups(x, y, weights, pooled=variable.integer and not is_curve)
    sizes = np.bincount(groups, weights)

    def pooled(values: Array) -> Array:
        return np.asarray(np.bincount(groups, weights * values) / sizes)

    def pulls(point: Array) -> Array:
        centre, spread = moments(point, rows)
        with np.errstate(all="ignore"):
            return np.asarray(pooled(y - centre) / np.sqrt(pooled(spread**2) / sizes))

    if len(sizes) < len(x) or sample.weights is not None:
        remarks.append("points average rows")
    # A symmetric bar on a count near zero would reach values that cannot occur.
    bare = variable.integer and not is_curve and len(sizes) == len(x) and np.median(rows[variable.name]) < 2
    scene = Scene(
        pooled(x),
        pooled(y),
        None if bare else np.sqrt(pooled(spread**2) / sizes),
        (x_label, label),
        grid,
        model,
        None if getattr(fit.objective, "exact", False) else pulls,
        joined=smooth or against is None or covariates in ([], [against]),
        logarithmic=logarithmic,
        whole=(whole, variable.integer and not fraction and len(sizes) == len(x)),
        remarks=tuple(remarks),
    )
    if not scene.joined or (against is None and movers) or scene.pulls is None:
        return scene
    return replace(scene, band=fit.band(line)[1:] if is_curve else propagated(fit, model))


def _groups(x: Array, y: Array, weights: Array, pooled: bool) -> Indices:
    """Which point each row goes into. Many counts of few values show nothing until they are averaged."""
    if not pooled or weights.sum() < 4 * _GROUPS or (len(np.unique(y)) > 5 and weights.max() == 1):
        return np.arange(len(x))
    distinct, places = np.unique(x, return_inverse=True)
    if len(distinct) <= 2 * _GROUPS:
        return places
    running = np.cumsum(np.bincount(places, weights))
    count = min(_GROUPS, running[-1] // 10)
    return np.unique(np.ceil(count * running / running[-1]), return_inverse=True)[1][places]


def _movers(fit: Fit, moments: Moments, rows: Rows, base: int) -> list[str]:
    """The columns that shift the centre when each alone takes its values on other rows."""
    names = [name for name in rows if name not in [variable.name for variable in fit.likelihood.data]]
    picks = np.linspace(0, len(rows[fit.likelihood.data[0].name]) - 1, 7).astype(int)
    # Away from the estimate too, so that a slope that happens to be zero still counts.
    nearby = fit.point + 0.37 * np.sqrt(np.nan_to_num(fit.peak.covariance.diagonal()))
    movers = []
    for name in names:
        held = {other: np.repeat([c[base], *c[picks[[3, 6]]]], len(picks)) for other, c in rows.items()}
        varied = held | {name: np.tile(np.sort(rows[name])[picks], 3)}
        for point in (fit.point, np.clip(nearby, *fit.objective.box.inner)):
            centre, spread = (part.reshape(3, -1) for part in moments(point, varied))
            if np.any(
                np.fmax.reduce(centre, 1) - np.fmin.reduce(centre, 1) > 1e-4 * np.fmax.reduce(spread, 1)
            ):
                movers.append(name)
                break
    return movers


def _of_curve(fit: Fit, point: Array, rows: Rows) -> tuple[Array, Array]:
    curve, values = fit.likelihood.curve, {**fit.sample.constants, **rows}
    assert curve is not None
    length = len(rows[fit.likelihood.data[0].name])
    mean, sigma = (on_rows(expr, fit.likelihood, point, values, 0) for expr in (curve.mean, curve.sigma))
    return np.broadcast_to(mean, length), np.broadcast_to(np.abs(sigma), length)


def _density(
    fit: Fit, likelihood: Likelihood, variable: Variable, point: Array, rows: Rows
) -> tuple[sp.Expr, tuple[Variable, ...], dict[sp.Symbol, Array]]:
    term, group = next(
        part for part in independent_parts(likelihood.term, likelihood.data) if variable in part[1]
    )
    given = (*likelihood.covariates, *likelihood.known)
    values = {v.symbol: np.asarray({**fit.sample.constants, **rows}[v.name]) for v in given}
    return (
        with_quadrature(as_columns(term)),
        group,
        values | dict(zip(likelihood.parameters, point, strict=True)),
    )


def _moments(
    fit: Fit, likelihood: Likelihood, variable: Variable, shape: sp.Expr, point: Array, rows: Rows
) -> tuple[Array, Array]:
    """The mean and the standard deviation, taken about a typical row so that no digits cancel."""
    term, group, values = _density(fit, likelihood, variable, point, rows)
    origin = sp.Dummy(real=True)
    values[origin] = np.asarray(np.median(fit.sample[variable.name]) if shape.is_Symbol else 0.0)
    first, second = average(term, group, values, (shape - origin, (shape - origin) ** 2)).means
    return values[origin] + first, np.sqrt(np.maximum(second - first**2, 0))


def _quantiles(
    fit: Fit, likelihood: Likelihood, variable: Variable, point: Array, rows: Rows
) -> tuple[Array, Array]:
    """The median and half the width of the central 68%, for tails too heavy to have a variance."""
    rule = average(*_density(fit, likelihood, variable, point, rows))
    order = np.lexsort((rule.nodes, rule.rows))
    weights = np.nan_to_num(rule.weights[order])
    # The weights of a row add up to 1, so the running sum passes k + q at the quantile q of row k.
    levels = np.arange(len(rule.log_total))[:, None] + _ONE_SIGMA
    low, median, high = np.interp(levels, np.cumsum(weights) - weights / 2, rule.nodes[order]).T
    return median, (high - low) / 2
