"""Why a formula is not a density, and what would make it one."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import sympy as sp

from symfit_ml.errors import ModelError
from symfit_ml.likelihood.ranges import describe
from symfit_ml.likelihood.record import Likelihood
from symfit_ml.likelihood.sample import Sample
from symfit_ml.notation.printing import text
from symfit_ml.numeric.averages import average
from symfit_ml.numeric.expected import conditions, scores
from symfit_ml.numeric.integrals import exponential, with_quadrature
from symfit_ml.symbolic.normaliser import brief_normaliser
from symfit_ml.symbolic.survey import TOLERANCE, Survey, Verdict, survey

_CONST = 'If terms free of the parameters were left out on purpose, or the data are censored, end the formula with "+ const".'
_LONGEST_SHOWN = 200


def refusal(likelihood: Likelihood, found: Survey, verdict: Verdict, normalising: bool) -> ModelError:
    """The error for a model whose survey has failed."""
    support = ", ".join(map(describe, likelihood.data))
    density = text(exponential(likelihood.term))
    kind = "sum" if all(variable.integer for variable in likelihood.data) else "integral"
    whole = f"The {kind} of {f'P = {density}' if len(density) < _LONGEST_SHOWN else 'P'} over {support}"
    places = [{s: v[k] for s, v in found.points.items()} for k in verdict.witnesses]
    if verdict.finding == "negative":
        return negative(likelihood, places[0], found.hole[verdict.witnesses[0]], everywhere=True)
    mend = _slip(likelihood, verdict.finding == "varies")
    if verdict.finding == "diverges":
        end = found.escape[verdict.witnesses[0]]
        where = (
            f" at {likelihood.data[0].name} = {end:.4g}"
            if len(likelihood.data) == 1 and not np.isnan(end)
            else ""
        )
        usual = f'Check the signs, and declare the range in which the data can lie, as in "{likelihood.data[0].name} >= 0".'
        return ModelError(
            f"{whole} diverges{where}, so P is not a distribution. {mend or usual}{'' if normalising or mend else ' ' + _CONST}"
        )
    closed = brief_normaliser(likelihood)
    shown = closed is not None and len(text(closed)) < _LONGEST_SHOWN
    with np.errstate(over="ignore"):
        totals = np.exp(found.log_total[list(verdict.witnesses)])
    values = " but ".join(
        f"{total:.5g} at {listed(likelihood, place)}" for total, place in zip(totals, places, strict=True)
    )
    extended = (
        " In an extended likelihood, the term outside the sum must be minus this integral."
        if likelihood.once != 0
        else ""
    )
    usual = "Check the factor in front and the ranges, or pass normalise=True to divide by it."
    return ModelError(
        f"{whole} {f'is {text(closed)}, which ' if shown else ''}depends on the parameters: it is {values}. The estimates "
        f"would be wrong. {mend or usual}{extended}{'' if mend else ' ' + _CONST}"
    )


def fault_at(likelihood: Likelihood, sample: Sample, values: Mapping[str, float]) -> ModelError | None:
    """The error for an estimate near which the integral changes, as it does when E[score] is not zero."""
    free = tuple(p for p in likelihood.parameters if p not in likelihood.edge_parameters)
    if likelihood.functions or not free:
        return None
    point = {
        symbol: column[:: 1 + len(column) // 16]
        for symbol, column in conditions(likelihood, sample, values)[0].items()
    }
    term = with_quadrature(likelihood.term) - sp.log(likelihood.expected_size or 1)
    rule = average(term, likelihood.data, point, scores(term, free))
    slopes = np.abs(rule.means) / np.where(rule.sizes > 0, rule.sizes, 1)
    broken = ~np.isnan(rule.hole)
    faulty = (slopes > np.where(broken, 1e-6, 10 * TOLERANCE) + rule.error).any(axis=0) & np.isfinite(
        rule.log_total
    )
    if not faulty.any():
        return None
    row = int(faulty.argmax())
    place = {symbol: column[row] for symbol, column in point.items()}
    if broken[row]:
        return negative(likelihood, place, rule.hole[row], everywhere=False)
    return ModelError(
        f"At the estimate, {listed(likelihood, place)}, the integral of P over {', '.join(map(describe, likelihood.data))} is "
        f"{np.exp(rule.log_total[row]):.5g} and changes with the parameters, so the estimate is wrong. Pass normalise=True "
        "to divide by it, or narrow the parameters' ranges to where the formula is normalised."
    )


def negative(
    likelihood: Likelihood, place: Mapping[sp.Symbol, float], hole: float, everywhere: bool
) -> ModelError:
    """The error for a density that is negative at `hole`."""
    where = (
        f"{likelihood.data[0].name} = {hole:.4g}" if len(likelihood.data) == 1 else "some of the data's range"
    )
    when = "for all the parameter values that were tried, such as" if everywhere else "for the estimate,"
    return ModelError(
        f"The density is negative or not real at {where} {when} {listed(likelihood, place)}, so it is not a "
        f"distribution on {', '.join(map(describe, likelihood.data))}. Narrow the range of the data, or of "
        f"{', '.join(v.name for v in likelihood.params)}, to where it is positive."
    )


def listed(likelihood: Likelihood, place: Mapping[sp.Symbol, float]) -> str:
    variables = likelihood.params + likelihood.known + likelihood.covariates
    return ", ".join(f"{v.name} = {place[v.symbol]:.3g}" for v in variables if v.symbol in place)


def _slip(likelihood: Likelihood, finite: bool) -> str:
    """The mend, if one common slip explains the fault."""
    term, data, x = likelihood.term, likelihood.data, likelihood.data[0]
    lows = [(v.low, sp.S.Zero if v.low.is_nonnegative or v.low.is_Symbol else v.low, -sp.oo) for v in data]
    opened = [
        tuple(replace(v, low=low[k], high=sp.oo) for v, low in zip(data, lows, strict=True)) for k in range(3)
    ]
    window = (
        "The formula is normalised on a wider range, and this one cuts part of it off. Pass normalise=True to "
        "divide by the integral, or widen the range if the data were not cut."
    )
    slips = [
        (replace(likelihood, term=-term), "The formula looks like -ln P. Change its sign."),
        *(
            (replace(likelihood, data=wider), window)
            for wider in dict.fromkeys(opened)
            if finite and wider != data
        ),
        (
            replace(likelihood, term=sp.log(term)),
            "The formula looks like P and not ln P. Use Model.from_pdf.",
        ),
    ]
    if len(data) == 1 and x.low == -sp.oo:
        positive = replace(x, low=sp.S.Zero, low_open=False)
        slips.append((replace(likelihood, data=(positive,)), f'Declare the range "{describe(positive)}".'))
    if len(data) == 1 and not x.integer and not x.low.is_positive:
        count = replace(x, low=sp.S.Zero, low_open=False, integer=True)
        for factor in (0, -sp.log(sp.factorial(x.symbol))):
            slips.append(
                (
                    replace(likelihood, term=term + factor, data=(count,)),
                    f'If {x.name} is a count, declare "{describe(count)}".',
                )
            )
    for mended, advice in slips:
        found = survey(mended)
        if found is not None and found.verdict().finding == "constant" and not found.verdict().doubtful:
            return advice
    return ""
