"""Stage 4: Dask workers compute the cells."""
