"""Toy studies: many simulated samples, each fitted, and what the fits show about a method."""
