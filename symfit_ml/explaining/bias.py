"""The part of a worked solution on the bias and the efficiency of the estimators, where they are exact."""

from dataclasses import replace

import sympy as sp

from symfit_ml.explaining.blocks import Math
from symfit_ml.explaining.precision import expected, in_means
from symfit_ml.explaining.setting_up import is_whole
from symfit_ml.explaining.writer import Writer, all_fit, chain
from symfit_ml.notation.budget import within_budget
from symfit_ml.notation.vocabulary import Aggregate, Hat, Maximum, Mean, Minimum
from symfit_ml.symbolic.assessment import Assessment, conditions
from symfit_ml.symbolic.cumulants import random_statistics
from symfit_ml.symbolic.forms import gathered, ink, multiplied_out
from symfit_ml.symbolic.integration import attempt, integral
from symfit_ml.symbolic.moments import sample_expectation
from symfit_ml.symbolic.probes import Conditional, probes_of
from symfit_ml.symbolic.steps import NormalEquations, Root
from symfit_ml.symbolic.sums import masked, normal_form, statistics_of
from symfit_ml.symbolic.tidying import tidy

LONGEST = 45
"""A moment with more ink than this teaches nothing."""
BUDGET = 2_000_000
"""Function calls for one expectation. Those of textbook models need a fraction of this."""
METHODS = {
    "sum": "The expectation of a sum is the sum of the expectations, so",
    "products": "Multiply out the sums, and average each term over independent observations. That gives",
    "function": "The distribution of the sum follows from that of one observation. Averaging over it gives",
    "extreme": "The chance that all observations lie to one side of a value is a power of that for one. "
    "That gives the distribution of the extreme, and from it",
    "beside": "Given the extreme, the other observations are a sample from the density cut off there. "
    "Averaging over them, and then over the extreme, gives",
    "size": "The number of observations is Poisson, so",
}


def tell_bias(w: Writer) -> None:
    likelihood, solution = w.likelihood, w.solution
    if w.has_no_estimate:
        return
    w.heading("Bias and variance" if likelihood.edge_parameters else "Bias and efficiency")
    if w.criterion.factor == -2 and len(likelihood.params) > 1 and _is_linear(w):
        w.say(
            "Each estimator is linear in the {}, whose expectations lie on the true curve.",
            likelihood.data[0].symbol,
        )
        w.say(
            "So all are unbiased. Their covariance matrix is exactly {}, so they reach the bound.",
            Math(r"\mathcal{I}^{-1}"),
        )
        return
    together = [a for step in solution.steps if isinstance(step, NormalEquations) for a in step.parameters]
    explicit = [a for a in likelihood.parameters if a.name in solution.estimators and a not in together]
    explicit = [a for a in explicit if not solution.estimators[a.name].has(*likelihood.parameters)]
    # The spread about a large linear fit has moments of very many terms.
    explicit.sort(key=lambda a: ink(solution.estimators[a.name]))
    told = [a for a in explicit if not together and _tell_parameter(a, w)]
    if told:
        _tell_provisos(w)
    if rest := [Hat(a) for a in likelihood.parameters if a not in told]:
        w.paragraph()
        w.say("No exact bias is worked out for {}.", rest)
        if likelihood.edge_parameters:
            w.say("It can be measured on simulated samples.")
        else:
            w.say(
                "For large {} and a regular model, maximum likelihood becomes unbiased, "
                "and its variance reaches the bound.",
                likelihood.size,
            )


def _tell_provisos(w: Writer) -> None:
    w.paragraph()
    if w.solution.provisos:
        w.say("These moments are those of the formula as it stands, even where it leaves the range.")
        w.say("Moving such an estimate back to the end of the range changes its bias and variance.")
    if w.constraint != 0:
        w.say("Only the observations were taken to vary here, and the constraint was held as given.")
        w.say("The bound counts both, so the variance cannot be compared with it.")


