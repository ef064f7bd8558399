"""The extended likelihood, in which the number of observations is itself a Poisson count."""

from dataclasses import replace
from itertools import chain, count

import sympy as sp

from symfit_ml.errors import ModelError
from symfit_ml.likelihood.record import Likelihood, Variable


def extended(likelihood: Likelihood) -> Likelihood:
    """ln L + N ln nu - nu, with the expected total nu as the last parameter.

    Where the model already uses that name, the total is nu_1, nu_2, ... A likelihood that is already
    extended is returned as it is.
    """
    if likelihood.expected_size is not None:
        return likelihood
    if likelihood.curve is not None:
        raise ModelError(
            "A curve is measured at chosen points, whose number is not a Poisson count, so it has no "
            "extended likelihood. Leave out extended=True, or state a density with Model.from_pdf."
        )
    names = chain(["nu"], (f"nu_{k}" for k in count(1)))
    name = next(name for name in names if name not in likelihood.variables)
    total = sp.Symbol(name, positive=True)
    return replace(
        likelihood,
        term=likelihood.term + sp.log(total),
        once=likelihood.once - total,
        params=(*likelihood.params, Variable(total, low=sp.S.Zero)),
        expected_size=total,
        originals=(*likelihood.originals, (total, sp.Symbol(name))),
    )
