"""Numerical tools that know nothing of studies or codes. Only this package imports Numba."""
