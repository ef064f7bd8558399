"""The part of a worked solution that puts in the sample: sums, estimates, errors and goodness of fit."""

import numpy as np
import sympy as sp

from symfit_ml.errors import SymfitMLError
from symfit_ml.explaining.arithmetic import digits_for, inputs_of, matrix_of, number, with_numbers
from symfit_ml.explaining.blocks import Line, Math, Table
from symfit_ml.explaining.curvature import hessian_at_estimate
from symfit_ml.explaining.iterations import tell_iterations
from symfit_ml.explaining.narration import smooth_parameters
from symfit_ml.explaining.writer import Writer, all_fit, chain, plural
from symfit_ml.fitting.fit import Fit
from symfit_ml.fitting.goodness import has_goodness, p_cell
from symfit_ml.fitting.intervals import Interval
from symfit_ml.fitting.levels import percent
from symfit_ml.notation.rounding import rounded
from symfit_ml.notation.vocabulary import Aggregate, Hat, Mean
from symfit_ml.numeric.formulas import evaluate
from symfit_ml.symbolic.forms import as_product, ink, with_totals
from symfit_ml.symbolic.steps import NormalEquations, Unsolved
from symfit_ml.symbolic.sums import statistics_of

MOST_VALUES, MOST_ROWS, MOST_PARAMETERS = 30, 12, 4


def tell_sample(w: Writer, fit: Fit) -> None:
    sample, likelihood = fit.sample, w.likelihood
    w.heading("The sample")
    size = Math(f"{w.size} = {number(sample.size)}")
    symbols = [v.symbol for v in likelihood.covariates + likelihood.data]
    columns = [(Math(w.tex(symbol)), sample.columns[symbol.name]) for symbol in symbols]
    if sample.weights is not None:
        columns.append((Math(r"\text{times seen}"), sample.weights))
    if len(columns) == 1 and sample.rows <= MOST_VALUES:
        w.say("The {} observations are {}.", size, [_in_text(value) for value in columns[0][1]])
    elif len(columns) > 1 and sample.rows <= MOST_ROWS:
        w.say("There are {} observations.", size)
        cells = [[name, *(Math(number(value, 12)) for value in values)] for name, values in columns]
        across = sum(max(len(row[k].latex) for row in cells) + 2 for k in range(1, sample.rows + 1)) < 70
        header, *rows = cells if across else zip(*cells, strict=True)
        w.blocks.append(Table(header, rows))
    else:
        w.say("There are {} observations.", size)
    tell_constants(w, fit)


def _in_text(value: float) -> str | Math:
    digits = number(value, 12)
    return Math(digits) if "times" in digits else digits.replace("-", "−")


def tell_constants(w: Writer, fit: Fit) -> None:
    given = [Math(f"{w.tex(v.symbol)} = {number(fit.sample[v.name], 12)}") for v in w.likelihood.supplied]
    if given:
        w.say("We are given {}.", given)


def tell_estimates(w: Writer, fit: Fit) -> None:
    """The sums as numbers, the iterations where they are needed, and the numbers put into each formula."""
    w.paragraph()
    solution = w.solution
    system = next((step for step in solution.steps if isinstance(step, NormalEquations)), None)
    told: list[Aggregate] = []
    if solution.equations and w.detail != "brief":
        told = _tell_equations(w, fit)
        tell_iterations(w, fit)
    elif not solution.equations and fit.route != "closed form":
        w.say(
            "The formulas do not give the {} for this sample, so it is found numerically.",
            w.criterion.extreme,
        )
        return
    if system and not solution.equations:
        _tell_system(system, w, fit)
    formulas = {a: f for a, f in solution.shown.items() if not (system and a in system.parameters)}
    if solution.equations and fit.peak.edges.keys() - {fit.position(name) for name in solution.edges}:
        return
    _tell_formulas(formulas, told, w, fit)


def _tell_equations(w: Writer, fit: Fit) -> list[Aggregate]:
    """Where the sample enters the equations only through a few sums, give those; return which they are."""
    sides = [w.solution.sides(step) for step in w.solution.steps if isinstance(step, Unsolved)]
    statistics = sorted(statistics_of(sp.Tuple(*sides)), key=ink)
    if not statistics or any(s.has(*w.likelihood.parameters) for s in statistics):
        return []
    w.say("The sample enters only through")
    w.show(*(_statistic(s, evaluate(s, fit.sample), 5, w, fit) for s in statistics))
    if not any(left.has(Aggregate) or right in statistics for left, right in sides):
        w.say(plural(sides, "So the equation to solve is", "So the equations to solve are"))
        w.show(*(f"{w.hats(left)} = {number(evaluate(right, fit.sample), 5)}" for left, right in sides))
    return statistics


