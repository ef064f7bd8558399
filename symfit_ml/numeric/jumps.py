"""Which parameters move a step in the density across the data."""

from functools import lru_cache

import sympy as sp

from symfit_ml.likelihood.record import Likelihood

_STEPS = (sp.Piecewise, sp.Heaviside, sp.sign, sp.floor, sp.ceiling)


@lru_cache(maxsize=256)
def jumping_parameters(likelihood: Likelihood) -> tuple[int, ...]:
    """The positions of the parameters that move an end of the support, or a jump inside it."""
    steps = [part for part in likelihood.term.atoms(*_STEPS) if part.has(*likelihood.columns)]
    return tuple(
        index
        for index, parameter in enumerate(likelihood.parameters)
        if parameter in likelihood.edge_parameters
        or any(_jumps_with(step, parameter, likelihood.columns) for step in steps)
    )


def _jumps_with(step: sp.Expr, parameter: sp.Symbol, columns: tuple[sp.Symbol, ...]) -> bool:
    """Branches that meet at their border make only a kink."""
    if not isinstance(step, sp.Piecewise):
        return bool(step.has(parameter))
    for (value, test), (following, _) in zip(step.args, step.args[1:], strict=False):
        if not (test.has(parameter) and test.has(*columns)):
            continue
        if not test.is_Relational:
            return True
        gap = test.lhs - test.rhs
        x = next(column for column in columns if gap.has(column))
        if (slope := gap.diff(x)).has(x) or slope == 0:
            return True
        border = sp.expand_mul(-gap.xreplace({x: sp.S.Zero}) / slope)
        difference = (value - following).xreplace({x: border})
        point = {s: sp.Rational(13 + 2 * k, 11) for k, s in enumerate(sp.ordered(difference.free_symbols))}
        size = abs(difference.xreplace(point).evalf(30))
        if not (size.is_comparable and size < 1e-20):
            return True
    return False
