"""The solver's steps in words and displayed equations."""

from collections.abc import Sequence
from functools import singledispatch

import sympy as sp

from symfit_ml.explaining.blocks import Math
from symfit_ml.explaining.writer import Writer, all_fit, chain, plural
from symfit_ml.likelihood.display import range_latex
from symfit_ml.notation.vocabulary import Aggregate, Hat, Mean, Total
from symfit_ml.symbolic.derivatives import derivative
from symfit_ml.symbolic.edges import limits_of
from symfit_ml.symbolic.forms import as_totals, common_factor, gathered, ink
from symfit_ml.symbolic.signs import sign
from symfit_ml.symbolic.solution import NO_EQUATION, on_both_sides, reason
from symfit_ml.symbolic.steps import Deduced, Edge, Kink, NormalEquations, Rearranged, Root, Step, Unsolved
from symfit_ml.symbolic.sums import masked, normal_form

MOST_SHOWN = 6
"""Of more parameters than this, only the first derivatives are written out."""


def scaled(w: Writer, *by: sp.Symbol) -> sp.Expr:
    """A derivative of the criterion."""
    terms = sp.Add.make_args(derivative(w.likelihood, *by))
    return sp.Add(*(w.criterion.factor * term for term in terms))


def smooth_parameters(w: Writer) -> list[sp.Symbol]:
    """The parameters in which the slope vanishes at the estimate."""
    rough = {
        s.parameter for s in w.solution.steps if isinstance(s, Unsolved) and s.obstacle in ("support", "kink")
    }
    return [a for a in w.likelihood.parameters if a.name not in w.solution.edges and a not in rough]


def tell_estimators(w: Writer) -> None:
    steps, smooth = w.solution.steps, smooth_parameters(w)
    w.heading(plural(w.likelihood.params, "The estimator", "The estimators"))
    first = [step for step in steps if isinstance(step, Edge | Kink)]
    for edge in first:
        _tell(edge, w)
    if ends := [step for step in steps if isinstance(step, Deduced) and step.parameter not in smooth]:
        w.say("The two ends give")
        w.state(*(f"{w.hats(step.parameter)} = {w.tex(gathered(step.formula))}" for step in ends))
    unsolved = [step for step in steps if isinstance(step, Unsolved)]
    _tell_unsolved([step for step in unsolved if step.parameter not in smooth], w)
    if smooth:
        _tell_scores(smooth, w)
    for step in steps:
        if step not in (*first, *ends, *unsolved):
            _tell(step, w)
    _tell_unsolved([step for step in unsolved if step.parameter in smooth], w)
    if w.solution.provisos:
        provisos = [Math(w.tex(on_both_sides(w.solution.hatted, c))) for c in w.solution.provisos]
        if all_fit([proviso.latex for proviso in provisos], 1):
            w.say("This needs {}.", provisos)
            w.say("For any other sample the {} lies at an end of the range.", w.criterion.extreme)


def _tell_scores(smooth: list[sp.Symbol], w: Writer) -> None:
    shown = smooth if len(smooth) <= MOST_SHOWN else smooth[:2]
    w.paragraph()
    others = len(smooth) < len(w.likelihood.params)
    lead = f"At the {w.criterion.extreme}, the " + plural(smooth, "derivative", "derivatives")
    w.say(lead + " by {}" * others + plural(smooth, " vanishes:", " vanish:"), *[smooth] * others)
    for a in shown:
        statement = f"{w.derivative(a)} = {w.tex(scaled(w, a))} = 0"
        last = a == shown[-1]
        w.state(statement if all_fit([statement], 3) else f"{w.derivative(a)} = 0", end="." if last else ",")
    if shown != smooth:
        w.say("The others are alike.")


@singledispatch
def _tell(step: Step, w: Writer) -> None:
    raise NotImplementedError(type(step))


def _tell_limits(quantity: sp.Expr, low: sp.Expr | None, high: sp.Expr | None, w: Writer) -> None:
    w.say(
        "Likewise,"
        if "support" in w.explained
        else "No observation may lie outside the support, which requires"
    )
    w.explained.add("support")
    sides = [w.tex(side) for side in (low, quantity, high) if side is not None]
    w.state(r" \geq ".join(sides[::-1]) if high is None else r" \leq ".join(sides))


