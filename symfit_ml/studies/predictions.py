"""What theory says a study should find: the bound, and the bias and variance of the estimator."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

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
    return dict.fromkeys(design.truth, Prediction())
