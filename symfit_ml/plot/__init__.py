"""Figures of fits, likelihoods and toy studies. Each takes ``ax=`` and returns the axes that it drew on."""

from symfit_ml.plot.fits import fit
from symfit_ml.plot.profiles import profile

__all__ = ["fit", "profile"]
