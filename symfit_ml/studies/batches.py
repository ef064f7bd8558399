"""The estimates of one batch of toys: all at once where that is safe, and by the full fit where not."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import sympy as sp

from symfit_ml.errors import SymfitMLError
from symfit_ml.fitting.fit import Fit
from symfit_ml.likelihood.sample import Array, Sample
from symfit_ml.notation.vocabulary import Hat
from symfit_ml.numeric.formulas import evaluate
from symfit_ml.numeric.newton import Mask, climb
from symfit_ml.numeric.objective import Objective
from symfit_ml.numeric.sampling import toy
from symfit_ml.numeric.structure import kinked_parameters
from symfit_ml.studies.coverage import closed_form_points, covered
from symfit_ml.studies.design import Design
from symfit_ml.symbolic.centring import centred
from symfit_ml.symbolic.solving import closed_form

_FIRST_AUDIT = 2
_SAME_HEIGHT = 1e-5


class Outcome(NamedTuple):
    """For each toy: estimates and errors (toys, p), nan if it failed, and what its intervals hold.

    `covered` has a last column for the region in all the parameters together.
    """

    values: Array
    errors: Array
    covered: Mask
    at_boundary: Mask
    failures: dict[int, str]


@dataclass(frozen=True)
class _Maxima:
    """The maximum of each toy, as it is being found. `top` is nan until a toy has one."""

    points: Array
    top: Array
    covariance: Array
    at_boundary: Mask
    failures: dict[int, str] = field(default_factory=dict)


def run_batch(design: Design, batch: int, toys: int, tick: Callable[[], Any] = lambda: None) -> Outcome:
    """Draw and fit one batch. `tick` is called for each toy that is treated by itself."""
    sample = design.draw(batch, toys)
    with np.errstate(all="ignore"):
        if design.estimator is not None:
            return _estimated(design, sample, toys, tick)
        objective = design.objective(sample)
        found = _maxima(design, objective, sample, toys, tick)
        scale = _scatter(design, sample, found.points)
        holds = covered(design, objective, sample, found.points, found.top, found.covariance, scale)
        errors = np.sqrt(found.covariance.diagonal(0, 1, 2) * scale[:, None])
    # A periodic estimate is reported on the turn nearest to the truth.
    period = objective.box.period
    turns = np.round((found.points - design.point) / np.where(period > 0, period, np.inf))
    return Outcome(found.points - turns * period, errors, holds, found.at_boundary, found.failures)


def _maxima(
    design: Design, objective: Objective, sample: Sample, toys: int, tick: Callable[[], Any]
) -> _Maxima:
    found, certain = _all_at_once(design, objective, sample, toys)
    quick = np.flatnonzero(~np.isnan(found.top))
    for index in np.flatnonzero(np.isnan(found.top)):
        _refit(design, objective, sample, found, int(index))
        tick()
    if not certain:
        # A climb from the truth may miss a higher maximum, most likely where ln L is flattest. Those toys
        # get the full search, in growing groups, until a whole group confirms its climbs.
        spread = np.log(np.nan_to_num(found.covariance[quick].diagonal(0, 1, 2), nan=np.inf)).sum(axis=1)
        waiting, count = quick[np.argsort(-spread, kind="stable")].tolist(), _FIRST_AUDIT
        while waiting:
            beaten = False
            for index in waiting[:count]:
                beaten |= _refit(design, objective, sample, found, index)
                tick()
            waiting, count = waiting[count:] if beaten else [], 4 * count
    return found


def _all_at_once(design: Design, objective: Objective, sample: Sample, toys: int) -> tuple[_Maxima, bool]:
    """Closed forms, or Newton's method from the truth, and whether no higher maximum can exist."""
    box, likelihood = objective.box, design.likelihood
    solution = closed_form(likelihood) if design.edges is None else None
    points, valid = np.tile(design.point, (toys, 1)), np.zeros(toys, bool)
    if solution is not None:
        closed = closed_form_points(solution, box.names, sample, toys)
        valid = ((box.low < closed) & (closed < box.high) | (box.period > 0) & np.isfinite(closed)).all(
            axis=1
        )
        points[valid] = closed[valid]
    if kinked_parameters(likelihood):
        top, _, hessian, _ = objective.derivatives(points)
        edges = {} if solution is None else solution.edges
        sharp = np.tile([name in edges for name in box.names], (toys, 1))
        done, boundary = valid & np.isfinite(top), np.full(toys, "support" in edges.values())
    else:
        points, top, _, hessian, done, sharp = climb(objective, points)
        low, high = box.inner
        points = np.where(
            sharp & (points <= low), box.low, np.where(sharp & (points >= high), box.high, points)
        )
        boundary = sharp.any(axis=1)
    covariance = _covariances(hessian, sharp)
    done &= (sharp | (covariance.diagonal(0, 1, 2) > 0)).all(axis=1) & (np.asarray(sample.size) > 0)
    certain = objective.concave or (solution is not None and solution.unique)
    return _Maxima(points, np.where(done, top, np.nan), covariance, boundary), certain


