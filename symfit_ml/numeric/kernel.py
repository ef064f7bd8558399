"""Compiled sums over the rows of a sample, with gradient and Hessian, evaluated in blocks."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import sympy as sp

from symfit_ml.likelihood.sample import Array
from symfit_ml.numeric.compiling import symmetric_positions, with_derivatives
from symfit_ml.numeric.objective import Derivatives
from symfit_ml.numeric.reduction import Reduction
from symfit_ml.numeric.special import INFINITE
from symfit_ml.numeric.stable import stable
from symfit_ml.numeric.tape import ROWS, Tape

BLOCK = 8192
"""Values in one column of a block: a dozen such columns fit in the processor's cache."""

MOST_HOISTED = 3_000_000
"""Values kept of columns that do not depend on the parameters. Beyond that they are recomputed."""

EPSILON = float(np.finfo(float).eps)
Generated = Callable[..., tuple[Any, ...]]


def blocks(scalars: Sequence[Any], columns: Sequence[Array]) -> Iterator[tuple[Any, list[Any]]]:
    """Cut a batch of rows into blocks: (which part of the batch, the scalars and columns there)."""
    rows = columns[0].shape[-1]
    shapes = [s.shape for s in scalars if isinstance(s, np.ndarray)] + [c.shape[:-1] for c in columns]
    if not any(shapes):
        for start in range(0, rows, BLOCK):
            yield (), [*scalars, *(column[start : start + BLOCK] for column in columns)]
        return
    batch = np.broadcast_shapes(*shapes)
    step = max(1, 2 * BLOCK // (min(rows, BLOCK) * math.prod(batch[1:])))
    arrays = [s[..., None] if isinstance(s, np.ndarray) else s for s in scalars] + list(columns)
    batched = [isinstance(a, np.ndarray) and a.ndim > len(batch) and len(a) > 1 for a in arrays]
    for first in range(0, batch[0], step):
        part = slice(first, first + step)
        args = [array[part] if cut else array for array, cut in zip(arrays, batched, strict=True)]
        for start in range(0, rows, BLOCK):
            pieces = (column[..., start : start + BLOCK] for column in args[len(scalars) :])
            yield part, [*args[: len(scalars)], *pieces]


def _summed(function: Generated, scalars: Sequence[Any], columns: Sequence[Array]) -> Sequence[Any]:
    shapes = [s.shape for s in scalars if isinstance(s, np.ndarray)] + [c.shape[:-1] for c in columns]
    if not any(shapes):
        if columns[0].shape[-1] <= BLOCK:
            return function(*scalars, *columns)
        partial = np.array([function(*args) for _, args in blocks(scalars, columns)])
        return list(np.ascontiguousarray(partial.T).sum(axis=1))
    batch, totals = np.broadcast_shapes(*shapes), None
    for part, args in blocks(scalars, columns):
        sums = function(*args)
        totals = np.zeros((len(sums), *batch)) if totals is None else totals
        for total, piece in zip(totals, sums, strict=True):
            total[part] += piece
    return [] if totals is None else list(totals)


@dataclass(frozen=True)
class _Program:
    """The stages of one evaluation. A stage with nothing to do is None."""

    centres: Generated | None
    statistics: Generated | None
    hoist: Generated | None
    hoisted: int
    before: Generated
    rows: Generated | None
    hoisted_rows: Generated | None
    after: Generated


@lru_cache(maxsize=512)
def _program(kernel: Kernel, order: int, weighted: bool) -> _Program:
    tape, size = Tape(), len(kernel.parameters)
    parameters = [tape.input(2 << j) for j in range(size)]
    constants = [tape.input() for _ in kernel.constants]
    columns = [tape.input(ROWS) for _ in range(len(kernel.columns) + weighted)]
    symbols = (*kernel.parameters, *kernel.constants, *kernel.columns)
    known = dict(zip(symbols, parameters + constants + columns, strict=False))
    row_terms, once_terms = (
        [tape.record(term, known) for term in sp.Add.make_args(stable(expr))]
        for expr in (kernel.summand, kernel.once)
    )
    reduction = Reduction(tape, columns[-1] if weighted else None)
    row_slopes = with_derivatives(tape, tape.add(*row_terms), size, order)[1:]
    once_slopes = with_derivatives(tape, tape.add(*once_terms), size, order)[1:]
    terms = [reduction.total(term) for term in row_terms] + once_terms
    outputs = [tape.add(*terms), tape.add(*(tape.node("size", (term,)) for term in terms))]
    for k, (row, once) in enumerate(zip(row_slopes, once_slopes, strict=True)):
        outputs.append(tape.add(reduction.total(row, shared=k < size), once))

    sums = set(reduction.sums.values()) & set(tape.ancestors(outputs))
    statistics = sorted(n for n in sums if not tape.nodes[n].needs)
    moving = sorted(n for n in sums if tape.nodes[n].needs)
    centres = list(reduction.centres.values())
    means = [reduction.plain_total(column) for column in reduction.centres]
    used = [(n, tape.nodes[n]) for n in tape.ancestors(moving)]
    operands = {arg for _, node in used if node.needs > ROWS for arg in node.args}
    shared = [n for n, node in used if not node.needs & ROWS and node.op != "number" and n not in sums]
    hoisted = [n for n, node in used if node.needs == ROWS and node.op != "input" and n in operands]

    def stage(inputs: list[int], results: list[int]) -> Generated | None:
        return tape.function(inputs, results) if results else None

    fixed = [*constants, reduction.count, *centres, *statistics]
    return _Program(
        centres=stage(constants + columns, means),
        statistics=stage(constants + centres + columns, statistics),
        hoist=stage(constants + columns, hoisted),
        hoisted=len(hoisted),
        before=tape.function(parameters + constants, shared),
        rows=stage(shared + columns, moving),
        hoisted_rows=stage(shared + columns + hoisted, moving if hoisted else []),
        after=tape.function(parameters + fixed + shared + moving, outputs),
    )


class _Run:
    """A program with the statistics of one sample."""

    def __init__(self, program: _Program, columns: list[Array], constants: list[Any], count: Any) -> None:
        centres = [s / count for s in _summed(program.centres, constants, columns)] if program.centres else []
        statistics = _summed(program.statistics, constants + centres, columns) if program.statistics else []
        self.program, self.constants, self.columns, self.rows = program, constants, columns, program.rows
        self.fixed = [*constants, count, *centres, *statistics]
        if program.hoist and program.hoisted * max(column.size for column in columns) <= MOST_HOISTED:
            spread = [c[..., None] if isinstance(c, np.ndarray) else c for c in constants]
            self.columns, self.rows = [*columns, *program.hoist(*spread, *columns)], program.hoisted_rows

    def __call__(self, parameters: Sequence[Any]) -> tuple[Any, ...]:
        if self.rows is None:
            return self.program.after(*parameters, *self.fixed)
        shared = self.program.before(*parameters, *self.constants)
        return self.program.after(
            *parameters, *self.fixed, *shared, *_summed(self.rows, shared, self.columns)
        )


def _existing(value: Any) -> Any:
    if isinstance(value, float):
        return math.inf if value > INFINITE else value if value > -INFINITE else -math.inf
    return np.where(value > INFINITE, np.inf, np.where(value > -INFINITE, value, -np.inf))


class BoundKernel:
    """A kernel on one sample, or on a batch of samples. Where the sum does not exist its value is -inf."""

    def __init__(
        self, kernel: Kernel, columns: Sequence[Array], constants: Sequence[Any], weights: Array | None
    ) -> None:
        self._kernel, self._weighted = kernel, weights is not None
        self._columns = list(columns) if weights is None else [*columns, weights]
        self._constants = [c if np.ndim(c) else float(c) for c in constants]
        self._count = float(columns[0].shape[-1]) if weights is None else weights.sum(axis=-1)
        shapes = [c.shape[:-1] for c in self._columns if c.ndim > 1]
        shapes += [c.shape for c in self._constants if not isinstance(c, float)]
        self._batch = np.broadcast_shapes(*shapes) if shapes else ()
        self._runs: dict[int, _Run] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        columns, weights = (
            (self._columns[:-1], self._columns[-1]) if self._weighted else (self._columns, None)
        )
        return BoundKernel, (self._kernel, columns, self._constants, weights)

    @property
    def passes_over_rows(self) -> bool:
        return _program(self._kernel, 0, self._weighted).rows is not None

    def _run(self, order: int, points: Array) -> tuple[Any, ...]:
        with np.errstate(all="ignore"):
            if order not in self._runs:
                program = _program(self._kernel, order, self._weighted)
                self._runs[order] = _Run(program, self._columns, self._constants, self._count)
            parameters = points.tolist() if points.ndim == 1 else [*np.moveaxis(points, -1, 0)]
            return self._runs[order](parameters)

    def value(self, points: Array) -> Any:
        # With sufficient statistics the derivatives are cheaper than a second pass for the statistics.
        order = 2 if 2 in self._runs and self._runs[2].rows is None else 0
        value = self._run(order, points)[0]
        if points.ndim == 1 and not self._batch:
            return _existing(float(value))
        return _existing(np.broadcast_to(value, np.broadcast_shapes(points.shape[:-1], self._batch)))

    def derivatives(self, points: Array) -> Derivatives:
        size = points.shape[-1]
        if points.shape == (1, size) and not self._batch:
            return Derivatives(*(np.asarray(part)[None] for part in self.derivatives(points[0])))
        entries = self._run(2, points)
        if points.ndim == 1 and not self._batch:
            table, value, noise = np.array(entries, float), float(entries[0]), float(entries[1])
        else:
            table = np.empty((*np.broadcast_shapes(points.shape[:-1], self._batch), len(entries)))
            for k, entry in enumerate(entries):
                table[..., k] = entry
            value, noise = table[..., 0], table[..., 1]
        hessian = table[..., _hessian_positions(size)]
        return Derivatives(_existing(value), table[..., 2 : 2 + size], hessian, EPSILON * noise)


@lru_cache(maxsize=64)
def _hessian_positions(size: int) -> Any:
    return 2 + size + symmetric_positions(size)


@dataclass(frozen=True, eq=False)
class Kernel:
    """sum_i w_i summand(row i) + once.

    The sum runs over the last axis of the columns. The leading axes of the points (..., p), the columns
    (..., n) and the constants (...) broadcast.
    """

    summand: sp.Expr
    once: sp.Expr
    parameters: tuple[sp.Symbol, ...]
    columns: tuple[sp.Symbol, ...]
    constants: tuple[sp.Symbol, ...]

    def __reduce__(self) -> tuple[Any, ...]:
        return kernel, (self.summand, self.once, self.parameters, self.columns, self.constants)

    def on(
        self, columns: Sequence[Array], constants: Sequence[Any] = (), weights: Array | None = None
    ) -> BoundKernel:
        """Bind a sample, so that work free of the parameters is done once for many evaluations."""
        return BoundKernel(self, columns, constants, weights)

    def value(
        self, points: Array, columns: Sequence[Array], constants: Sequence[Any], weights: Array | None = None
    ) -> Any:
        return self.on(columns, constants, weights).value(points)

    def derivatives(
        self, points: Array, columns: Sequence[Array], constants: Sequence[Any], weights: Array | None = None
    ) -> Derivatives:
        return self.on(columns, constants, weights).derivatives(points)


@lru_cache(maxsize=256)
def kernel(
    summand: sp.Expr,
    once: sp.Expr,
    parameters: tuple[sp.Symbol, ...],
    columns: tuple[sp.Symbol, ...],
    constants: tuple[sp.Symbol, ...],
) -> Kernel:
    """The kernel of a sum, which is compiled on first use and then kept."""
    return Kernel(
        sp.sympify(summand, strict=True), sp.sympify(once, strict=True), parameters, columns, constants
    )
