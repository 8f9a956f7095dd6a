import pytest
import xarray as xr

from tests.support import sweep


@pytest.fixture(scope="session")
def small_tree() -> xr.DataTree:
    """Real cubes of the paper's three studies. At m = 8 the code does not exist. Copy before changing."""
    risk = {
        "d": [3, 5],
        "m": [8, 200, 400],
        "n": [300, 3000],
        "alpha": [2, 4],
        "target": ["principal", "misspecified"],
        "estimator": ["mdl", "mdl_exact"],
        "seeds": 8,
        "replicates": 2,
    }
    gram = {"d": [3, 5], "m": [100, 1000, 8000], "seeds": 40, "delta": [0.1, 0.9], "epsilon": [0.5, 0.9]}
    return sweep({"gram": gram, "spectrum": {"d": [3, 5], "m": [8, 200, 400], "seeds": 8}, "risk": risk})
