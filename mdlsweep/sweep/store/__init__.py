"""Stage 5: the results folder keeps every cell."""
