import numpy as np
import pytest

import mdlsweep
from mdlsweep.sweep.config.studies import parse_config
from mdlsweep.sweep.keys import draws
from mdlsweep.sweep.keys.lock import released
from mdlsweep.sweep.keys.recipes import key_study
from mdlsweep.sweep.keys.running_code import other_code
from tests.support import sweep

GRID = {"d": 2, "m": 9, "n": 5, "alpha": 2, "seeds": 1}


@pytest.fixture
def change(monkeypatch):
    """Make a sampler differ in one draw out of a thousand, as a new rejection step would."""

    def install(name):
        def sampler(self, *args, **kwargs):
            values = getattr(np.random.Generator, name)(self, *args, **kwargs)
            self.bit_generator.random_raw(np.size(values) // 1000)
            return values

        later = type("Later", (np.random.Generator,), {name: sampler})
        monkeypatch.setattr(np.random, "default_rng", lambda seed: later(np.random.PCG64(seed)))
        draws.draws_digest.cache_clear()

    yield install
    draws.draws_digest.cache_clear()


def test_other_values_from_the_same_random_bits_are_noticed(monkeypatch):
    class Mirrored(np.random.Generator):
        def normal(self, size):
            return -super().normal(size=size)

    before = draws.draws_digest("normal")
    monkeypatch.setattr(np.random, "default_rng", lambda seed: Mirrored(np.random.PCG64(seed)))
    assert draws.draws_digest.__wrapped__("normal") != before


def test_every_sampler_is_watched():
    methods = {name for name in dir(np.random.Generator) if not name.startswith("_")}
    assert methods - {"bit_generator", "bytes", "spawn"} <= draws.SAMPLERS.keys() == released().draws.keys()


@pytest.mark.parametrize(("sampler", "affected"), [("uniform", {"greedy": 1}), ("laplace", {"risk": 1})])
def test_a_changed_sampler_recomputes_the_cells_that_use_it(tmp_path, change, sampler, affected):
    (plugin := tmp_path / "mine.py").write_text("def target_odd(W, rng): return rng.laplace(size=W.shape[1])")
    studies = {
        "gram": {},
        "greedy": {"terms": 1, "atoms": 256, "test_points": 4},
        "risk": {"plugins": str(plugin), "target": ["principal", "odd"]},
    }
    config = {"results": tmp_path / "results", "grid": GRID, "studies": studies}
    sweep(studies, GRID, config["results"])
    planned = key_study(parse_config(config).studies[1])
    assert other_code(planned.keys.code) == []
    change(sampler)
    plans = mdlsweep.plan(config)["studies"]
    assert {name: plan["reasons"] for name, plan in plans.items() if plan["todo"]} == {
        name: {f"NumPy's random draws changed: {sampler}": count} for name, count in affected.items()
    }
    assert other_code(planned.keys.code) == ["numpy.random"]  # a worker with that NumPy is refused
