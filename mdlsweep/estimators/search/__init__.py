"""Box-constrained integer least squares, with a proof: `solve.minimise`, and its cost in `budget`."""