@_tell.register
def _(step: Edge, w: Writer) -> None:
    _tell_limits(step.quantity, step.low, step.high, w)
    if not step.direction:
        w.say("Between these limits the likelihood does not change with {}.", step.quantity)
        w.say("Every such value is a maximum, and by convention we take the midpoint:")
    else:
        trend, end = ("rises", "largest") if step.direction > 0 else ("falls", "smallest")
        plain = step.quantity.is_Symbol and step.slope == derivative(w.likelihood, step.quantity)
        if shown := plain and w.detail != "brief":
            w.say("There the slope never vanishes:")
            relation = ">" if step.direction * w.criterion.factor > 0 else "<"
            w.state(f"{w.derivative(step.quantity)} = {w.tex(scaled(w, step.quantity))} {relation} 0")
        lead = "So the" if shown else "With the other end held, the" if not plain else "The"
        w.say(
            f"{lead} likelihood {trend} as {{}} grows, and is highest at the {end} value allowed:",
            step.quantity,
        )
    w.state(f"{w.hats(step.quantity)} = {w.tex(gathered(step.formula))}")


@_tell.register
def _(step: Kink, w: Writer) -> None:
    w.say(
        "The slope in {} jumps wherever {} passes one of the {}. In between it is",
        step.parameter,
        step.centre,
        step.values,
    )
    w.state(f"{w.derivative(step.parameter)} = {w.tex(scaled(w, step.parameter))}")
    w.say("The sum counts the points on one side, less those on the other.")
    w.say("The likelihood therefore rises towards the middle point from both sides:")
    w.state(f"{w.hats(step.parameter)} = {w.tex(step.formula)}")
    w.say(
        "For even {} the top is flat between the two middle points, and we take their midpoint.",
        w.likelihood.size,
    )


@_tell.register
def _(step: Root, w: Writer) -> None:
    a = step.parameter
    earlier = w.solution.steps[: w.solution.steps.index(step)]
    pending = [b for b in step.substituted if _is_pending(b, earlier)]
    shown = _tell_clearing(step, pending, w)
    left, right = _collected(_in_kind(step.equation, step, w), a, w)
    lead = "Hence" if shown else "This gives"
    if (pending or step.degree > 1) and left not in (a, step.isolated and step.isolated[0]):
        put_in = "Substitute for {} and collect" if pending else "{}Collect"
        w.say(put_in + " the terms in {}:", [Hat(b) for b in pending], Hat(a))
        w.state(f"{w.hats(left)} = {w.hats(right)}", about=[left, right])
        lead = "Hence"
    elif pending:
        w.say("Substituting for {}", [Hat(b) for b in pending])
        lead = "leaves"
    if step.isolated and (step.source or step.isolated[0] != left):
        w.say(lead)
        kernel, value = step.isolated
        w.state(chain(w.hats(kernel), w.hats(value), _written_out(value, w, step.open)), about=[value])
        lead = "Hence"
    if step.degree > 1:
        w.say("This is a quadratic in {}.", Math(w.hats(step.isolated[0] if step.isolated else a)))
    _tell_discarded(step, w)
    w.say("That leaves" if step.discarded else lead)
    _state_estimator(a, step.formula, w, step.open)


def _in_kind(expr: sp.Expr, step: Root, w: Writer) -> sp.Expr:
    """In sums or in means, whichever the result of the step is in."""
    return as_totals(expr, w.likelihood) if step.formula.has(Total) else expr


def _is_pending(parameter: sp.Symbol, earlier: Sequence[Step]) -> bool:
    own = [s for s in earlier if isinstance(s, Root | Deduced) and s.parameter == parameter]
    return bool(own) and isinstance(own[-1], Root) and bool(own[-1].open)


def _tell_clearing(step: Root, pending: list[sp.Symbol], w: Writer) -> bool:
    """Say what to multiply the equation by, and show the result unless it is all but the answer."""
    if step.source is None:
        w.say("Now solve for {}.", Hat(step.parameter))
        return False
    likelihood, apart = w.likelihood, {step.parameter, *pending}
    terms = [
        sp.factor_terms(_in_kind(normal_form(t, likelihood, apart), step, w))
        for t in sp.Add.make_args(scaled(w, step.source))
    ]
    multiplier = 1 / common_factor(terms, likelihood)
    cleared = sp.Add(*(term * multiplier for term in terms))
    which = ("the equation for {}", step.source) if len(smooth_parameters(w)) > 1 else ("{}", "the equation")
    if multiplier == 1:
        w.say(
            f"Split the sums in {which[0]}" if step.formula.has(Aggregate) else f"Take {which[0]}", which[1]
        )
    elif sp.numer(multiplier) == 1:
        w.say(f"Divide {which[0]} by {{}}", which[1], 1 / multiplier)
    else:
        w.say(f"Multiply {which[0]} by {{}}", which[1], multiplier)
    statement = f"{w.hats(cleared)} = 0"
    obvious = len(cleared.args) <= (2 if step.isolated else 3) and not any(
        t.has(sp.Add) for t in masked(cleared)[0].args
    )
    obvious &= not cleared.has(sp.sin, sp.cos) and multiplier != 1
    obvious |= step.degree > 1 and not pending and w.detail != "full"
    obvious &= not pending and not (step.isolated and w.detail == "full")
    shown = w.detail != "brief" and not obvious and all_fit([statement])
    w.punctuate(":" if shown else ".")
    if shown:
        w.state(statement, about=[cleared])
    return shown


