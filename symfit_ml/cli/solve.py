"""``symfit-ml solve``: the estimators, the fit, the bound, and whatever else the problem asks for."""

from __future__ import annotations

import json
import sys
import textwrap
from argparse import Namespace
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from symfit_ml.cli import findings, formulas
from symfit_ml.cli.findings import Finding
from symfit_ml.cli.problems import Problem, load
from symfit_ml.errors import SymfitMLError
from symfit_ml.fitting.display import plain
from symfit_ml.fitting.model import Model

if TYPE_CHECKING:
    from symfit_ml.fitting.fit import Fit


def _report(problem: Problem, fit: Fit | None) -> Iterator[Finding]:
    free = Model.of(fit.likelihood) if fit else problem.free_model
    yield from formulas.statement(problem)
    if fit is None or fit.histogram is None:
        yield from formulas.estimators(free)
    if fit is not None:
        yield Finding("Fit", [fit.summary()], fit.to_dict())
        yield from findings.intervals(problem, fit)
        yield from findings.correlations(problem, fit)
    yield from formulas.bound(free, fit)


def _as_text(title: str, report: Sequence[Finding]) -> str:
    sections = ["".join(character for character in title if character.isprintable())]
    for finding in report:
        if body := "\n".join(summary.text() for summary in finding.summaries):
            sections.append(f"{finding.heading}\n{textwrap.indent(body, '  ')}")
    return "\n\n".join(sections)


def _as_json(title: str, report: Sequence[Finding]) -> str:
    data: dict[str, Any] = {"title": title, "values": {}, "errors": {}, "route": None}
    for finding in report:
        data |= finding.data
    return json.dumps(plain(data), indent=2, allow_nan=False)


def run(arguments: Namespace) -> int:
    keys = ("sample", "decimal", "worksheet", "nsigma", "cl", "parts", "detail", "negative")
    problem = load(
        arguments.problem, columns=arguments.column, **{key: getattr(arguments, key) for key in keys}
    )
    if arguments.output:
        from symfit_ml.cli import documents

        documents.check_output(arguments.output, problem.inputs)
    elif problem.given("parts", "detail", "negative"):
        raise SymfitMLError(
            "--parts, --detail and --negative shape the worked solution. Add -o FILE to write it."
        )
    fit = problem.fit()
    report, requested = (
        list(_report(problem, fit)),
        [*findings.requested(problem, fit), *formulas.verdicts(problem)],
    )
    if arguments.output:
        documents.save(problem, fit, requested, arguments.output)
    print((_as_json if arguments.json else _as_text)(problem.title, report + requested), flush=True)
    if arguments.output:
        print(f"\nWrote {arguments.output}", file=sys.stderr)
    return 0
