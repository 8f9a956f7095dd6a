"""What a seed stands for. Run with release 0.1.0 on the path, this printed `seeds.json`."""

import json
import tempfile
from pathlib import Path

import numpy as np

import mdlsweep
from tests.support import sweep

TABLE = str(Path(__file__).parents[2] / "reference/table.csv")
NETWORK = ["principal", "sphere", "tail", "misspecified"]
GRID = {"d": 3, "m": 300, "n": 270, "alpha": 2, "seeds": [7]}
STUDIES = {
    "risk": {"target": NETWORK, "replicates": [1], "estimator": "least_squares"},
    "decay": {
        "kind": "linear",
        "design": {"a": {"m": 8, "power_law": 2}},
        "directions": 2,
        "target": NETWORK[:3],
    },
    "table": {
        "kind": "linear",
        "design": {"a": {"table": TABLE, "response": "y"}},
        "directions": 2,
        "target": ["response"],
    },
    "bayes": {"target": ["sphere"], "exact_width": 0, "test_points": 4},
    "penalty": {"target": ["sphere"], "penalty": "ridge", "exact_width": 0},
    "greedy": {"target": ["sparse", "dense", "outside"], "terms": 1, "atoms": 256, "test_points": 4},
    "deep": {"width": 2, "depth": 1, "epochs": 1, "test_points": 4},
    "gram": {},
}
GIVEN = ("weights", "x", "y", "f_true", "v_true", "x_test", "dictionary", "target_weights")


def summaries():
    """For each array that a cell is given, a weighted sum that any other draw would change."""
    found = {}
    with tempfile.TemporaryDirectory() as results:
        sweep(STUDIES, GRID, results)
        for name, study in STUDIES.items():
            for at in [{"target": target} for target in study.get("target", ())] or [{}]:
                cell = mdlsweep.replay(results, name, **at)
                for array in filter(cell.__contains__, GIVEN):
                    values = cell[array].values.ravel()
                    found[" ".join([name, *at.values(), array])] = values @ np.cos(np.arange(len(values)))
    return found


if __name__ == "__main__":
    print(json.dumps(summaries(), indent=0))
