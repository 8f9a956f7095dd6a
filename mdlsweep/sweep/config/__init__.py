"""Stage 1: a config becomes a grid and settings for each study."""
