"""From a symbolic log-likelihood to estimators, errors and the minimum variance bound."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from symfit_ml.errors import DataError, ModelError, NotationError, NoUniqueMaximumError, SymfitMLError

if TYPE_CHECKING:
    from symfit_ml.fitting.fit import Fit
    from symfit_ml.fitting.model import Model

__version__ = "0.1.0"

# A name is imported when it is first used, so that nobody waits for Matplotlib or SciPy without need.
_HOMES = {
    "Fit": "fitting.fit",
    "Model": "fitting.model",
}

__all__ = [
    "DataError",
    "Fit",
    "Model",
    "ModelError",
    "NoUniqueMaximumError",
    "NotationError",
    "SymfitMLError",
]


def __getattr__(name: str) -> Any:
    if name == "plot":
        return import_module(f"{__name__}.plot")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
