"""Stage 2: each cell gets a key, which says all that its value depends on."""
