"""Stage 3: the cells that the store lacks are grouped, costed and divided among jobs."""
