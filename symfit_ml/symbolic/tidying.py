"""Results of integration in the form that a textbook would print."""

import sympy as sp

from symfit_ml.symbolic.euler import gamma_ratio
from symfit_ml.symbolic.integration import attempt

_SPECIAL = (sp.polygamma, sp.log, sp.atan, sp.Piecewise, sp.besseli, sp.gamma, sp.erf, sp.zeta)


def tidy(expr: sp.Expr) -> sp.Expr:
    """The shortest of a few equal forms: factored as a whole, or term by term in its special functions."""
    if expr.is_Atom:
        return expr
    expr = _common_arguments(expr)
    forms = [attempt(lambda: _factored(expr)), attempt(lambda: _by_function(expr))]
    return min((form for form in (*forms, expr) if form is not None), key=_length)


def _length(expr: sp.Expr) -> int:
    """Symbols and numbers as they would be printed, so that a sign costs nothing."""
    if expr.is_Atom:
        return 0 if expr == -1 else 1
    return sum(map(_length, expr.args)) + (2 if expr.is_Add else 3 if expr.is_Function else 0)


def _common_arguments(expr: sp.Expr) -> sp.Expr:
    """Gamma and polygamma functions whose arguments differ by whole numbers, all at one of them."""
    shifted: dict[sp.Expr, sp.Expr] = {}
    for kind in (sp.gamma, sp.polygamma):
        bases: list[sp.Expr] = []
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
    """`expr` as a ratio of polynomials, with symbols for its functions, and the way back."""
    functions = [f for f in expr.atoms(sp.Function) if not isinstance(f, sp.exp)]
    powers = [p for p in expr.atoms(sp.Pow) if p.base.is_Add and not p.exp.is_Rational]
    names = {f: sp.Dummy() for f in sorted(functions + powers, key=sp.default_sort_key)}
    return expr.xreplace(names), {name: f for f, name in names.items()}


def _factored(expr: sp.Expr) -> sp.Expr:
    plain, back = _opaque(expr)
    return _upright(
        sp.powsimp(sp.factor(sp.cancel(plain) if plain.has(sp.exp) else plain).xreplace(back), combine="exp")
    )


def _by_function(expr: sp.Expr) -> sp.Expr:
    plain, back = _opaque(expr)
    special = [name for name, f in back.items() if isinstance(f, _SPECIAL)]
    groups: dict[sp.Expr, list[sp.Expr]] = {}
    for part in sp.Add.make_args(sp.expand(plain, power_base=False)):
        coefficient, function = part.as_independent(*special, sp.exp, as_Add=False)
        groups.setdefault(function, []).append(coefficient)
    parts = [_factored((f * sp.Add(*group)).xreplace(back)) for f, group in groups.items()]
    return sp.Add(*parts)


def _upright(product: sp.Expr) -> sp.Expr:
    """p (1 - p) in place of -p (p - 1), and 1 - rho^2 in place of its two factors."""
    powers: dict[sp.Expr, sp.Expr] = {}
    for factor in sp.Mul.make_args(product):
        base, power = factor.as_base_exp()
        powers[base] = powers.get(base, 0) + power
    for base in [b for b in powers if b.is_Add and len(b.args) == 2]:
        for partner in (base.args[0] - base.args[1], base.args[1] - base.args[0]):
            if (
                base in powers
                and powers[base].is_Integer
                and powers.get(partner) == powers[base]
                and not _counts(base)
            ):
                powers[sp.expand(base * partner)] = powers.pop(base)
                del powers[partner]
    flippable = [
        b for b, k in powers.items() if b.is_Add and k.is_odd and not b.is_nonnegative and not _counts(b)
    ]
    number = sp.Mul(*(b**k for b, k in powers.items() if b.is_Number and k.is_Integer))
    flippable.sort(key=lambda b: (not b.as_coeff_Add()[0].is_negative, sp.default_sort_key(b)))
    below_one = [b for b in flippable if b.as_coeff_Add()[0].is_negative]
    flipped = (below_one or flippable)[:1] if number.is_negative else []
    factors = [(-b if b in flipped else b) ** k for b, k in powers.items()]
    return sp.Mul(*factors, (-1) ** len(flipped))


def _counts(bracket: sp.Expr) -> bool:
    """N - 1 stays as it is."""
    return bool(bracket.is_integer)
