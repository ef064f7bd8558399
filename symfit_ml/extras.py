"""Libraries that the plain install leaves out."""

from importlib import import_module
from types import ModuleType

from symfit_ml.errors import SymfitMLError


def optional(module: str, extra: str, purpose: str) -> ModuleType:
    """Import a module of an extra, or say how to install it."""
    try:
        return import_module(module)
    except ImportError:
        raise SymfitMLError(
            f"{purpose} needs {module}, which is not installed. "
            f'In your copy of symfit-ml, run: python -m pip install ".[{extra}]"'
        ) from None
