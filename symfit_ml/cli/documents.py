"""A problem's worked solution, with what else it asks for."""

import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from symfit_ml.cli.findings import Finding
from symfit_ml.cli.problems import Problem
from symfit_ml.explaining.blocks import Block, Heading, Math, Paragraph, Span, Table
from symfit_ml.explaining.document import Document, format_of
from symfit_ml.explaining.saving import check_outputs
from symfit_ml.explaining.solution import explain
from symfit_ml.fitting.display import Cell, Summary
from symfit_ml.fitting.fit import Fit


def check_output(path: Path, inputs: Collection[Path]) -> None:
    """Refuse an unusable name before the work is done."""
    check_outputs([path], inputs)
    format_of(path)


def _span(cell: Cell) -> Span:
    return cell if isinstance(cell, str) else Math(cell.latex)


def _blocks(summary: Summary) -> Iterator[Block]:
    for line in summary.lines:
        yield Paragraph([span for cell in line for span in (_span(cell), " ")][:-1])
    if summary.table:
        header, *rows = ([_span(cell) for cell in row] for row in summary.table)
        yield Table(header, rows)
    yield from map(Paragraph, summary.notes)


def setting(problem: Problem) -> list[Block]:
    """The paragraphs of the key "question"."""
    return [
        Paragraph(text) for text in re.split(r"\n\s*\n", problem.keys.get("question", "")) if text.strip()
    ]


def solution(problem: Problem, fit: Fit | None, findings: Sequence[Finding] = ()) -> Document:
    narration = problem.given("parts", "detail", "negative")
    blocks = [*setting(problem), *explain(problem.model, fit, title=problem.title, **narration).blocks]
    for finding in findings:
        blocks.append(Heading(finding.heading))
        blocks += [block for summary in finding.summaries for block in _blocks(summary)]
    return Document(problem.title, blocks)
