"""The names of the built-in estimators, apart from their code so that planning stays light."""

CODES = ("mdl", "mdl_exact", "mdl_odd", "mdl_degree4")
WHOLE_LAYER = ("ridge", "min_norm", "gradient_descent")
ESTIMATORS = (*CODES, "least_squares", *WHOLE_LAYER)