def _tell_system(system: NormalEquations, w: Writer, fit: Fit) -> None:
    def filled(matrix: sp.ImmutableMatrix) -> str:
        rows = ([evaluate(entry, fit.sample, fit.values) for entry in row] for row in matrix.tolist())
        return (
            r"\begin{pmatrix} "
            + r" \\ ".join(" & ".join(number(v, 6) for v in row) for row in rows)
            + r" \end{pmatrix}"
        )

    if len(system.parameters) <= MOST_PARAMETERS:
        unknowns = w.tex(sp.ImmutableMatrix([Hat(a) for a in system.parameters]))
        equation = f"{filled(system.matrix)} {unknowns} = {filled(system.vector)}"
        if all_fit([equation], 1):
            w.say("With the sums as numbers, the normal equations are")
            w.show(equation)
    w.say("Solving the normal equations gives")
    w.show(*(f"{w.hats(a)} = {_estimate(a, fit)}" for a in system.parameters))


def _tolerance(a: sp.Symbol, fit: Fit) -> float:
    value, error = abs(fit.values[a.name]), fit.errors[a.name]
    return float(np.fmin(3e-4 * value or np.inf, 0.01 * error) or 1e-12 * value)


def _estimate(a: sp.Symbol, fit: Fit, digits: int = 4) -> str:
    value, tolerance = fit.values[a.name], _tolerance(a, fit)
    return number(value, int(np.clip(np.ceil(np.log10(abs(value) / tolerance)), digits, 15)) if value else 4)


def _tell_formulas(formulas: dict[sp.Symbol, sp.Expr], told: list[Aggregate], w: Writer, fit: Fit) -> None:
    inputs = {a: inputs_of(formula, fit) for a, formula in formulas.items()}
    digits = max(
        (digits_for(f, inputs[a], fit.values[a.name], _tolerance(a, fit)) for a, f in formulas.items()),
        default=0,
    )
    parts = {
        part: value
        for a, f in formulas.items()
        if not isinstance(f, Aggregate)
        for part, value in inputs[a].items()
    }
    sums = {part: value for part, value in parts.items() if isinstance(part, Aggregate)}
    early = [
        s
        for s in sorted(sums, key=ink)
        if not s.has(*w.likelihood.parameters) and s not in (*formulas.values(), *told)
    ]
    if early:
        w.say("From the sample,")
        w.show(*(_statistic(s, sums[s], digits, w, fit) for s in early))
        w.say(
            "Put into the "
            + plural(formulas, "formula, ", "formulas, ")
            + plural(early, "this gives", "these give")
        )
    elif formulas:
        w.say("From that follows" if w.solution.equations else "The sample gives")
    for a, formula in formulas.items():
        end = "." if a == list(formulas)[-1] else ","
        if isinstance(formula, Aggregate):
            w.show(f"{w.hats(a)} = {_statistic(formula, fit.values[a.name], digits, w, fit)}", end=end)
            continue
        for late in (s for s in statistics_of(formula) if s.has(*w.likelihood.parameters)):
            w.show(_statistic(late, inputs[a][late], digits, w, fit), end=",")
        worked = chain(
            w.hats(a),
            with_numbers(formula, inputs[a], digits, w),
            _estimate(a, fit, digits if a in parts else 4),
        )
        w.show(worked if all_fit([worked]) else f"{w.hats(a)} = {_estimate(a, fit)}", end=end)


def _statistic(statistic: Aggregate, value: float, digits: int, w: Writer, fit: Fit) -> str:
    """A mean is shown as its sum over the size."""
    sides = [w.tex(w.solution.hatted(statistic)), number(value, digits)]
    if isinstance(statistic, Mean):
        total = float(f"{value * fit.sample.size:.13g}")
        sides.insert(1, rf"\frac{{{number(total, digits + 1)}}}{{{number(fit.sample.size)}}}")
    return chain(*sides)


