"""Users' codes and `mdl_gaussian` in `risk` and `linear`, against plain NumPy on what `replay` returns."""

import itertools
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mdlsweep
from mdlsweep.errors import SweepError
from tests.estimators.plain import (
    arc_cosine_kernel,
    gaussian_axes,
    gaussian_length,
    gaussian_reference,
    relu_features,
)
from tests.support import sweep

DIABETES = Path(__file__).parents[3] / "data" / "diabetes.csv"
CODES = """
import numpy as np
from mdlsweep import Code

def steps(network, n, alpha, sigma):
    return 2 * sigma * np.sqrt(alpha / (n * network.mu)), np.sqrt(1 + network.epsilon1)

def code_paper(network, n, alpha, sigma):
    step, radius = steps(network, n, alpha, sigma)
    return Code(network.U, step, np.ceil(2 * radius / step))

def code_normal(network, n, alpha, sigma):
    step, radius = steps(network, n, alpha, sigma)
    return Code(network.U, step, 2 * (4 * radius // step) + 1, variance=radius**2 / len(step))

def code_oblique(network, n, alpha, sigma):
    rows = np.random.default_rng(0).normal(size=(3, network.m)) / np.sqrt(network.m) + network.U[:3]
    return Code(rows[: 2 + (n > 50)], 0.25, 7)

def code_length(theta):
    "A helper that only looks like a code."
"""
ALPHA, SIGMA = 1.5, 0.5
GRID = {"n": [30, 90], "alpha": ALPHA, "sigma": SIGMA, "seeds": 2, "replicates": 2}
DESIGNS = {
    "normal": {"eigenvalues": [2, 1, 0.5, 0.2, 0.1, 0.05, 0]},
    "table": {"table": str(DIABETES), "response": "progression"},
}
STUDIES = {
    "risk": {"d": 2, "m": 30, "target": ["sphere", "misspecified"]},
    "linear": {"design": DESIGNS, "directions": 3, "target": ["sphere", "response"]},
}
CASES = [
    ("risk", {"target": "sphere"}),
    ("linear", {"design": "normal", "target": "sphere"}),
    ("linear", {"design": "table", "target": "response"}),
]


def run(folder, text, estimators, studies=STUDIES, **grid):
    (folder / "codes.py").write_text(text)
    shared = GRID | grid | {"estimator": estimators, "plugins": str(folder / "codes.py")}
    return sweep({name: study | shared for name, study in studies.items()}, results=folder / "results")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("codes")


@pytest.fixture(scope="module")
def tree(folder):
    return run(folder, CODES, ["mdl", "paper", "mdl_gaussian", "normal", "oblique"]).load()


class Replayed:
    """A cell, with its features, its loss, and the directions and weights that the model offers."""

    def __init__(self, tree, folder, study, point):
        point = point | {"seed": 1, "replicate": 1}
        self.cell = tree[study].to_dataset().sel(point).squeeze()
        data = mdlsweep.replay(folder / "results", study, **point)
        self.X, self.y, self.v_true, self.v_hat = (
            data[name].values for name in ("x", "y", "v_true", "v_hat")
        )
        self.noise, self.outside, self.radius = self.y - data.f_true.values, 0, 1
        if study == "risk":
            network = mdlsweep.Network(2, 30, 1)
            self.X, self.J = relu_features(network.W, self.X), arc_cosine_kernel(network.W)
            self.U, self.mu, self.radius = network.U, network.mu, np.sqrt(1 + network.epsilon1)
        elif point["design"] == "normal":
            self.J = np.diag(DESIGNS["normal"]["eigenvalues"])
            self.U, self.mu = np.eye(3, 7), self.J.diagonal()[:3]
        else:
            table = pd.read_csv(DIABETES)
            table = ((table - table.mean()) / table.std(ddof=0)).to_numpy()
            self.J = table[:, :-1].T @ table[:, :-1] / len(table)
            self.U, self.mu = data.eigenvectors.values[:3], data.eigenvalues.values[:3]
            self.outside = np.mean((table[:, -1] - table[:, :-1] @ self.v_true) ** 2)

    def kl(self, v):
        return ((v - self.v_true) @ self.J @ (v - self.v_true) + self.outside) / (2 * SIGMA**2)

    def check(self, U, axes, length, reference):
        """The cell against a search of the whole grid."""
        n, K, grid = len(self.y), np.linalg.pinv(U).T, np.array(list(itertools.product(*axes)))
        excess = ((self.y - grid @ (K @ self.X.T)) ** 2 - self.noise**2).sum(1) / (2 * SIGMA**2)
        best = np.argmin(description := excess + ALPHA * length(grid))
        np.testing.assert_allclose(self.v_hat, grid[best] @ K, atol=1e-9)
        expected = {
            "kl": self.kl(self.v_hat),
            "code_length": length(grid)[best],
            "redundancy": description[best] / n,
            "resolvability": self.kl(reference @ K) + ALPHA * length(reference[None])[0] / n,
            "kl_dropped": self.kl(np.linalg.solve(K @ self.J @ K.T, K @ self.J @ self.v_true) @ K),
            "optimality_gap": 0,
        }
        assert {name: float(self.cell[name]) for name in expected} == pytest.approx(expected, rel=2e-5)


