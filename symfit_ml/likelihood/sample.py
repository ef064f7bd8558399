"""A sample that has passed a model's checks."""

import pickle
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from symfit_ml.errors import DataError

Array = NDArray[np.float64]


@dataclass(frozen=True, eq=False, repr=False)
class Sample(Mapping[str, Any]):
    """Columns and constants by name.

    Attributes
    ----------
    columns
        Data, covariates and the values of unspecified functions. Rows lie along the last axis; a
        leading axis makes the sample a batch of toys.
    weights
        How often each row occurs, if not once. Shaped like a column.
    functions
        The unspecified functions that were given as callables.
    statistics
        Aggregates that have been computed so far, so that each takes one pass over the rows.
    """

    columns: Mapping[str, Array]
    constants: Mapping[str, float] = field(default_factory=dict)
    weights: Array | None = None
    functions: Mapping[str, Callable[..., Any]] = field(default_factory=dict)
    statistics: dict[Hashable, Any] = field(default_factory=dict)

    @property
    def rows(self) -> int:
        return int(next(iter(self.columns.values())).shape[-1])

    @property
    def size(self) -> Any:
        """N, the number of observations; one for each toy of a weighted batch."""
        return self.rows if self.weights is None else self.weights.sum(axis=-1)

    def __getitem__(self, name: str) -> Any:
        return self.columns[name] if name in self.columns else self.constants[name]

    def __iter__(self) -> Iterator[str]:
        return iter((*self.columns, *self.constants))

    def __len__(self) -> int:
        return len(self.columns) + len(self.constants)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        """The one column, so that a function such as `numpy.median` takes the sample as it is."""
        if len(self.columns) > 1 or self.weights is not None:
            raise DataError(f'This sample is not one array. Take a column: sample["{next(iter(self))}"].')
        return np.array(next(iter(self.columns.values())), dtype=dtype, copy=copy)

    def __repr__(self) -> str:
        arrays = {**self.columns, **({} if self.weights is None else {"frequency": self.weights})}
        lines = [
            f"{name}: {np.array2string(array, threshold=12, precision=4)}" for name, array in arrays.items()
        ]
        return "\n".join([*lines, *(f"{name} = {value}" for name, value in self.constants.items())])

    def __getstate__(self) -> dict[str, Any]:
        # A lambda does not pickle, but its values are a column, which is all that a fit needs of it.
        kept = {name: f for name, f in self.functions.items() if name not in self.columns or _pickles(f)}
        return vars(self) | {"functions": kept}


def _pickles(function: Callable[..., Any]) -> bool:
    try:
        pickle.dumps(function)
    except (pickle.PicklingError, AttributeError, TypeError):
        return False
    return True