def tell_errors(w: Writer, fit: Fit) -> None:
    """The errors from the curvature, the intervals from the drop, and whatever the fit has to add."""
    w.heading("The result")
    curve = w.likelihood.curve
    if curve is not None and curve.sigma_estimated:
        _tell_scatter(curve.sigma, w, fit)
    if np.isfinite(fit.peak.covariance).all() and fit.peak.covariance.any() and w.detail != "brief":
        _tell_curvature(w, fit)
        _tell_bound(w, fit)
    try:
        intervals = [fit.interval(a.name) for a in w.likelihood.parameters]
    except SymfitMLError as error:
        w.say(
            "The estimates are {}.",
            [Math(f"{w.hats(a)} = {_estimate(a, fit)}") for a in w.likelihood.parameters],
        )
        w.quote(str(error))
        return
    _tell_intervals(intervals, w, fit)
    for note in dict.fromkeys((*fit.notes, *(note for interval in intervals for note in interval.notes))):
        w.quote(note)
    if has_goodness(fit) and fit.gof.ndof > 0:
        _tell_goodness(w, fit)


def _tell_scatter(sigma: sp.Symbol, w: Writer, fit: Fit) -> None:
    curve, count = w.likelihood.curve, len(fit.point)
    assert curve is not None
    ndof, scatter = fit.sample.size - count, fit.sample[sigma.name]
    if ndof > 0:
        w.say(
            "The fit uses up {} of the degrees of freedom, so the scatter about the curve gives",
            Math(str(count)),
        )
        squares = w.likelihood.total((w.likelihood.data[0].symbol - curve.mean) ** 2)
        formula = rf"\frac{{1}}{{{w.size} - {count}}} {w.hats(squares)}"
        numbers = rf"\frac{{{number(scatter**2 * ndof)}}}{{{number(ndof)}}}"
        w.show(f"{w.hats(sigma**2)} = {formula} = {numbers}", f"{w.tex(sigma)} = {number(scatter)}")


def _tell_curvature(w: Writer, fit: Fit) -> None:
    parameters, covariance = list(w.likelihood.parameters), fit.peak.covariance
    closed = fit.histogram is None and fit.route == "closed form" and len(parameters) <= 3
    hessian = (
        hessian_at_estimate(parameters, w.likelihood)
        if closed and parameters == smooth_parameters(w)
        else None
    )
    scale = {1: "minus the", -1: "the", -2: "half the"}[w.criterion.factor]
    if hessian is not None and hessian.is_diagonal() and ink(sp.Tuple(*hessian)) < 30:
        w.say(f"The variance is the inverse of {scale} second derivative at the estimate, so")
        variances = [with_totals(as_product(-1 / h, w.likelihood), w.likelihood) for h in hessian.diagonal()]
        for k, a in enumerate(parameters):
            error, formula = (
                float(np.sqrt(covariance[k, k])),
                sp.sqrt(variances[k]),
            )
            inputs = inputs_of(formula, fit)
            worked = with_numbers(formula, inputs, digits_for(formula, inputs, error, 1e-3 * error), w)
            line = chain(rf"\sigma_{{{w.hats(a)}}}", w.hats(formula), worked, number(error, 3))
            w.show(line, end="." if a == parameters[-1] else ",")
    elif len(parameters) == 1:
        (a,), error = parameters, float(np.sqrt(covariance[0, 0]))
        w.say(f"The second derivative at the estimate is {w.criterion.curvature}, as it must be.")
        w.say(f"The variance is the inverse of {scale} second derivative:")
        second = (
            rf"\left.{w.derivative(a, a)}\right|_{{{w.hats(a)}}} = {number(-w.criterion.factor / error**2)}"
        )
        w.show(
            second,
            rf"\sigma_{{{w.hats(a)}}} = \frac{{1}}{{\sqrt{{{number(error**-2)}}}}} = {number(error, 3)}",
        )
    else:
        matrix = f"{w.tex(w.letter('V', 'C', 'W'))} = {matrix_of(covariance)}"
        w.say(
            f"The covariance matrix is the inverse of {scale} matrix of second derivatives at the estimate."
        )
        if len(parameters) <= MOST_PARAMETERS and all_fit([matrix], 1):
            w.say("In the order {},", Math(", ".join(map(w.tex, parameters))))
            w.show(matrix)
        w.say("The square roots of its diagonal are the symmetric errors.")
        if len(parameters) == 2:
            w.say("The correlation is {}.", Math(number(round(fit.correlation[0, 1], 3))))