def _collected(equation: sp.Expr, unknown: sp.Symbol, w: Writer) -> tuple[sp.Expr, sp.Expr]:
    """Terms in the unknown on the left, each power with its coefficient, and the rest on the right."""
    plain, back = masked(equation)
    size = w.likelihood.size
    plain /= size ** min(term.as_powers_dict().get(size, 0) for term in sp.Add.make_args(plain))
    powers: dict[sp.Expr, sp.Expr] = {}
    for term in sp.Add.make_args(sp.expand_mul(plain)):
        coefficient, power = term.as_independent(unknown, as_Add=False)
        powers[power] = powers.get(power, 0) + coefficient
    rest = powers.pop(sp.S.One, sp.S.Zero)
    leading = powers[max(powers, key=ink)]
    turn = sign(leading.xreplace(back), w.likelihood) or (-1 if leading.could_extract_minus_sign() else 1)
    left = sp.Add(*(sp.expand_mul(turn * coefficient) * power for power, coefficient in powers.items()))
    return left.xreplace(back), sp.expand_mul(-turn * rest).xreplace(back)


def _tell_discarded(step: Root, w: Writer) -> None:
    allowed = Math(range_latex(w.likelihood.variables[step.parameter.name]))
    worst = "minimum" if w.criterion.factor > 0 else "maximum"
    outside = [d for d in step.discarded if d.objection in ("below", "above", "outside")]
    if len(outside) > 1:
        w.say("The other roots lie outside the range {}.", allowed)
    for d in step.discarded:
        mirrored, root = d.root == -step.formula, Math(w.hats(d.root))
        name = (
            ("The negative root",)
            if mirrored
            else ("The root {}", root)
            if ink(d.root) < 30
            else ("The other root",)
        )
        if d in outside and len(outside) == 1:
            negative = not mirrored and d.objection == "below" and sign(d.root, w.likelihood) == -1
            why = " is never positive, so it" if negative else ""
            w.say(name[0] + why + " lies outside the range {}.", *name[1:], allowed)
        elif d.objection == "minimum":
            w.say(f"{name[0]} is a {worst} of {{}}, as the second derivative shows.", *name[1:], w.name)
        elif d.objection == "twin":
            w.say(f"{name[0]} gives the same distribution, so nothing is lost by dropping it.", *name[1:])
        elif d.objection == "not real":
            w.say(f"{name[0]} is not real.", *name[1:])


def _written_out(formula: sp.Expr, w: Writer, unknown: Sequence[sp.Symbol]) -> str:
    """A formula with the estimates that are simply means put in."""
    return w.tex(gathered(w.solution.hatted(formula, unknown)))


def _state_estimator(
    parameter: sp.Symbol, formula: sp.Expr, w: Writer, unknown: Sequence[sp.Symbol] = ()
) -> None:
    sides = [w.hats(parameter), _written_out(formula, w, unknown)]
    if isinstance(formula, Mean) and w.has_bar(formula) and "bar" not in w.explained:
        w.explained.add("bar")
        sides.insert(1, w.as_sum(formula))
    if all_fit([chain(*sides)], 3):
        w.state(chain(*sides), about=[formula])
    else:
        w.say("a formula for {} that is too long to print.", Hat(parameter))


@_tell.register
def _(step: Deduced, w: Writer) -> None:
    before = next(s for s in w.solution.steps if isinstance(s, Root) and s.parameter == step.parameter)
    if before.formula == step.formula:
        w.say("With that, the formula for {} is complete.", Hat(step.parameter))
    else:
        w.say("Substituting back gives")
        _state_estimator(step.parameter, step.formula, w)


@_tell.register
def _(step: Rearranged, w: Writer) -> None:
    w.say(
        "The equations for {} are coupled, but they are linear in the means over the sample.", step.parameters
    )
    w.say("Solved for those, they read")
    w.state(*(f"{w.hats(statistic)} = {w.hats(value)}" for statistic, value in step.moments))


