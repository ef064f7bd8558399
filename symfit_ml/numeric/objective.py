"""What optimisers, profiles, contours and toys see of a fit: ln L and its derivatives in a box."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from symfit_ml.likelihood.sample import Array


class Derivatives(NamedTuple):
    """ln L with its gradient and Hessian, shaped (...), (..., p) and (..., p, p)."""

    value: Any
    gradient: Array
    hessian: Array
    noise: Any = 0.0
    """The rounding error of `value`."""


@dataclass(frozen=True)
class Box:
    """The range of each parameter. A periodic parameter has infinite ends and a period above zero."""

    names: tuple[str, ...]
    low: Array
    high: Array
    period: Array


class Objective(ABC):
    """ln L, less `constant`, at one point (p,) or at a batch of points (k, p).

    Where ln L does not exist the value is -inf. Ranges are not checked: callers stay inside `box`.
    An objective on a batch of k toys takes k points, one for each toy.
    """

    box: Box

    @abstractmethod
    def value(self, points: Array) -> Any: ...

    @abstractmethod
    def derivatives(self, points: Array) -> Derivatives: ...

    @abstractmethod
    def draw(self, count: int, rng: np.random.Generator) -> Array:
        """Plausible points, (count, p), from the data's scales and the model's structure."""

    @abstractmethod
    def predictions(self, point: Array) -> Array:
        """Numbers that are equal at two points exactly when both give the same distribution."""

    @property
    def constant(self) -> float:
        """The terms of ln L that are free of parameters."""
        return 0.0

    @property
    def cost(self) -> int:
        """The number of rows that one evaluation passes over."""
        return 1

    @property
    def concave(self) -> bool:
        """Whether any local maximum is known to be the highest."""
        return False

    @property
    def kinked(self) -> tuple[int, ...]:
        """The parameters in which ln L has kinks or jumps."""
        return ()

    def coarse(self, rows: int) -> Objective:
        """A cheaper objective on about this many rows, with its maxima near those of this one."""
        return self

    def take(self, toys: NDArray[np.intp]) -> Objective:
        """The objective on some toys of a batch."""
        return self
