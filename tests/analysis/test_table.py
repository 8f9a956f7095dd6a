import numpy as np
import pytest
import xarray as xr
from scipy import stats

from mdlsweep import table
from mdlsweep.analysis.table import rounded
from mdlsweep.errors import SweepError

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def cube():
    coordinates = {"estimator": ["mdl_exact", "50% & more"], "n": [100, 10_000], "seed": range(5)}
    risk = xr.DataArray(np.random.default_rng(0).gamma(50, size=(2, 2, 5)), coordinates)
    share = {"share": 1.0, "share_low": 0.478, "share_high": 1.0}
    return xr.Dataset({"null_risk": risk / risk.n**2, "bound": 1 / risk.n, **share})


@pytest.mark.parametrize(
    ("values", "text"),
    [
        ((0.51234, 0.47834, 0.54634), "0.512 ± 0.034"),
        ((12345.6, 11115.6, 13575.6), "12300 ± 1200"),
        ((1.0, 0.9004, 1.0996), "1.00 ± 0.10"),
        ((-1.234e-5, -1.276e-5, -1.192e-5), "(-1.234 ± 0.042)e-5"),
        ((1.0, 0.478, 1.0), "1.00 [0.48, 1.00]"),
        ((0.123456,), "0.1235"),
        ((2.5e-7,), "2.5e-7"),
        ((0.25, 0.25, 0.25), "0.25"),
        ((20000.0,), "20000"),
        ((np.nan,), "–"),
    ],
)
def test_a_value_is_rounded_to_its_precision(values, text):
    assert rounded(*values) == text


def test_a_table_has_the_means_and_students_intervals_of_its_slice(cube):
    found = table(cube, ["null_risk", "bound", "share"], rows="n", estimator="mdl_exact")
    assert (found.index.name, list(found.index)) == ("n", [100, 10_000])
    draws = cube.null_risk.values[0, 0]
    mean, half = map(float, found.null_risk[100].split(" ± "))
    assert mean == pytest.approx(draws.mean(), abs=half / 20)
    assert half == pytest.approx(stats.t.ppf(0.975, 4) * stats.sem(draws), rel=0.05)
    assert found.loc[100].tolist()[1:] == ["0.01", "1.00 [0.48, 1.00]"]


def test_an_open_axis_adds_rows_and_is_never_averaged(cube):
    found = table(cube, "null_risk", rows="estimator")
    assert found.index.names == ["n", "estimator"]
    assert (
        found.null_risk[100, "50% & more"]
        == table(cube, "null_risk", n=100, estimator="50% & more").iat[0, 0]
    )


def test_without_seeds_the_replicates_are_the_draws(cube):
    assert table(cube.rename(seed="replicate"), "null_risk").equals(table(cube, "null_risk"))


def test_latex_escapes_names_and_sets_numbers(cube):
    text = table(cube, ["null_risk"], rows="n").to_latex()
    assert r"estimator & n & null\_risk \\" in text and r"50\% \& more & " in text
    assert r"\pm" in text and r"\times 10^{-7}$" in text and text.isascii()
    assert r"mdl\_exact & 10,000 & $(" in text


@pytest.mark.parametrize(
    ("variables", "options", "message"),
    [
        ("rsk", {}, "no variable 'rsk'; choose from null_risk"),
        ("bound", {"rows": "seed"}, "'seed' is not one of these variables' axes, n"),
        ("bound", {"n": 7}, "n = 7 is not in the cube"),
        ([], {}, "at least one variable"),
    ],
)
def test_a_bad_request_is_named(cube, variables, options, message):
    with pytest.raises(SweepError, match=message):
        table(cube, variables, **options)


def test_a_parameter_that_only_sounds_relative_is_an_ordinary_axis():
    cube = xr.Dataset({"x": (("n", "n_per_class"), [[3, 4]])}, {"n": [1], "n_per_class": [3, 4]})
    assert table(cube, "x", rows="n_per_class", n=1).index.names == ["n_per_class"]
