"""Compiled kernels, starts, roots, minimisation, profiles, quadrature and sampling."""
