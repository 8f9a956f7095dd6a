"""Box-constrained integer least squares, with a proof: `solve.minimise`."""
