"""Every error that the package raises on purpose."""


class SymfitMLError(Exception):
    """A named reason why there is no answer."""


class NotationError(SymfitMLError):
    """Text that cannot be read as a formula or a declaration."""


class ModelError(SymfitMLError):
    """A model that is not a likelihood, or that cannot give what was asked of it."""


class DataError(SymfitMLError):
    """A sample that the model cannot have produced, or that cannot be read."""


class NoUniqueMaximumError(SymfitMLError):
    """A likelihood with equal maxima, a ridge, no bound, or its supremum at infinity."""