def _tell_bound(w: Writer, fit: Fit) -> None:
    try:
        free = [fit.names.index(name) for name in fit.objective.box.names]
        least = np.sqrt(fit.mvb.diagonal()[free])
    except SymfitMLError:
        return
    if np.allclose(least, np.sqrt(fit.peak.covariance.diagonal()), rtol=1e-4, atol=0):
        w.say("The minimum variance bound, evaluated at the estimate, gives the same.")
    elif np.isfinite(least).all() and len(free) <= MOST_PARAMETERS:
        errors = [Math(number(error, 3)) for error in least]
        w.say(
            "The minimum variance bound, evaluated at the estimate, gives "
            + plural(errors, "an error", "errors")
            + " of {}.",
            errors,
        )


def _tell_intervals(intervals: list[Interval], w: Writer, fit: Fit) -> None:
    level = next((i.level for i in intervals if i.probability is not None), intervals[0].level)
    change = Math(
        r"\frac{1}{2}"
        if level.drop * abs(w.criterion.factor) == 0.5
        else number(level.drop * abs(w.criterion.factor), 3)
    )
    moves = "fallen" if w.criterion.factor > 0 else "risen"
    others = ", with the other parameters refitted" * (len(intervals) > 1)
    w.paragraph()
    w.say(f"The interval ends where {{}} has {moves} by {{}}{others}.", w.name, change)
    if level.ndof is not None:
        w.say(
            "The error was estimated, so that is more than 1: it is Student's {} for {} degrees of freedom.",
            Math("t^2"),
            str(level.ndof),
        )
    if level.probability is not None:
        sure = "" if level.exact else ", for a large sample"
        regular = [i.formula for i in intervals if i.probability is not None]
        which = ("It", []) if len(regular) == len(intervals) else ("For {} it", [regular])
        w.say(
            which[0] + " holds the true value with probability {}" + sure + ".",
            *which[1],
            percent(level.probability),
        )
    symmetric = [rounded(i.value, fit.errors[i.formula.name]).latex for i in intervals]
    curved = [bool(np.isfinite(fit.errors[i.formula.name])) for i in intervals]
    if level.exact and level.ndof is None:
        w.say("Here {} is exactly a parabola, so the interval is the symmetric one:", w.name)
        w.show(*(f"{w.tex(i.formula)} = {result}" for i, result in zip(intervals, symmetric, strict=True)))
    elif len(intervals) == 1:
        name = w.tex(intervals[0].formula)
        w.say("The result, from the curvature and from the interval, is" if curved[0] else "The result is")
        w.show(*[f"{name} = {symmetric[0]}"] * curved[0], f"{name} = {_asymmetric(intervals[0])}")
    else:
        rows: list[list[Line]] = [
            [Math(w.tex(i.formula)), Math(result) if has_error else "none", Math(_asymmetric(i))]
            for i, result, has_error in zip(intervals, symmetric, curved, strict=True)
        ]
        w.blocks.append(Table(["Parameter", "From the curvature", "From the interval"], rows))
    if not all(curved):
        kinked = "kink" in fit.peak.edges.values()
        place = "a kink" if kinked else "an edge" if fit.at_boundary else "a flat top"
        w.say(f"At {place} the curvature gives no error.")


def _asymmetric(interval: Interval) -> str:
    return (rounded(interval.value, interval.plus) if interval.level.exact else interval.errors).latex


def _tell_goodness(w: Writer, fit: Fit) -> None:
    gof = fit.gof
    w.paragraph()
    if gof.statistic == "poisson":
        n, f, _ = w.bin_letters()
        w.say("The likelihood ratio to a model that fits every bin exactly measures the goodness of fit:")
        w.show(rf"\chi^2 = 2 \sum_j \left({f} - {n} + {n} \ln \frac{{{n}}}{{{f}}}\right)")
    counted = (
        "the bins less the parameters, counting the total"
        if fit.histogram
        else "the points less the parameters"
    )
    chi2, degrees = Math(rf"\chi^2 = {gof.chi2:.2f}"), f"{gof.ndof} degree{'s' * (gof.ndof > 1)}"
    w.say("The fit has {} for {} of freedom: {}.", chi2, degrees, counted)
    w.say(
        "If the model is right, a value at least this large has the probability {}.",
        Math(p_cell(gof.p_value).latex),
    )
    for note in gof.notes:
        w.quote(note)