def _is_linear(w: Writer) -> bool:
    curve, parameters = w.likelihood.curve, w.likelihood.parameters
    return (
        curve is not None
        and not w.solution.equations
        and not any(curve.mean.diff(a).has(*parameters) for a in parameters)
    )


def _tell_parameter(a: sp.Symbol, w: Writer) -> bool:
    """Treat the power that the solver found first, such as sigma^2. False if nothing is exact."""
    isolated = (
        s.isolated[0] for s in w.solution.steps if isinstance(s, Root) and s.parameter == a and s.isolated
    )
    power = next((kernel for kernel in isolated if kernel.is_Pow and kernel.base == a), a)
    if not _tell_moments(power, a, w):
        return power != a and _tell_moments(a, a, w)
    if power != a and not (w.detail == "full" and _tell_moments(a, a, w)):
        w.say(
            "An expectation does not pass through a power, so these results do not carry over to {}.", Hat(a)
        )
    return True


def _tell_moments(target: sp.Expr, a: sp.Symbol, w: Writer) -> bool:
    found = Assessment(w.likelihood, target.xreplace({a: Hat(a)}), target)
    # A root of a sum of statistics, as from a quadratic, has no exact moments: the search would be wasted.
    if any(p.base.is_Add and not p.exp.is_Integer for p in masked(found.formula)[0].atoms(sp.Pow)):
        return False
    mean = within_budget(lambda: found.mean, BUDGET) if ink(found.formula) < LONGEST else None
    name = w.tex(found.statistic)
    if mean is None or ink(mean.value) > LONGEST:
        return False
    w.paragraph()
    if target != a:
        w.say("It is simpler to treat {} than {}.", found.statistic, Hat(a))
    _tell_method(found, w)
    _add_conditions(mean, w)
    row = _one_row(found, w)
    statements = [chain(expected(name), *[expected(w.tex(r)) for r in row], _formula(mean.value, w))]
    if found.bias != 0 and ink(found.bias) <= ink(mean.value) + 3:
        statements.append(rf"\operatorname{{bias}}({name}) = {_formula(found.bias, w)}")
    w.state(*statements)
    if found.bias == 0:
        w.say("So {} is unbiased.", found.statistic)
    else:
        w.say("So {} is biased.", found.statistic)
        if found.vanishes(found.bias):
            w.say("The bias vanishes for large {}.", w.likelihood.size)
        _tell_correction(found, w)
    if w.detail == "full" or (w.detail == "normal" and not (w.likelihood.covariates and target != a)):
        _tell_variance(found, w)
    return True


def _formula(expr: sp.Expr, w: Writer) -> str:
    return w.tex(gathered(in_means(sp.ImmutableMatrix([expr]), w.likelihood)[0]))


def _add_conditions(moment: Conditional, w: Writer) -> None:
    if found := conditions([moment], w.likelihood):
        w.punctuate(",")
        w.say("for {},", found)


def _one_row(found: Assessment, w: Writer) -> list[sp.Expr]:
    """The summand, if the estimator is the plain mean of something that is alike in every row."""
    formula, likelihood = found.formula, w.likelihood
    alike = not likelihood.covariates and likelihood.expected_size is None
    return (
        [formula.summand]
        if alike and isinstance(formula, Mean) and not formula.summand.has(Aggregate)
        else []
    )


def _tell_method(found: Assessment, w: Writer) -> None:
    """How the moments of this kind of statistic are found. Each argument is given once."""
    formula = normal_form(found.formula, w.likelihood)
    names = {statistic: sp.Dummy() for statistic in random_statistics(formula, w.likelihood)}
    plain = formula.xreplace(names)
    if formula.has(Minimum, Maximum):
        kind = "beside" if any(isinstance(s, Mean) for s in names) else "extreme"
    elif not names or not plain.is_polynomial(*names.values()):
        kind = "function" if names else "size"
    else:
        kind = "products" if any(plain.diff(name).has(*names.values()) for name in names.values()) else "sum"
    if kind == "sum" and w.likelihood.expected_size is not None:
        w.say("Take any size {}.", Math(rf"{w.size} \geq 1"))
    worked = {"products": _tell_terms, "extreme": _tell_extreme}.get(kind)
    if w.detail == "brief" or not (worked and worked(found, formula, w)):
        w.say("In the same way" if kind in w.explained else METHODS[kind])
    w.explained.add(kind)


