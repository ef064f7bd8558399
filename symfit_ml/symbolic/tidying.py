"""Results of integration in the form that a textbook would print."""

from functools import lru_cache, partial

import numpy as np
import sympy as sp

from symfit_ml.notation.vocabulary import Aggregate
from symfit_ml.symbolic.euler import gamma_ratio
from symfit_ml.symbolic.integration import attempt
from symfit_ml.symbolic.probes import NoClosedForm, Probes

_CALLS = 500_000
_CONSTANTS = (sp.EulerGamma, sp.pi)
_WHOLE = (sp.Function, Aggregate, sp.Integral, sp.Sum, sp.Derivative)


def tidy(expr: sp.Expr, probes: Probes | None = None) -> sp.Expr:
    """The shortest of a few equal forms, with each bracket the way up in which it is positive at the probes."""
    if expr.has(sp.Piecewise) and not expr.has(Aggregate, sp.Integral, sp.Sum):
        folded = sp.piecewise_fold(expr)
        if isinstance(folded, sp.Piecewise):
            return sp.Piecewise(*((tidy(value, probes), where) for value, where in folded.args))
    return upright(_shortest(expr), probes)


@lru_cache(maxsize=2048)
def _shortest(expr: sp.Expr) -> sp.Expr:
    if expr.is_Atom:
        return expr
    expr = _common_arguments(expr)
    ways = (
        (_factored,)
        if expr.is_rational_function() and not expr.has(*_WHOLE, *_CONSTANTS)
        else (_factored, _by_function, _squared)
    )
    forms = [attempt(partial(way, expr), _CALLS) for way in ways]
    return min((form for form in (*forms, expr) if form is not None), key=length)


def length(expr: sp.Basic) -> int:
    """About as many symbols and signs as would be printed."""
    if expr.is_Atom:
        return 0 if expr == -1 else 1
    return sum(map(length, expr.args)) + (2 if expr.is_Add else 3 if isinstance(expr, _WHOLE) else 0)


def _common_arguments(expr: sp.Expr) -> sp.Expr:
    """Gamma and polygamma functions whose arguments differ by whole numbers, all at one of them."""
    shifted: dict[sp.Expr, sp.Expr] = {}
    for kind in (sp.gamma, sp.polygamma):
        bases = [sp.S.Half]
        arguments = {f: sp.expand(f.args[-1]) for f in expr.atoms(kind)}
        for f, z in sorted(arguments.items(), key=lambda item: (abs(item[1].as_coeff_Add()[0]), str(item))):
            base = next((b for b in bases if (z - b).is_Integer and abs(z - b) <= 32), z)
            bases.append(base)
            shifted[f] = (
                sp.gamma(base) * gamma_ratio(z, base) if kind is sp.gamma else _polygamma(f.args[0], z, base)
            )
    for f in expr.atoms(sp.besseli):
        if f.order.is_Integer and 1 < f.order < 9:
            shifted[f] = sp.expand_func(f)
    return expr.xreplace(shifted)


def _polygamma(n: sp.Expr, z: sp.Expr, base: sp.Expr) -> sp.Expr:
    step = z - base
    between = sum((base + k) ** (-n - 1) for k in range(step)) - sum(
        (z + k) ** (-n - 1) for k in range(-step)
    )
    return sp.polygamma(n, base) + (-1) ** n * sp.factorial(n) * between


def _opaque(expr: sp.Expr) -> tuple[sp.Expr, dict[sp.Expr, sp.Expr]]:
    """`expr` as a ratio of polynomials, with symbols for its functions and roots, and the way back."""
    roots = [p for p in expr.atoms(sp.Pow) if p.base.is_Add and not p.exp.is_Integer]
    whole = [
        f for f in expr.atoms(*_WHOLE) if not (isinstance(f, sp.exp) and f.args[0].is_Mul and length(f) < 9)
    ]
    units = {f: f for f in [*whole, *roots, *(c for c in _CONSTANTS if expr.has(c))]}
    units |= {p: sp.sqrt(p.base) for p in roots if (2 * p.exp).is_Integer}
    names = {
        unit: sp.Dummy(positive=unit.is_positive)
        for unit in sorted(set(units.values()), key=sp.default_sort_key)
    }
    plain = expr.xreplace({f: names[unit] ** (1 if f == unit else 2 * f.exp) for f, unit in units.items()})
    return plain, {name: unit for unit, name in names.items() if plain.has(name)}


