"""The names of a design's targets and estimators, apart from their code so that planning stays light."""

TARGETS = ("principal", "sphere", "tail", "response")
CODES = ("mdl", "mdl_odd")
ESTIMATORS = (*CODES, "least_squares")