@_tell.register
def _(step: NormalEquations, w: Writer) -> None:
    estimates = sp.ImmutableMatrix([Hat(a) for a in step.parameters])
    matrix, vector = w.solution.hatted(step.matrix), w.solution.hatted(step.vector)
    if len(estimates) <= 3:
        rows = [
            f"{w.tex(left)} = {w.tex(right)}" for left, right in zip(matrix * estimates, vector, strict=True)
        ]
    else:
        rows = [
            f"{w.tex(matrix)} {w.tex(estimates)} = {w.tex(vector)}".replace(
                rf"\sum_{{i=1}}^{{{w.size}}}", r"\sum_i"
            )
        ]
    w.say("The equations for {} are linear in them.", step.parameters)
    if len(estimates) <= MOST_SHOWN and all_fit(rows, 1):
        w.say("Collecting the terms gives the normal equations:")
        for row in rows:
            w.state(row, end="." if row == rows[-1] else ",")
    else:
        _tell_general_system(step, w)
    w.say("A linear system is solved in one step, with no iteration.")
    w.paragraph()


def _tell_general_system(step: NormalEquations, w: Writer) -> None:
    curve, (matrix, vector) = w.likelihood.curve, (w.tex(w.letter(*names)) for names in ("AMG", "vub"))
    w.say("With the estimates in a column {}, they are the normal equations", Math(r"\hat{\theta}"))
    if curve is None or curve.mean.xreplace(dict.fromkeys(step.parameters, sp.S.Zero)) != 0:
        entries = (
            rf"{matrix}_{{jk}} = -\frac{{\partial^2 \ln L}}{{\partial \theta_j\,\partial \theta_k}}",
            rf"{vector}_j = \left.\frac{{\partial \ln L}}{{\partial \theta_j}}\right|_{{\theta = 0}}",
        )
        w.show(rf"{matrix} \hat{{\theta}} = {vector}", *entries)
        return
    basis, weight = w.tex(w.letter("f", "g", "h")), w.tex(curve.sigma**2)
    w.show(
        rf"{matrix} \hat{{\theta}} = {vector}",
        rf"{matrix}_{{jk}} = \sum_i \frac{{{basis}_{{ji}}\,{basis}_{{ki}}}}{{{weight}}}",
        rf"{vector}_j = \sum_i \frac{{{basis}_{{ji}}\,{w.tex(w.likelihood.data[0].symbol)}}}{{{weight}}}",
    )
    functions = [curve.mean.diff(a) for a in step.parameters]
    w.say(
        "Here {} is what multiplies parameter {} in the curve: {}.",
        Math(f"{basis}_{{ji}}"),
        Math("j"),
        functions,
    )


def _tell_slope(step: Unsolved, w: Writer) -> None:
    a, statement = step.parameter, f"{w.derivative(step.parameter)} = {w.tex(scaled(w, step.parameter))}"
    if step.obstacle == "support" and (limits := limits_of(a, w.likelihood)):
        _tell_limits(a, *limits, w)
    if all_fit([statement], 3):
        w.say(
            "Inside the support the slope is"
            if step.obstacle == "support"
            else "Between the kinks the slope is"
        )
        w.state(statement)


def _tell_unsolved(steps: list[Unsolved], w: Writer) -> None:
    """Why there is no formula, and what must be solved in its place."""
    for step in steps:
        if step.obstacle in ("support", "kink"):
            _tell_slope(step, w)
        put_in = [b for b in step.substituted if b in w.solution.shown]
        statement = " = ".join(w.tex(w.solution.hatted(side)) for side in w.solution.sides(step))
        changed = put_in or (not step.equation.has(Aggregate) or step.obstacle != "inside")
        changed = changed and not step.equation.has(sp.Integral, sp.Sum)
        if step.obstacle not in NO_EQUATION and changed and all_fit([statement]):
            if put_in:
                w.say(
                    "Substitute {} into the equation for {}, and simplify:",
                    [Hat(b) for b in put_in],
                    step.parameter,
                )
            elif len(smooth_parameters(w)) > 1:
                w.say("The equation for {} simplifies to", step.parameter)
            else:
                w.say("This simplifies to")
            w.state(statement, about=[step.equation])
    for obstacle in dict.fromkeys(step.obstacle for step in steps):
        names = [Hat(step.parameter) for step in steps if step.obstacle == obstacle]
        w.say(f"There is no closed form for {{}}: {reason(obstacle, len(names))}.", names)
    if any(step.obstacle not in NO_EQUATION for step in steps):
        w.say("The solution must be found numerically.")
    elif any(step.obstacle != "flat" for step in steps):
        w.say(f"The {w.criterion.extreme} must be found numerically.")
