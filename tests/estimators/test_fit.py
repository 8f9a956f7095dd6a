import dataclasses
import re
from pathlib import Path

import numpy as np
import pytest

from mdlsweep import Code, fit_mdl
from mdlsweep.models.relu.directions import basis
from tests.estimators.plain import approx_weights, grid_axes, least_rss, relu_features

RNG = np.random.default_rng(0)
W, X = RNG.normal(size=(2, 50)) / np.sqrt(50), RNG.normal(size=(150, 2))
Y = relu_features(W, X) @ W[0] / 2 + RNG.normal(size=150)
GOOD = {"weights": W, "x": X, "y": Y, "alpha": 2, "sigma": 1}


def test_fit_is_the_best_point_of_the_papers_grid():
    fit, U = fit_mdl(W.tolist(), X, Y, alpha=2, sigma=1), basis(W)
    epsilon1 = np.linalg.norm(U @ U.T - np.eye(5), 2)
    axes = grid_axes(approx_weights(2), np.sqrt(1 + epsilon1), 150, 2, 1)
    best = least_rss(axes, relu_features(W, X) @ np.linalg.pinv(U), Y)
    assert np.sum((Y - fit.predict(X)) ** 2) == pytest.approx(best)
    assert fit.code_length == pytest.approx(np.log([len(axis) for axis in axes]).sum())
    assert (fit.optimality_gap, fit.epsilon1) == (0, pytest.approx(epsilon1))
    np.testing.assert_allclose(U @ fit.v, fit.theta, atol=1e-12)


def test_the_manuals_example_learns_its_signal():
    manual = (Path(__file__).parents[2] / "docs/methods/estimators.md").read_text(encoding="utf-8")
    names = {}
    exec(re.findall("```python\n(.*?)```", manual, re.S)[0], names)
    assert np.mean((names["y_hat"] - names["x"][:, 0] / 4) ** 2) < 0.25 / 16


def test_result_is_frozen_and_the_callers_arrays_are_not():
    fit = fit_mdl(**GOOD)
    with pytest.raises(dataclasses.FrozenInstanceError):
        fit.code_length = 0
    assert W.flags.writeable and not fit.v.flags.writeable and not np.shares_memory(W, fit.weights)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"weights": W.T}, "weights must be d×m"),
        ({"weights": W[:, :4]}, "less than D = 5"),
        ({"weights": W[:, :6], "estimator": "mdl_degree4"}, "less than the 7 directions"),
        ({"weights": np.tile(W[:, :3], 4)}, "not independent"),
        ({"weights": W * (np.arange(50) != 7)}, "column 7 of weights is 0"),
        ({"weights": W[:1], "x": X[:, :1]}, "at least 2"),
        ({"y": Y[:, None]}, r"y must have shape \(n,\)"),
        ({"y": Y[1:]}, "150 and 149"),
        ({"x": X[:0], "y": Y[:0]}, "at least 1"),
        ({"y": np.where(np.arange(150) == 9, np.nan, Y)}, r"y\[9\] is not"),
        ({"x": X + 0j}, "real numbers"),
        ({"x": [[1, 2], [3]]}, "real numbers"),
        ({"alpha": 1}, "alpha must be a number above 1"),
        ({"sigma": float("nan")}, "sigma must be"),
        ({"code": Code(np.ones(7), 1, 3)}, "rows of length m = 50, not 7"),
        ({"code": "mdl_odd"}, "must be a mdlsweep.Code"),
        ({"code": Code(W, 1, 3), "estimator": "mdl_odd"}, "takes the place of estimator"),
        ({"estimator": "ridge"}, "one of mdl, mdl_exact"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(ValueError, match=message):
        fit_mdl(**GOOD | change)


def test_a_code_of_ones_own_is_searched_on_its_grid():
    rows, axis = np.vstack([W, np.ones(50) / 7]), 0.2 * np.arange(-4, 5)
    fit = fit_mdl(**GOOD, code=Code(rows, 0.2, 9))
    best = least_rss([axis] * 3, relu_features(W, X) @ np.linalg.pinv(rows), Y)
    assert np.sum((Y - fit.predict(X)) ** 2) == pytest.approx(best)
    assert fit.code_length == pytest.approx(3 * np.log(9))
    np.testing.assert_allclose(rows @ fit.v, fit.theta, atol=1e-12)
