"""Summaries, fits and exports of cubes."""