def _tell_terms(found: Assessment, formula: sp.Expr, w: Writer) -> bool:
    """Multiply out a variance, and take the expectation of each of its two terms."""
    formula = multiplied_out(formula)
    terms = [term.as_coeff_Mul()[1] for term in sp.Add.make_args(formula)]
    values = [sample_expectation(term, w.likelihood) for term in terms] if len(terms) == 2 else [None]
    if None in values:
        return False
    identity = f"{w.tex(found.statistic)} = {w.tex(formula)}"
    w.lines.append(identity)
    w.say("Multiplied out, {}. The observations are independent, so", Math(identity))
    w.state(
        *(f"{expected(w.tex(t))} = {w.tex(multiplied_out(v))}" for t, v in zip(terms, values, strict=True))
    )
    w.say("Together these give")
    return True


def _tell_extreme(found: Assessment, formula: sp.Expr, w: Writer) -> bool:
    """The distribution of the smallest or the largest observation."""
    likelihood, (variable,) = w.likelihood, w.likelihood.data
    extreme, *others = statistics_of(formula)
    if others or extreme.summand != variable.symbol or not is_whole(likelihood):
        return False
    u, largest = (
        sp.Symbol(w.letter("u", "v", "z").name, **variable.symbol.assumptions0),
        isinstance(extreme, Maximum),
    )
    side = "below" if largest else "above"
    cut = replace(variable, high=u) if largest else replace(variable, low=u)
    probes = probes_of(replace(likelihood, known=(*likelihood.known, replace(variable, symbol=u))))
    chance = attempt(lambda: tidy(integral(likelihood.term, sp.S.One, cut, probes), probes))
    if chance is None:
        return False
    w.say(
        f"The {'largest' if largest else 'smallest'} observation lies {side} {{}} only if all {{}} do, so",
        u,
        likelihood.size,
    )
    power = w.tex(sp.Pow(chance, likelihood.size, evaluate=False))
    w.show(rf"\Pr\left({w.tex(extreme)} {'<' if largest else '>'} {w.tex(u)}\right) = {power}")
    w.say("Its density follows by differentiating. Averaging over that gives")
    return True


def _tell_correction(found: Assessment, w: Writer) -> None:
    assert found.mean is not None
    factor = sp.cancel(found.target / found.mean.value)
    if not factor.has(*w.likelihood.parameters) and ink(factor) < 15:
        w.say("A factor {} would remove it.", factor)


def _tell_variance(found: Assessment, w: Writer) -> None:
    variance = found.variance
    if variance is None or ink(variance.value) > LONGEST:
        return
    row = [rf"\frac{{\operatorname{{Var}}({w.tex(r)})}}{{{w.size}}}" for r in _one_row(found, w)]
    statement = chain(rf"\operatorname{{Var}}({w.tex(found.statistic)})", *row, _formula(variance.value, w))
    if not all_fit([statement]):
        return
    w.say("Independent variances add, so" if row else "The variance of the estimator is")
    _add_conditions(variance, w)
    w.state(statement)
    efficiency = found.efficiency
    if efficiency is None or ink(efficiency) > LONGEST / 2:
        return
    if found.bias != 0:
        w.say("The bias changes the bound to {}.", found.bound)
    if efficiency == 1:
        w.say("The variance equals the bound, so the estimator is efficient.")
    else:
        w.say("The efficiency, the bound over the variance, is {}.", efficiency)
