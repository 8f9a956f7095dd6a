"""The kinds that users define: each function `study_<name>` is one, with its parameters as axes."""
