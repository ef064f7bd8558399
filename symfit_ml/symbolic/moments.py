"""Exact moments of a statistic of N observations."""

from contextlib import suppress
from functools import lru_cache

import sympy as sp
from sympy.functions.combinatorial.numbers import stirling

from symfit_ml.likelihood.record import Likelihood
from symfit_ml.notation.vocabulary import Hat, Maximum, Mean, Median, Minimum, loose_symbols
from symfit_ml.symbolic import forms
from symfit_ml.symbolic.cumulants import polynomial_mean, random_statistics
from symfit_ml.symbolic.extremes import extreme_mean
from symfit_ml.symbolic.integration import BUDGET, attempt
from symfit_ml.symbolic.laws import law_mean
from symfit_ml.symbolic.parent import is_unspecified
from symfit_ml.symbolic.probes import Conditional, NoClosedForm, probes_of
from symfit_ml.symbolic.solving import solve
from symfit_ml.symbolic.sums import normal_form
from symfit_ml.symbolic.tidying import tidy

_CALLS = 4 * BUDGET


def sample_expectation(statistic: sp.Expr, likelihood: Likelihood) -> sp.Expr | None:
    """The expectation of a formula in aggregates and hats, or None if no exact form was found.

    Examples
    --------
    >>> from symfit_ml import Model
    >>> likelihood = Model("log(lam) - lam*t", data="t >= 0").likelihood
    >>> sample_expectation(Hat(likelihood.parameters[0]), likelihood)
    N*lam/(N - 1)
    """
    found = exact_mean(statistic, likelihood)
    return None if found is None else found.value


def sample_covariance(first: sp.Expr, second: sp.Expr, likelihood: Likelihood) -> sp.Expr | None:
    found = exact_covariance(first, second, likelihood)
    return None if found is None else found.value


def sample_variance(statistic: sp.Expr, likelihood: Likelihood) -> sp.Expr | None:
    return sample_covariance(statistic, statistic, likelihood)


def without_hats(statistic: sp.Expr, likelihood: Likelihood) -> sp.Expr | None:
    """The statistic with each estimate written out, or None if one has no closed form."""
    if not statistic.has(Hat):
        return statistic
    solved = {} if is_unspecified(likelihood) else solve(likelihood).estimators
    formulas = {
        p: f
        for p in likelihood.parameters
        if (f := solved.get(p.name)) is not None and not f.has(*likelihood.parameters)
    }
    hatted = sp.Tuple(*statistic.atoms(Hat)).free_symbols & set(likelihood.parameters)
    return (
        statistic.replace(Hat, lambda inner: inner.xreplace(formulas)) if hatted <= formulas.keys() else None
    )


@lru_cache(maxsize=1024)
def exact_mean(statistic: sp.Expr, likelihood: Likelihood) -> Conditional | None:
    """The expectation, with the conditions for it to exist."""
    expr = without_hats(statistic, likelihood)
    found = (
        None
        if expr is None
        else attempt(lambda: _over_sizes(_given_size(expr, likelihood), likelihood), _CALLS)
    )
    if found is None or found.value.has(sp.nan, sp.zoo):
        return None
    return Conditional(readable(found.value, likelihood), found.positive)


@lru_cache(maxsize=1024)
def exact_covariance(first: sp.Expr, second: sp.Expr, likelihood: Likelihood) -> Conditional | None:
    moments = []
    for expr in (first, second, first * second):
        if (found := exact_mean(expr, likelihood)) is None:
            return None
        moments.append(found)
    a, b, both = (moment.value for moment in moments)
    return Conditional(readable(both - a * b, likelihood), frozenset().union(*(m.positive for m in moments)))


def readable(expr: sp.Expr, likelihood: Likelihood) -> sp.Expr:
    """The tidy form. With covariates, in sums where N then drops out."""
    if expr.has(sp.Integral, sp.Sum) and forms.ink(expr) > 200:
        return expr
    expr = tidy(expr, probes_of(likelihood))
    if not expr.has(Mean):
        return expr
    means = attempt(lambda: forms.tidy(expr, likelihood)) or expr
    totals = attempt(lambda: forms.with_totals(means, likelihood)) or means
    return forms.shortest(expr, means) if likelihood.size in loose_symbols(totals) else totals


def _given_size(statistic: sp.Expr, likelihood: Likelihood) -> Conditional:
    expr = normal_form(statistic, likelihood)
    statistics = random_statistics(expr, likelihood)
    if not statistics:
        return Conditional(expr)
    if any(isinstance(s, Median) or random_statistics(s.summand, likelihood) for s in statistics):
        raise NoClosedForm
    if any(isinstance(s, (Minimum, Maximum)) for s in statistics):
        return extreme_mean(expr, likelihood, _given_size)
    with suppress(NoClosedForm):
        return polynomial_mean(expr, likelihood)
    with suppress(NoClosedForm):
        return law_mean(expr, likelihood)
    # The terms of a sum may each be a function of another mean.
    parts = sp.Add.make_args(forms.multiplied_out(sp.expand_multinomial(expr, deep=False)))
    if len(parts) == 1:
        raise NoClosedForm
    found = [_given_size(part, likelihood) for part in parts]
    return Conditional(sp.Add(*(f.value for f in found)), frozenset().union(*(f.positive for f in found)))


def _over_sizes(found: Conditional, likelihood: Likelihood) -> Conditional:
    """In an extended likelihood N is Poisson, and its moments are Touchard polynomials in the mean."""
    size, mean = likelihood.size, likelihood.expected_size
    if mean is None or not found.value.has(size):
        return found
    value = sp.cancel(found.value)
    if not value.is_polynomial(size) or likelihood.covariates:
        raise NoClosedForm
    terms = sp.Poly(value, size).terms()
    return Conditional(
        sp.Add(*(c * stirling(n, k) * mean**k for (n,), c in terms for k in range(n + 1))), found.positive
    )
