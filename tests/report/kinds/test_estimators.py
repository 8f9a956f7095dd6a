import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import stats

from mdlsweep.report.kinds import each_of
from mdlsweep.report.kinds.risk import estimators
from mdlsweep.report.slices import NothingToShow
from tests.support import sweep

findings = each_of(*estimators.FINDINGS)


@pytest.fixture(scope="module")
def cube():
    study = {"d": 3, "m": 100, "n": [50, 1500], "alpha": 2, "sigma": [0.05, 1], "seeds": 3}
    study |= {"target": ["principal", "tail"], "estimator": ["mdl", "mdl_degree4", "gradient_descent"]}
    return sweep({"risk": study})["risk"].to_dataset()


def test_the_ratio_is_paired_by_seed(cube):
    ax = estimators.kl_ratio_by_estimator(cube, Figure().subplots())
    kl = np.log(cube.kl.sel(sigma=1, target="principal", n=1500).squeeze())
    first, second = kl.sel(estimator="mdl_degree4").values, kl.sel(estimator="mdl").values
    (line,) = (line for line in ax.lines if line.get_label() == "mdl_degree4")
    assert line.get_ydata()[-1] == pytest.approx(np.exp(np.mean(first - second)))
    interval = stats.ttest_rel(first, second).confidence_interval()
    np.testing.assert_allclose(ax.collections[0].get_segments()[-1][:, 1], np.exp(interval))


def test_findings_follow_the_numbers(cube):
    mdl = cube.kl.sel(estimator="mdl", drop=True)
    factor = cube.estimator.copy(data=[3, 1, 0.25]).astype(float)
    ranking, gain, stop = findings(cube.assign(kl=mdl * factor))
    assert ranking.endswith("mdl_degree4 0.25×, gradient_descent 3×.")
    assert "σ = 0.05, target = tail" in gain and "has 0.25×" in gain
    at_stop = (
        cube[["progress_degree2", "progress_degree4"]].sel(n=1500).where(cube.training_time.sel(n=1500) == 1)
    )
    assert f"{float(at_stop.progress_degree2.mean()):.0%} of degree 2" in stop
    assert f"{float(at_stop.progress_degree4.mean()):.0%} of degree 4" in stop


def test_gradient_descent_is_shown_learning_the_groups_in_order(cube):
    ax = estimators.gradient_descent_progress(cube, Figure().subplots())
    shares = np.array([line.get_ydata() for line in ax.lines[:4]])
    assert (np.diff(shares.mean(axis=1)) < 0).all()


@pytest.mark.parametrize("plot", estimators.FIGURES)
def test_one_seed_and_one_n_can_be_drawn(cube, plot):
    assert plot(cube.isel(seed=[0], n=[0]), Figure().subplots()).lines


@pytest.mark.parametrize("plot", estimators.FIGURES)
def test_one_estimator_leaves_nothing_to_compare(cube, plot):
    alone = cube.sel(estimator=["mdl"]).isel(checkpoint=[])
    assert findings(alone) == []
    with pytest.raises(NothingToShow):
        plot(alone, Figure().subplots())
