"""The integral of a formula over the support: in closed form where quadrature confirms one."""

from functools import lru_cache

import numpy as np
import sympy as sp

from symfit_ml.errors import ModelError
from symfit_ml.likelihood.record import Likelihood
from symfit_ml.notation.printing import text
from symfit_ml.numeric.averages import nesting
from symfit_ml.numeric.integrals import exponential
from symfit_ml.symbolic.expectation import bound_over
from symfit_ml.symbolic.integration import attempt, integral, logarithm
from symfit_ml.symbolic.probes import Probes, probes_of
from symfit_ml.symbolic.survey import survey


@lru_cache(maxsize=128)
def normaliser(likelihood: Likelihood) -> sp.Expr:
    """The integral of exp(term) over the data; an Integral or Sum if no closed form holds in all the ranges."""
    constant, shape = likelihood.term.as_independent(*(v.symbol for v in likelihood.data), as_Add=True)
    if likelihood.functions:
        return exponential(constant) * _sum_of_weights(exponential(shape), likelihood)
    found = attempt(lambda: _closed(shape, likelihood))
    if found is None or not _agrees(constant + log_of(found, likelihood), likelihood):
        found = bound_over(exponential(shape), likelihood)
    return exponential(constant) * found


def divided(likelihood: Likelihood) -> sp.Expr:
    """The term less the logarithm of its integral."""
    constant, shape = likelihood.term.as_independent(*(v.symbol for v in likelihood.data), as_Add=True)
    return shape - log_of(normaliser(likelihood) / exponential(constant), likelihood)


def log_of(product: sp.Expr, likelihood: Likelihood) -> sp.Expr:
    """ln of a product, with a logarithm for each factor whose sign is the same at all the probes."""
    probes, logs, unsigned = probes_of(likelihood), [], sp.S.One
    for factor in sp.Mul.make_args(product):
        base, power = factor.as_base_exp()
        values = np.ones(1) if base.has(sp.Integral, sp.Sum) or base.is_nonnegative else probes.values(base)
        if np.all(values >= 0):
            logs.append(power * (sp.loggamma(*base.args) if isinstance(base, sp.gamma) else sp.log(base)))
        elif np.all(values <= 0) and power.is_Integer:
            logs, unsigned = [*logs, power * sp.log(-base)], unsigned * (-1) ** power
        else:
            unsigned *= factor
    return sp.Add(*logs, sp.log(unsigned))


def _closed(shape: sp.Expr, likelihood: Likelihood) -> sp.Expr:
    data, total = nesting(likelihood.data), sp.S.One
    levels = [probes_of(likelihood)]
    for outer in data[:-1]:
        levels.append(levels[-1].inside(outer.symbol, outer.low, outer.high))
    for variable, probes in reversed(list(zip(data, levels, strict=True))):
        shape, own = shape.as_independent(variable.symbol, as_Add=True)
        front, varying = total.as_independent(variable.symbol, as_Add=False)
        total = front * sp.factor_terms(
            integral(own + logarithm(varying), sp.S.One, variable, probes), clear=True
        )
    return total


def _agrees(log_total: sp.Expr, likelihood: Likelihood) -> bool:
    """At the survey's points, which reach far into the ranges, so that the formula must be stable too."""
    found = survey(likelihood)
    if found is None:
        return False
    usable = np.isfinite(found.log_total) & np.isnan(found.hole) & (np.abs(found.log_total) < 300)
    with np.errstate(invalid="ignore"):
        gap = np.abs(Probes(found.points).values(log_total) - found.log_total)
    return bool(usable.any() and np.all((gap < 1e-7 + found.error)[usable]))


def _sum_of_weights(density: sp.Expr, likelihood: Likelihood) -> sp.Expr:
    """Each unspecified density integrates to 1."""
    data, total = [variable.symbol for variable in likelihood.data], sp.S.Zero
    for part in sp.Add.make_args(sp.expand_mul(density)):
        weight, varying = part.as_independent(*data, as_Add=False)
        if varying not in likelihood.functions:
            raise ModelError(
                f"normalise=True cannot integrate {text(part)} beside an unspecified function, of which only the "
                "integral is known. Write the function out, or normalise each component in the formula."
            )
        total += weight
    return total
