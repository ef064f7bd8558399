"""The part of a worked solution on the bias and the efficiency of the estimators, where they are exact."""

import sympy as sp

from symfit_ml.explaining.blocks import Math
from symfit_ml.explaining.precision import expected, in_means
from symfit_ml.explaining.writer import Writer, all_fit
from symfit_ml.notation.vocabulary import Hat, Maximum, Minimum
from symfit_ml.symbolic.assessment import Assessment, conditions
from symfit_ml.symbolic.cumulants import random_statistics
from symfit_ml.symbolic.forms import gathered, ink
from symfit_ml.symbolic.probes import Conditional
from symfit_ml.symbolic.steps import NormalEquations, Root
from symfit_ml.symbolic.sums import normal_form

LONGEST = 45
"""A moment with more ink than this teaches nothing."""


def tell_bias(w: Writer) -> None:
    likelihood, solution = w.likelihood, w.solution
    w.heading("Bias and efficiency")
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
    told = [a for a in explicit if not together and _tell_parameter(a, w)]
    if rest := [Hat(a) for a in likelihood.parameters if a not in told]:
        w.paragraph()
        w.say("No exact bias is worked out for {}.", rest)
        if likelihood.edge_parameters:
            w.say("It can be measured on simulated samples.")
        else:
            w.say(
                "For large {} the bias of maximum likelihood vanishes, and the variance approaches the bound.",
                likelihood.size,
            )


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
        w.say("An expectation does not pass through a root, so {} has a bias of its own.", Hat(a))
    return True


def _tell_moments(target: sp.Expr, a: sp.Symbol, w: Writer) -> bool:
    found = Assessment(w.likelihood, target.xreplace({a: Hat(a)}), target)
    mean, name = found.mean, w.tex(found.statistic)
    if mean is None or ink(mean.value) > LONGEST:
        return False
    w.paragraph()
    w.say(_method(found, w))
    _add_conditions(mean, w)
    statements = [f"{expected(name)} = {_formula(mean.value, w)}"]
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
    if w.detail != "brief":
        _tell_variance(found, w)
    return True


def _formula(expr: sp.Expr, w: Writer) -> str:
    return w.tex(gathered(in_means(sp.ImmutableMatrix([expr]), w.likelihood)[0]))


def _add_conditions(moment: Conditional, w: Writer) -> None:
    if found := conditions([moment], w.likelihood):
        w.punctuate(",")
        w.say("for {},", found)


def _method(found: Assessment, w: Writer) -> str:
    """How the moments of this kind of statistic are found. Each argument is given once."""
    formula = normal_form(found.formula, w.likelihood)
    names = {statistic: sp.Dummy() for statistic in random_statistics(formula, w.likelihood)}
    plain = formula.xreplace(names)
    if formula.has(Minimum, Maximum):
        words = "An extreme lies within a limit only if all observations do. Its distribution then gives"
    elif not names:
        words = "The size is Poisson, so"
    elif not plain.is_polynomial(*names.values()):
        words = "The sum's distribution follows from that of one observation. Averaging over it gives"
    elif any(plain.diff(name).has(*names.values()) for name in names.values()):
        words = "Multiply out the sums, and average each term over independent observations. That gives"
    else:
        words = "The expectation of a sum is the sum of the expectations, so"
    repeated = words in w.explained
    w.explained.add(words)
    return "In the same way" if repeated else words


def _tell_correction(found: Assessment, w: Writer) -> None:
    assert found.mean is not None
    factor = sp.cancel(found.target / found.mean.value)
    if not factor.has(*w.likelihood.parameters) and ink(factor) < 15:
        w.say("Multiplying it by {} removes the bias.", factor)


def _tell_variance(found: Assessment, w: Writer) -> None:
    variance = found.variance
    if variance is None or ink(variance.value) > LONGEST:
        return
    statement = rf"\operatorname{{Var}}({w.tex(found.statistic)}) = {_formula(variance.value, w)}"
    if not all_fit([statement]):
        return
    w.say("Its variance is")
    _add_conditions(variance, w)
    w.state(statement)
    efficiency, bias = found.efficiency, "" if found.bias == 0 else " for an estimator with this bias"
    if efficiency == 1:
        w.say(f"That equals the bound{bias}, so the estimator is efficient.")
    elif efficiency is not None and ink(efficiency) < LONGEST / 2:
        w.say(f"The bound{bias}, over this variance, is the efficiency: {{}}.", efficiency)
