"""Expectations of any function of a mean whose distribution follows from its generating function.

The generating function of a sum is the N-th power of one row's. So a Gaussian or gamma-distributed summand
gives a mean of the same kind, and for a Gaussian one the sum of squares is an independent chi-square.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import sympy as sp

from symfit_ml.likelihood.record import Likelihood, Variable
from symfit_ml.notation.vocabulary import Aggregate
from symfit_ml.numeric.averages import average
from symfit_ml.symbolic.cumulants import cumulants_from, over_rows, random_statistics, row_mean
from symfit_ml.symbolic.expectation import per_event
from symfit_ml.symbolic.probes import Conditional, NoClosedForm, probes_of, shape_of
from symfit_ml.symbolic.sums import statistics_of
from symfit_ml.symbolic.tidying import tidy

_GAMMA, _NORMAL = Variable(sp.Dummy("g", positive=True), sp.S.Zero), Variable(sp.Dummy("z", real=True))
_SHAPE, _CENTRE, _WIDTH = sp.Dummy("k", positive=True), sp.Dummy("m", real=True), sp.Dummy("s", positive=True)
_TERMS = {
    _GAMMA: (_SHAPE - 1) * sp.log(_GAMMA.symbol) - _GAMMA.symbol - sp.loggamma(_SHAPE),
    _NORMAL: -((_NORMAL.symbol - _CENTRE) ** 2) / (2 * _WIDTH**2) - sp.log(_WIDTH) - sp.log(2 * sp.pi) / 2,
}


@dataclass(frozen=True)
class _Law:
    """A summand of this mean and variance: Gaussian if `scale` is 0, else a shifted gamma of that scale."""

    mean: sp.Expr
    variance: sp.Expr
    scale: sp.Expr


def law_mean(expr: sp.Expr, likelihood: Likelihood) -> Conditional:
    """E[expr], for a function of one combination of means, or of a Gaussian sample's mean and spread."""
    statistics = sorted(random_statistics(expr, likelihood), key=sp.count_ops, reverse=True)
    names = [sp.Dummy(real=True) for _ in statistics]
    fixed = {
        s: sp.Dummy(positive=s.is_nonnegative, real=True) for s in statistics_of(expr) if s not in statistics
    }
    plain, back = (
        expr.xreplace(dict(zip(statistics, names, strict=True)) | fixed),
        {n: s for s, n in fixed.items()},
    )
    weights = [sp.cancel(plain.diff(name) / plain.diff(names[0])) for name in names]
    if any(weight.has(*names) for weight in weights):
        return _of_mean_and_spread(expr, statistics, likelihood)
    summand = sp.Add(*(weight * s.summand for weight, s in zip(weights, statistics, strict=True)))
    function = plain.xreplace(dict.fromkeys(names[1:], sp.S.Zero)).xreplace(back)
    if summand.has(*back):
        raise NoClosedForm
    if all(variable.integer for variable in likelihood.data):
        return _reciprocal_of_count(function, names[0], summand, likelihood)
    law, size = _law_of(summand, likelihood), likelihood.size
    mean, variance = over_rows(law.mean, likelihood), over_rows(law.variance, likelihood)
    if law.scale == 0:
        normal = {_CENTRE: mean, _WIDTH: sp.sqrt(variance / size)}
        return _averaged(function.xreplace({names[0]: _NORMAL.symbol}), [_NORMAL], normal, likelihood)
    value = sp.factor(mean - variance / law.scale) + law.scale * _GAMMA.symbol / size
    shape = {_SHAPE: sp.factor(size * variance / law.scale**2)}
    return _averaged(function.xreplace({names[0]: value}), [_GAMMA], shape, likelihood)


def _law_of(summand: sp.Expr, likelihood: Likelihood) -> _Law:
    """Three cumulants suggest the law, and quadrature of the generating function confirms it."""
    if not likelihood.complete:
        raise NoClosedForm
    cumulant, probes = (
        cumulants_from(cache(lambda order: row_mean(summand ** order[0], likelihood).value)),
        probes_of(likelihood),
    )
    mean, variance, skew = (tidy(cumulant((r,)), probes) for r in (1, 2, 3))
    scale = tidy(skew / (2 * variance), probes)
    if scale.has(*likelihood.columns):
        raise NoClosedForm
    steps = [-sp.Rational(k, 4) * (sp.sign(scale) or 1) / sp.sqrt(variance) for k in (1, 3, 6)]
    logs = [
        s**2 * variance / 2 if scale == 0 else -variance / scale**2 * (sp.log(1 - s * scale) + s * scale)
        for s in steps
    ]
    factors = tuple(sp.exp(s * (summand - mean) - log) for s, log in zip(steps, logs, strict=True))
    rule = average(shape_of(likelihood), likelihood.data, probes.points, factors)
    if np.mean(np.abs(rule.means - 1) < 1e-7 + rule.error) < 0.9 or np.any(np.abs(rule.means - 1) > 1e-4):
        raise NoClosedForm
    return _Law(mean, variance, scale)


