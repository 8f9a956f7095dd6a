"""Numerical tools that know nothing of the paper. Only this package imports Numba."""
