"""The driver of a run, and what the Snakefile calls: its helper and its jobs."""