def _factored(expr: sp.Expr) -> sp.Expr:
    plain, back = _opaque(expr)
    found = sp.factor(sp.cancel(plain) if plain.has(sp.exp) else plain).xreplace(back)
    return _without_difference_of_squares(sp.powsimp(found, combine="exp") if found.has(sp.exp) else found)


def _by_function(expr: sp.Expr) -> sp.Expr:
    plain, back = _opaque(expr)
    groups: dict[sp.Expr, list[sp.Expr]] = {}
    for part in sp.Add.make_args(sp.expand(plain, power_base=False)):
        coefficient, function = part.as_independent(*back, sp.exp, as_Add=False)
        groups.setdefault(function, []).append(coefficient)
    return sp.Add(*(_factored((f * sp.Add(*group)).xreplace(back)) for f, group in groups.items()))


def _squared(expr: sp.Expr) -> sp.Expr:
    """With the square completed, as in (1 - gamma)^2 + pi^2/6: logarithms have a mean and a variance."""
    plain, back = _opaque(expr)
    front, rest = sp.factor(plain).as_independent(*back, as_Add=False)
    for name in (name for name, f in back.items() if f == sp.EulerGamma or isinstance(f, sp.polygamma)):
        factor, bracket = rest.as_independent(name, as_Add=False)
        if bracket.is_Add and bracket.is_polynomial(name) and sp.degree(bracket, name) == 2:
            a, b, c = sp.Poly(bracket, name).all_coeffs()
            square = sp.expand(name + sp.factor(b / (2 * a))) ** 2 + _shortest(
                sp.cancel(c / a - b**2 / (4 * a**2)).xreplace(back)
            )
            return (front * factor * sp.factor(a) * square).xreplace(back)
    raise NoClosedForm


def _without_difference_of_squares(product: sp.Expr) -> sp.Expr:
    """rho^2 - 1 in place of its two factors, but (N - 1)(N + 1) as it is."""
    powers = dict(product.as_powers_dict()) if product.is_Mul else {}
    for base in [b for b in powers if b.is_Add and len(b.args) == 2 and not b.is_integer]:
        for partner in (base.args[0] - base.args[1], base.args[1] - base.args[0]):
            if base in powers and powers[base].is_Integer and powers.get(partner) == powers[base]:
                merged, power = sp.expand(base * partner), powers.pop(base)
                return _without_difference_of_squares(
                    sp.Mul(*(b**k for b, k in powers.items() if b != partner), merged**power)
                )
    return product


def upright(expr: sp.Expr, probes: Probes | None) -> sp.Expr:
    """p (1 - p) in place of -p (p - 1)."""
    if (
        probes is None
        or expr.is_Atom
        or isinstance(expr, (Aggregate, sp.Integral, sp.Sum, sp.Derivative, sp.Piecewise))
    ):
        return expr
    if not (expr.is_Mul or (expr.is_Pow and expr.exp.is_Integer)):
        return expr.func(*(upright(arg, probes) for arg in expr.args))
    factors = []
    for factor in sp.Mul.make_args(expr):
        base, power = factor.as_base_exp()
        if not (base.is_Add and power.is_Integer):
            factors.append(
                factor
                if base.is_Atom and power.is_Atom
                else factor.func(*(upright(a, probes) for a in factor.args))
            )
            continue
        testable = (
            not base.has(Aggregate, sp.Derivative, sp.Integral, sp.Sum)
            and base.free_symbols <= probes.points.keys()
        )
        sign = -1 if testable and not base.is_nonnegative and np.all(probes.values(base) < 0) else 1
        factors += [sp.Integer(sign) ** power, upright(sign * base, probes) ** power]
    return sp.Mul(*factors)
