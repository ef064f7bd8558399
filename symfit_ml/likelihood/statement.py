"""From a formula and its declarations to the record of a log-likelihood."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef

from symfit_ml.errors import ModelError, NoUniqueMaximumError
from symfit_ml.likelihood.declarations import Declared, declare, with_assumptions_of
from symfit_ml.likelihood.distributions import density_and_support, is_random
from symfit_ml.likelihood.expressions import expression, own_symbols, with_totals
from symfit_ml.likelihood.limits import MAX_PARAMETERS, require_few
from symfit_ml.likelihood.logarithms import expand_logs
from symfit_ml.likelihood.ranges import Ranges, Role, bounded, describe
from symfit_ml.likelihood.realness import narrowed
from symfit_ml.likelihood.record import Curve, Likelihood, Variable
from symfit_ml.likelihood.support import without_zero_branches
from symfit_ml.likelihood.whole import split
from symfit_ml.notation.names import Names
from symfit_ml.notation.printing import text
from symfit_ml.notation.reading import read_formula
from symfit_ml.notation.vocabulary import CONST, Aggregate, Hat


class AbsentParameterError(ModelError, NoUniqueMaximumError):
    """A parameter that ln L does not hold: a fault of the model, and a ridge of every fit."""


@dataclass(frozen=True)
class _Draft:
    """Formulas that have been read, with a role for each of their names."""

    formulas: tuple[sp.Expr, ...]
    ranges: Ranges
    size: sp.Symbol
    own: dict[str, sp.Symbol]


def state(logp: Any, data: Any, params: Any = None, known: Any = (), covariates: Any = ()) -> Likelihood:
    """The likelihood with this ln P of one observation, or this whole ln L."""
    if is_random(logp):
        raise ModelError(
            f"{logp} is a random variable, and not the logarithm of a density. Use Model.from_pdf."
        )
    draft = _draft([logp], _declared(logp, data, params, known, covariates), params is None)
    return _likelihood(draft.formulas[0], draft)


def state_pdf(
    pdf: Any, data: Any = None, params: Any = None, known: Any = (), covariates: Any = ()
) -> Likelihood:
    """The likelihood with this density, or with that of a `sympy.stats` variable."""
    declared = _declared(pdf, data, params, known, covariates)
    if is_random(pdf):
        pdf, declared = _of_random_variable(pdf, declared)
    draft = _draft([pdf], declared, params is None)
    density = draft.formulas[0]
    if density.has(CONST) and CONST not in sp.Mul.make_args(density):
        raise ModelError(
            '"+ const" belongs to a logarithm. For a density up to a factor, pass normalise=True.'
        )
    constant = CONST if density.has(CONST) else 0
    return _likelihood(sp.log(density.xreplace({CONST: sp.S.One}), evaluate=False) + constant, draft)


def state_curve(
    curve: Any, data: Any = "y", covariates: Any = "x", params: Any = None, known: Any = (), sigma: Any = None
) -> Likelihood:
    """The Gaussian likelihood of one datum about a curve."""
    declared = _declared(curve, data, params, known, covariates)
    if hasattr(sigma, "__len__") and not isinstance(sigma, str):
        raise ModelError(
            "`sigma` is a number or a formula, and errors that differ from point to point belong in the "
            'sample: pass covariates=["x", "s > 0"] and sigma="s", and give a column s.'
        )
    draft = _draft([curve, 1 if sigma is None else sigma], declared, params is None)
    (mean, spread), ranges = draft.formulas, draft.ranges
    _require_curve(mean, spread, declared, draft)
    if sigma is None:
        name = _unused(("sigma", "s", "sigma_y"), {*ranges.variables, *declared.functions})
        spread = sp.Symbol(name, positive=True)
        ranges = Ranges(
            {**ranges.variables, name: Variable(spread, sp.S.Zero)}, {**ranges.roles, name: "known"}
        )
    datum = ranges.of("data")[0].symbol
    logp = -((datum - mean) ** 2) / (2 * spread**2) - sp.log(spread) - sp.log(2 * sp.pi) / 2
    likelihood = _likelihood(logp, replace(draft, ranges=ranges))
    shape = Curve(likelihood.working(mean), likelihood.working(spread), sigma_estimated=sigma is None)
    return replace(likelihood, curve=shape, complete=not spread.has(datum))


def names_of(likelihood: Likelihood) -> Names:
    """The names with which a formula about this model is read."""
    symbols = {name: variable.symbol for name, variable in likelihood.variables.items()}
    functions = {function.name: function.func for function in likelihood.functions}
    return Names(symbols, likelihood.columns, likelihood.size, functions)


def formula_in(likelihood: Likelihood, formula: Any) -> sp.Expr:
    """Text, a number or a SymPy expression about a model, in its working symbols."""
    if isinstance(formula, str):
        return read_formula(formula, names_of(likelihood))
    expr = likelihood.working(with_totals(expression(formula, "A formula"), likelihood.size)[0])
    strangers = {s.name for s in expr.free_symbols - {CONST, likelihood.size}} - likelihood.variables.keys()
    if strangers:
        raise ModelError(
            f"The model has no {', '.join(sorted(strangers))}. Its names are {', '.join(likelihood.variables)}."
        )
    return expr


def _declared(formula: Any, data: Any, params: Any, known: Any, covariates: Any) -> Declared:
    declared = declare({"data": data, "covariates": covariates, "params": params, "known": known})
    require_few(len(declared.ranges.of("params")), MAX_PARAMETERS, "parameters")
    # A bare S in `known` is a function if the formula has only S(x), which is never meant as a product.
    columns = "|".join(re.escape(v.name) for v in declared.ranges.of("data"))
    functions = dict(declared.functions)
    for variable in declared.ranges.of("known"):
        if isinstance(formula, str):
            word = rf"(?<![\w\\]){re.escape(variable.name)}(?!\w)"
            applied = (
                0
                < len(re.findall(rf"{word}\((?:{columns})(?:_i)?[,)]", formula))
                == len(re.findall(word, formula))
            )
        else:
            applied = variable.name in {
                f.name for f in expression(formula, "The formula").atoms(AppliedUndef)
            }
        if applied and variable.low == -sp.oo and variable.high == sp.oo:
            functions[variable.name] = sp.Function(variable.name)
    variables = {name: v for name, v in declared.ranges.variables.items() if name not in functions}
    return Declared(replace(declared.ranges, variables=variables), functions, declared.own)


def _of_random_variable(random: sp.Expr, declared: Declared) -> tuple[sp.Expr, Declared]:
    ranges, data = declared.ranges, declared.ranges.of("data")
    if len(data) > 1:
        raise ModelError(f"{random} is one random variable, but `data` declares {len(data)} names.")
    density, variable = density_and_support(random, data[0].name if data else None)
    own = own_symbols(sp.Tuple(variable.low, variable.high)) | dict(declared.own)
    own.setdefault(variable.name, sp.Symbol(variable.name))
    for narrower in data:
        variable = bounded(variable, narrower.low, lower=True, strict=narrower.low_open)
        variable = bounded(variable, narrower.high, lower=False, strict=narrower.high_open)
    ranges = Ranges({**ranges.variables, variable.name: variable}, {**ranges.roles, variable.name: "data"})
    return density, Declared(ranges, declared.functions, own)


def _draft(given: Sequence[Any], declared: Declared, open_params: bool) -> _Draft:
    ranges, own = declared.ranges, dict(declared.own)
    if not ranges.of("data"):
        raise ModelError(
            '`data` declares nothing. Name the random quantity, such as data="x" or data="t >= 0".'
        )
    size = sp.Symbol(
        _unused(("N", "n", "N_obs"), {*ranges.variables, *declared.functions}), integer=True, positive=True
    )
    functions = {name: sp.Function(name) for name in declared.functions}
    columns = tuple(variable.symbol for variable in ranges.of("data", "covariates"))
    names = Names(
        {name: v.symbol for name, v in ranges.variables.items()}, columns, size, functions, open=True
    )
    formulas = []
    for item in given:
        if isinstance(item, str):
            formula = read_formula(item, names)
        else:
            formula, lengths = with_totals(expression(item, "The formula"), size)
            own = own_symbols(formula) | own | {s.name: s for s in lengths if s.name == size.name}
        if not isinstance(formula, sp.Expr):
            raise ModelError(f"{formula} is a statement. Give the formula alone, with no equals sign.")
        formulas.append(formula)

    ends = [end for variable in ranges.variables.values() for end in (variable.low, variable.high)]
    everything = sp.Tuple(*formulas, *ends)
    for function in sorted(everything.atoms(AppliedUndef), key=str):
        if function.name not in functions:
            raise ModelError(f'The function {function} is not declared. Add "{function}" to `known`.')
    symbols = {symbol.name: symbol for symbol in everything.free_symbols - {CONST}}
    # On a blackboard, an undeclared n beside a sum is the sample size too.
    sizes = {size.name} | ({"n"} if everything.has(Aggregate) and size.name not in symbols else set())
    sizes -= ranges.variables.keys()
    undeclared = sorted(symbols.keys() - ranges.variables.keys() - sizes, key=_natural_order)
    if undeclared and not open_params:
        raise ModelError(
            f"{', '.join(undeclared)} {'is' if len(undeclared) == 1 else 'are'} not declared. Add to `params`, "
            f"`known` or `covariates`, or check the spelling; the declared names are {', '.join(ranges.variables)}."
        )
    require_few(len(undeclared), MAX_PARAMETERS, "parameters")
    variables = {**ranges.variables, **{name: Variable(sp.Symbol(name, real=True)) for name in undeclared}}
    roles: dict[str, Role] = {**ranges.roles, **dict.fromkeys(undeclared, "params")}
    ranges = Ranges(
        {n: with_assumptions_of(own.get(n, v.symbol), v) for n, v in variables.items()}, roles
    ).assumed()
    to_size = {symbols[name]: size for name in sizes & symbols.keys()}
    plain = {f: functions[f.name](*f.args) for f in everything.atoms(AppliedUndef)}
    return _Draft(
        tuple(ranges.working(f.xreplace(plain).xreplace(to_size)) for f in formulas), ranges, size, own
    )


def _unused(choices: Sequence[str], taken: set[str]) -> str:
    name = next((choice for choice in choices if choice not in taken), choices[-1])
    while name in taken:
        name += "0"
    return name


def _natural_order(name: str) -> list[tuple[int, str]]:
    """b2 comes before b10."""
    return [(len(part) if part.isdigit() else 0, part) for part in re.split(r"(\d+)", name)]


def _likelihood(formula: sp.Expr, draft: _Draft) -> Likelihood:
    ranges, expr = draft.ranges, formula.xreplace({CONST: sp.S.Zero})
    # Each step can open the way for another: x > 0 splits log(x/a), whose log(a) then shows that a > 0.
    for _ in range(2 * len(ranges.variables) + 2):
        before = (expr, ranges)
        expr, ranges = without_zero_branches(expand_logs(expr, ranges), ranges)
        ranges = narrowed(expr, ranges).assumed()
        expr = ranges.working(expr)
        if (expr, ranges) == before:
            break
    if expr.has(sp.I, sp.nan, sp.zoo, Hat) or any(part.is_infinite for part in sp.Add.make_args(expr)):
        raise ModelError(
            f"ln P = {text(expr)} is not a finite real formula on the declared ranges. Check the signs inside "
            "logarithms and roots. A name such as I or E must be declared, and an estimate cannot appear."
        )
    columns = [variable.symbol for variable in ranges.of("data") + ranges.of("covariates")]
    term, once = split(expr, columns, draft.size)
    symbols = [variable.symbol for variable in ranges.variables.values()] + [draft.size]
    likelihood = Likelihood(
        term,
        once,
        data=ranges.of("data"),
        params=ranges.of("params"),
        size=draft.size,
        known=ranges.of("known"),
        covariates=ranges.of("covariates"),
        functions=tuple(sorted(expr.atoms(AppliedUndef), key=str)),
        complete=not formula.has(CONST),
        originals=tuple((symbol, draft.own.get(symbol.name, sp.Symbol(symbol.name))) for symbol in symbols),
    )
    _require_parameters(likelihood)
    _require_limits(ranges)
    _require_functions(likelihood)
    return likelihood


def _require_parameters(likelihood: Likelihood) -> None:
    if not likelihood.params:
        raise ModelError("The model has no parameter to estimate. Name one in `params`.")
    held = likelihood.term.free_symbols | likelihood.once.free_symbols | set(likelihood.edge_parameters)
    for variable in likelihood.params:
        if variable.symbol not in held:
            raise AbsentParameterError(
                f"ln L does not depend on {variable.name}, so no sample can identify it. "
                "Check the spelling, or take it out of `params`."
            )
        flat = not likelihood.term.has(*likelihood.columns) and variable.symbol in likelihood.edge_parameters
        if variable.integer and not flat:
            raise ModelError(
                f"The parameter {variable.name} is a whole number, so ln L has no derivative by it. Declare it "
                "as real, or in `known` and compare the fits at each of its values."
            )


_MAY_LIMIT: dict[Role, tuple[Role, ...]] = {
    "data": ("data", "covariates", "params", "known"),
    "covariates": ("covariates", "known"),
    "params": ("params", "known"),
    "known": ("known",),
}


def _require_limits(ranges: Ranges) -> None:
    for name, variable in ranges.variables.items():
        role = ranges.roles[name]
        for other in ranges.within(sp.Tuple(variable.low, variable.high), *_MAY_LIMIT):
            if ranges.roles[other.name] not in _MAY_LIMIT[role]:
                raise ModelError(
                    f"In {describe(variable)}, a name in `{role}` is limited by {other.name}, which is in "
                    f"`{ranges.roles[other.name]}`. State this limit in the declaration of {other.name}."
                )


def _require_functions(likelihood: Likelihood) -> None:
    names = [function.name for function in likelihood.functions]
    for function in likelihood.functions:
        if names.count(function.name) > 1 or not set(function.args) <= set(likelihood.columns):
            raise ModelError(
                f"An unspecified function is a density of the data, such as {function.name}"
                f"({likelihood.data[0].name}), with the same arguments throughout; {text(function)} is not. "
                "Write the function out if it holds a parameter."
            )


def _require_curve(mean: sp.Expr, spread: sp.Expr, declared: Declared, draft: _Draft) -> None:
    data = draft.ranges.of("data")
    if len(data) != 1 or mean.has(data[0].symbol):
        raise ModelError(
            "A curve predicts one datum from the covariates. Declare that one in `data`, the others in "
            "`covariates`, and leave it out of the curve's formula."
        )
    if sp.Tuple(mean, spread).has(Aggregate, draft.size, CONST):
        raise ModelError(
            f"A curve and its sigma describe one point, so they cannot hold a sum, const or the sample size "
            f"{draft.size}. If {draft.size} is a parameter, declare it in `params`."
        )
    strangers = {s.name for s in spread.free_symbols - mean.free_symbols} - declared.ranges.variables.keys()
    if strangers:
        raise ModelError(
            f"sigma holds {', '.join(sorted(strangers))}, which is not declared. Add it to `covariates` if the "
            "sample gives it for each point, to `known` if it is one number, or to `params` to fit it."
        )
    if spread.is_nonpositive or spread.is_finite is False:
        raise ModelError(f"sigma is {text(spread)}, but an error must be positive and finite.")