def _covariances(hessian: Array, sharp: Mask) -> Array:
    """The inverse of minus each Hessian in the parameters where curvature has a meaning, and nan elsewhere."""
    meaningless, identity = sharp[:, :, None] | sharp[:, None, :], np.eye(sharp.shape[1])
    information = np.where(meaningless, identity, -hessian)
    units = np.sqrt(information.diagonal(0, 1, 2))
    units = units[:, :, None] * units[:, None, :]
    sign, size = np.linalg.slogdet(information / units)
    regular = ((sign > 0) & np.isfinite(size))[:, None, None]
    inverse = np.linalg.inv(np.where(regular, information / units, identity)) / units
    return np.where(meaningless | ~regular, np.nan, inverse)


def _refit(design: Design, objective: Objective, sample: Sample, found: _Maxima, index: int) -> bool:
    """Give one toy the full fit, and say whether that changed its result."""
    one, single = toy(sample, index), objective.take(np.array([index]))

    def height(fit: Fit) -> float:
        return float(single.value(np.clip(fit.point, *objective.box.inner)[None])[0])

    try:
        fit = design.fit(one)
        if height(fit) <= found.top[index] + _SAME_HEIGHT:
            return False
        if fit.notes and not objective.concave:
            # Of equal maxima, such as swapped components, the one that is labelled like the truth.
            near = design.fit(one, design.truth)
            fit = near if height(near) >= height(fit) - _SAME_HEIGHT else fit
    except SymfitMLError as error:
        found.points[index] = found.top[index] = found.covariance[index] = np.nan
        found.at_boundary[index], found.failures[index] = False, str(error)
        return True
    found.points[index], found.top[index] = fit.point, height(fit)
    found.covariance[index] = fit.peak.covariance / _scatter(design, one, fit.point[None])
    found.at_boundary[index] = bool(fit.at_boundary)
    return True


def _scatter(design: Design, sample: Sample, points: Array) -> Array:
    """(s/sigma)^2 for a curve whose error is estimated: toys are fitted at the true sigma, then rescaled."""
    likelihood, curve = design.likelihood, design.likelihood.curve
    if curve is None or design.ndof is None:
        return np.ones(len(points))
    chi2 = likelihood.total(((likelihood.data[0].symbol - curve.mean) / curve.sigma) ** 2)
    return np.asarray(evaluate(chi2, sample, dict(zip(design.truth, points.T, strict=True))) / design.ndof)


def _estimated(design: Design, sample: Sample, toys: int, tick: Callable[[], Any]) -> Outcome:
    """The user's statistic on each toy. A parameter in it has its true value, and a hat its fitted one."""
    estimator, likelihood, failures = design.estimator, design.likelihood, {}
    if isinstance(estimator, sp.Basic):
        at: dict[str, Any] = dict(design.sampler.truth.constants)
        if estimator.has(Hat):
            fits = replace(design, estimator=None, truth={name: at[name] for name in design.model.parameters})
            found = _maxima(fits, fits.objective(sample), sample, toys, tick)
            hats = {
                parameter: sp.Symbol(f"{parameter} hat", real=True) for parameter in likelihood.parameters
            }
            at |= {hat.name: column for hat, column in zip(hats.values(), found.points.T, strict=True)}
            estimator, failures = estimator.replace(Hat, lambda f: f.xreplace(hats)), found.failures
        values = evaluate(centred(estimator, likelihood), sample, at) + np.zeros(toys)
    else:
        assert callable(estimator)
        values = np.empty(toys)
        for index in range(toys):
            values[index] = estimator(toy(sample, index))
            tick()
    missing = ~np.isfinite(values)
    failures = dict.fromkeys(np.flatnonzero(missing).tolist(), "The estimator is not finite.") | failures
    values = np.where(missing, np.nan, values)[:, None]
    return Outcome(values, values * np.nan, np.zeros((toys, 2), bool), np.zeros(toys, bool), failures)
