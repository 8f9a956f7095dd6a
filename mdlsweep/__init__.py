"""Sweeps that measure the MDL risk bounds of Takeishi and Takeuchi."""