@pytest.mark.parametrize("study", STUDIES)
@pytest.mark.parametrize(("restated", "built_in"), [("paper", "mdl"), ("normal", "mdl_gaussian")])
def test_a_plugin_that_restates_a_code_gives_its_values(tree, study, restated, built_in):
    ours, theirs = (tree[study].to_dataset().sel(estimator=name, drop=True) for name in (built_in, restated))
    assert ours.bound_sharp.notnull().any() and ours.bound.notnull().any() == (built_in == "mdl")
    for name in ("risk", "kl", "kl_dropped", "redundancy", "resolvability", "code_length", "coverage"):
        assert ours[name].notnull().any() and theirs[name].equals(ours[name]), name
    assert theirs.bound.isnull().all() and theirs.bound_sharp.isnull().all()


@pytest.mark.parametrize(("study", "point"), CASES)
def test_mdl_gaussian_equals_its_definitions(tree, folder, study, point):
    it = Replayed(tree, folder, study, point | {"estimator": "mdl_gaussian", "n": 30})
    setting = it.mu, it.radius, 30, ALPHA, SIGMA
    axes = gaussian_axes(*setting)
    reference = gaussian_reference((it.U @ it.v_true)[None], axes, *setting)[0]
    near = [axis[np.abs(axis) < 1.5 * it.radius] for axis in axes] if study == "risk" else axes
    it.check(it.U, near, lambda theta: gaussian_length(theta, axes, it.radius), reference)
    assert it.cell.resolvability < it.cell.bound_sharp


@pytest.mark.parametrize("n", [30, 90])
@pytest.mark.parametrize(("study", "point"), CASES)
def test_a_code_may_have_any_directions_and_change_them_with_n(tree, folder, study, point, n):
    it = Replayed(tree, folder, study, point | {"estimator": "oblique", "n": n})
    m, D, axis = len(it.J), 2 + (n > 50), 0.25 * np.arange(-3, 4)
    U = (np.random.default_rng(0).normal(size=(3, m)) / np.sqrt(m) + it.U[:3])[:D]
    reference = axis[np.abs((U @ it.v_true)[:, None] - axis).argmin(1)]
    it.check(U, [axis] * D, lambda theta: np.full(len(theta), D * np.log(7)), reference)


def test_only_a_code_that_needs_them_adds_dimensions(tree, tmp_path):
    plain = run(tmp_path, CODES, ["mdl", "paper"], seeds=1, replicates=1)
    for study in STUDIES:
        assert tree[study].code_length.dims == tree[study].risk.dims and "n" in tree[study].kl_dropped.dims
        assert not {"target", "replicate"} & set(plain[study].code_length.dims)
        assert not {"n", "alpha"} & set(plain[study].kl_dropped.dims)


MISTAKES = {
    "short": ("Code(network.U[:, :9], 0.1, 3)", "directions must be rows of length m = 30, not 9"),
    "turned": ("Code(network.U.T, 0.1, 3)", "from 1 to m rows of length m, not of shape (30, 5)"),
    "twice": ("Code(network.U[[0, 1, 0]], 0.1, 3)", "directions must be independent"),
    "zero": ("Code(network.U, 0, 3)", "step must be above 0, not 0"),
    "few": ("Code(network.U, [1, 2], 3)", "step must be one number, or 5 for 5 directions"),
    "half": ("Code(network.U, 1, 2.5)", "points must be whole numbers, not 2.5"),
    "many": ("Code(network.U, 1, 1e20)", "float64 resolves at most 1e+14"),
    "nan": ("Code(network.U, 1, 3, float('nan'))", "variance must be finite"),
    "text": ("Code(network.U, 'a', 3)", "step must be an array of real numbers"),
    "tuple": ("network.U, 1, 3", "must return a mdlsweep.Code, not tuple"),
    "vandal": ("network.U.fill(0)", "read-only"),
}


def test_a_mistake_in_a_code_is_named_and_spoils_no_other_cell(tree, tmp_path):
    text = "from mdlsweep import Code\n" + "".join(
        f"def code_a_{name}(network, n, alpha, sigma):\n    return {body}\n"
        for name, (body, _) in MISTAKES.items()
    )
    labels, study = [f"a_{name}" for name in MISTAKES], {"risk": STUDIES["risk"] | {"target": "sphere"}}
    cube = run(tmp_path, text, ["mdl", *labels], study, n=30, seeds=1, replicates=1)["risk"].to_dataset()
    for label, (_, cause) in zip(labels, MISTAKES.values(), strict=True):
        reason = mdlsweep.reasons(cube).sel(estimator=label).item()
        assert f"code_{label}: " in reason and cause in reason
    point = {"estimator": "mdl", "n": 30, "target": "sphere", "seed": 0, "replicate": 0}
    assert cube.risk.sel(point).item() == tree["risk"].risk.sel(point).item()


@pytest.mark.parametrize(
    ("text", "label", "message"),
    [
        ("def code_mdl(network, n, alpha, sigma): pass", "ridge", "'mdl' is built in"),
        ("def code_a(network, n): pass", "a", r"code_a in .* must take \(network, n, alpha, sigma\)"),
        ("def code_a(network, n, alpha, sigma): pass\ndef estimator_a(data): pass", "a", "have one label"),
        (CODES, "papr", "did you mean 'paper'"),
    ],
)
def test_planning_refuses_what_it_can_see(tmp_path, text, label, message):
    with pytest.raises(SweepError, match=message):
        run(tmp_path, text, label)
