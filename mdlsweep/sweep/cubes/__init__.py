"""Stage 6: stored cells become labelled cubes."""