def _of_mean_and_spread(expr: sp.Expr, statistics: list[Aggregate], likelihood: Likelihood) -> Conditional:
    """Gaussian rows have an independent mean and sum of squares, which is sigma^2 chi^2(N - 1)."""
    pairs = [(a, b) for a in statistics for b in statistics if sp.expand(a.summand**2 - b.summand) == 0]
    if len(statistics) != 2 or not pairs:
        raise NoClosedForm
    (first, second), size = pairs[0], likelihood.size
    law = _law_of(first.summand, likelihood)
    if law.scale != 0 or sp.Tuple(law.mean, law.variance).has(*likelihood.columns):
        raise NoClosedForm
    spread = 2 * law.variance * _GAMMA.symbol / size
    function = expr.xreplace({first: _NORMAL.symbol, second: _NORMAL.symbol**2 + spread})
    values = {_SHAPE: (size - 1) / 2, _CENTRE: law.mean, _WIDTH: sp.sqrt(law.variance / size)}
    found = _averaged(function, [_GAMMA, _NORMAL], values, likelihood)
    return Conditional(found.value, found.positive | {size - 1})


def _averaged(
    function: sp.Expr, laws: Sequence[Variable], values: Mapping[sp.Symbol, sp.Expr], likelihood: Likelihood
) -> Conditional:
    """The average over independent standard variables, whose own parameters then get these `values`."""
    fixed = {s: sp.Dummy(positive=s.is_nonnegative, real=True) for s in statistics_of(function)}
    function, positive = _with_plain_brackets(function.xreplace(fixed)), set[sp.Expr]()
    for k, variable in enumerate(laws):
        own = _TERMS[variable].free_symbols - {variable.symbol}
        others = [*fixed.values(), *(set(values) - own), *(v.symbol for v in laws[k + 1 :])]
        law = derived(likelihood, _TERMS[variable], variable, sorted(own, key=str), sorted(others, key=str))
        found = row_mean(function, law)
        function, positive = found.value, positive | found.positive
    back = {**values, **{name: s for s, name in fixed.items()}}
    return Conditional(function.xreplace(back), frozenset(c.xreplace(back) for c in positive))


def _with_plain_brackets(expr: sp.Expr) -> sp.Expr:
    """So that (z^2 + g) - z^2 is g, and a root of a product is a product of roots."""
    return expr.replace(
        lambda f: (f.is_Pow or isinstance(f, sp.log)) and f.args[0].has(_GAMMA.symbol, _NORMAL.symbol),
        lambda f: f.func(sp.factor(f.args[0]), *f.args[1:]),
    )


def derived(
    likelihood: Likelihood,
    term: sp.Expr,
    variable: Variable,
    params: Sequence[sp.Symbol] = (),
    known: Sequence[sp.Symbol] = (),
) -> Likelihood:
    """The distribution of one statistic, with all of the model's own symbols as known constants."""
    new, more = (
        tuple(Variable(s, sp.S.Zero if s.is_positive else -sp.oo) for s in group) for group in (params, known)
    )
    own = likelihood.known + likelihood.params + more
    return replace(
        per_event(likelihood),
        term=term,
        once=sp.S.Zero,
        data=(variable,),
        params=new,
        known=own,
        covariates=(),
        curve=None,
    )


def _reciprocal_of_count(
    function: sp.Expr, mean: sp.Symbol, summand: sp.Expr, likelihood: Likelihood
) -> Conditional:
    """E[1/(S + c)] is the integral of z^(c - 1) E[z^S] from 0 to 1, where S is the total."""
    above, below = sp.together(function).as_numer_denom()
    if (
        not function.is_rational_function(mean)
        or likelihood.covariates
        or (sp.degree(above, mean), sp.degree(below, mean)) not in ((0, 1), (1, 1))
    ):
        raise NoClosedForm
    size, z = likelihood.size, Variable(sp.Dummy("z", positive=True), sp.S.Zero, sp.S.One)
    slope, offset = below.diff(mean), sp.cancel(size * below.subs(mean, 0) / below.diff(mean))
    generating = row_mean(z.symbol**summand, replace(likelihood, known=(*likelihood.known, z))).value
    powers = (factor.as_base_exp() for factor in sp.Mul.make_args(generating))
    integrand = z.symbol ** (offset - 1) * sp.Mul(*(base ** (size * power) for base, power in powers))
    found = row_mean(integrand, derived(likelihood, sp.S.Zero, z))
    whole = above.diff(mean) / slope
    return Conditional(whole + sp.factor(above - whole * below) * size / slope * found.value, found.positive)
