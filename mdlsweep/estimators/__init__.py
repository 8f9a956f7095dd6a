"""Estimators of the output layer: two-stage codes, their search, and baselines."""
