"""A cube never hides a dependence that its variables do not declare."""

import dataclasses

import numpy as np
import pytest

import mdlsweep
from mdlsweep.studies.gram import assemble, spec
from tests.support import sweep

GRAM = {"gram": {"d": 2, "m": [9, 20], "seeds": 3}}


def declare(monkeypatch, name, *dims):
    variables = {**spec.KIND.variables, name: spec.KIND.variables[name]._replace(dims=dims)}
    monkeypatch.setattr(spec, "KIND", dataclasses.replace(spec.KIND, variables=variables, tolerances={}))


@pytest.mark.parametrize("name", ["trace", "beta"], ids=["stored", "derived"])
def test_a_variable_that_differs_along_an_undeclared_axis_is_an_error(name, monkeypatch, tmp_path):
    declare(monkeypatch, name, "m", "seed")
    assert sweep(GRAM)["gram"][name].dims == ("m", "seed")
    declare(monkeypatch, name, "seed")
    with pytest.raises(
        mdlsweep.SweepError, match=f"studies.gram: {name} is declared not to depend on m, but"
    ):
        sweep(GRAM, results=tmp_path)
    assert not (tmp_path / "gram.zarr").exists()


def test_last_bits_and_cells_without_a_value_are_no_dependence(monkeypatch):
    derive = assemble.derive

    def nearly_constant(stored, settings):
        beta = stored.seed.copy(data=[0.3, np.nan, 0.1 + 0.2]) + 0 * stored.trace
        return derive(stored, settings).assign(beta=beta)

    monkeypatch.setattr(assemble, "derive", nearly_constant)
    declare(monkeypatch, "beta", "d")
    assert sweep(GRAM)["gram"].beta.item() == pytest.approx(0.3, rel=1e-15)
