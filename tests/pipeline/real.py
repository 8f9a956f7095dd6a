"""A small sweep of the real studies."""

GRID = {"d": 3, "m": [5, 40, 300], "n": [4, 200], "alpha": [1.5, 4], "seeds": 2}
STUDIES = {
    "gram": {},
    "spectrum": {},
    "risk": {"target": ["principal", "tail"], "estimator": ["mdl", "mdl_exact"]},
}
