"""The kinds that users define: each function `study_<name>` is one, with its parameters as axes."""

#: Names that any cube may use, and so no parameter or returned key can have.
CUBE_WORDS = ("status", "reason", "statistic", "skipped")
