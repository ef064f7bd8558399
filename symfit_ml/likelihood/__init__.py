"""Declarations, the record of a log-likelihood, and checked samples."""
