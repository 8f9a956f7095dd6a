"""From a cube to verdicts: the statistical tests, and the tables and sentences that sum them up."""
