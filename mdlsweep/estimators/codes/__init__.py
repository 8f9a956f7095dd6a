"""Two-stage codes: what one is, and those that are built in."""
