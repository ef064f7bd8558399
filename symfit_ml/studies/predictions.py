"""What theory says a study should find: the bound, and the bias and variance of the estimator."""

import math
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import sympy as sp

from symfit_ml.errors import SymfitMLError
from symfit_ml.likelihood.sample import Array, Sample
from symfit_ml.numeric.formulas import evaluate
from symfit_ml.numeric.sampling import toy
from symfit_ml.studies.design import Design


class Prediction(NamedTuple):
    """A bias and a variance at the truth, nan if unknown, and whether each is exact or of leading order."""

    bias: float = math.nan
    variance: float = math.nan
    exact_bias: bool = False
    exact_variance: bool = False


def bounds(design: Design) -> dict[str, float]:
    """g^T I^-1 g for each estimated quantity with gradient g, from the information in unbinned samples."""
    from symfit_ml.symbolic.information import information_at

    likelihood, truth = design.likelihood, design.sampler.truth.constants
    try:
        information = information_at(likelihood, _typical(design), truth)
    except SymfitMLError:
        return dict.fromkeys(design.truth, math.nan)
    if design.target is None:
        # The total inside a histogram is a share of the sample's; every other ratio is 1.
        slopes = np.diag([value / truth[name] if value else 1.0 for name, value in design.truth.items()])
    else:
        at = {likelihood.size.name: design.sampler.size, **truth}
        slopes = np.array([[evaluate(design.target.diff(p), Sample({}), at) for p in likelihood.parameters]])
    return dict(zip(design.truth, _quadratic_form(information, slopes).tolist(), strict=True))


def _quadratic_form(information: Array, slopes: Array) -> Array:
    with np.errstate(all="ignore"):
        units = np.sqrt(information.diagonal())
        scaled, slopes = information / np.outer(units, units), slopes / units
    if not np.isfinite(scaled).all() or np.linalg.eigvalsh(scaled)[0] < 1e-14:
        return np.full(len(slopes), np.nan)
    return np.asarray((slopes * np.linalg.solve(scaled, slopes.T).T).sum(axis=1))


def _typical(design: Design) -> Sample:
    """A sample with the covariates and the size of the toys, where the data's values do not matter."""
    one = toy(replace(design.draw(0, 1), weights=None), 0)
    return replace(one, constants={**one.constants, **design.sampler.truth.constants})


def predictions(design: Design) -> dict[str, Prediction]:
    """The estimators' symbolic moments at the truth. There are none for histograms or for a callable."""
    from symfit_ml.fitting.estimators import assess

    likelihood, truth, formula = design.likelihood, design.sampler.truth, design.estimator
    found = dict.fromkeys(design.truth, Prediction())
    misfixed = any(truth[name] != value for name, value in design.fixed.items())
    if design.edges is not None or misfixed or not (formula is None or isinstance(formula, sp.Basic)):
        return found
    sample, at = _typical(design), {likelihood.size.name: design.sampler.size, **truth.constants}

    def number(expr: sp.Expr | None) -> float:
        return math.nan if expr is None else float(evaluate(likelihood.working(expr), sample, at))

    for name, target in zip(
        found, likelihood.parameters if formula is None else [design.target], strict=True
    ):
        with suppress(SymfitMLError):  # The table then has no prediction for this quantity.
            estimator = assess(likelihood, formula, target)
            exist = all(c.func(number(c.lhs), number(c.rhs)) for c in estimator.conditions)
            bias, variance = (estimator.bias, estimator.variance) if exist else (None, None)
            found[name] = Prediction(
                number(estimator.leading_bias if bias is None and exist else bias),
                number(estimator.leading_variance if variance is None and exist else variance),
                bias is not None,
                variance is not None,
            )
    return found
