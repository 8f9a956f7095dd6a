"""A user's function as a kind of study."""

import shutil
import textwrap

import numpy as np
import pytest

import mdlsweep
from mdlsweep.sweep.config.studies import parse_config
from mdlsweep.sweep.store.folder import Folder
from mdlsweep.workflow.driver import check_cells
from tests.support import sweep

WAVE = """
import numpy as np

def study_wave(size, shape, seed, scale=2.0, centred=False, extra=None):
    x = np.random.default_rng(seed).normal(size=size) * scale
    assert isinstance(scale, float) and extra is None
    return {"top": getattr(np, shape)(x).max() - centred, "x": x, "pair": [size, seed], "positive": x[0] > 0}
"""


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(text):
        (tmp_path / "mine.py").write_text(textwrap.dedent(text))
        return {"plugins": "mine.py"}

    return write


def test_parameters_are_axes_and_what_is_returned_is_the_cube(plugin):
    own = plugin(WAVE) | {"shape": ["sin", "abs"], "scale": [1, 0.5]}
    cube = sweep({"wave": own}, {"size": ["2e0", 3], "seeds": 3, "alpha": 2})["wave"]
    assert cube["top"].dims == ("size", "shape", "scale", "centred", "seed")
    assert cube["x"].dims[-1] == "x_index" and cube.sizes["x_index"] == 3 and cube.sizes["pair_index"] == 2
    x = np.random.default_rng(1).normal(size=2) / 2
    cell = cube.to_dataset().sel(size=2, shape="abs", scale=0.5, centred=False, seed=1)
    assert cell["top"] == np.abs(x).max() and cell["positive"] == (x[0] > 0)
    np.testing.assert_array_equal(cell["x"], [*x, np.nan])
    np.testing.assert_array_equal(cell["pair"], [2, 1])


def test_cells_are_kept_until_the_function_changes_and_open_without_it(plugin, tmp_path):
    studies = {"wave": plugin(WAVE) | {"size": 2, "shape": "sin", "seeds": 2}}
    first = sweep(studies, results="r")["wave"]

    def todo(**more):
        config = {"results": "r", "studies": {"other": studies["wave"] | {"kind": "wave"} | more}}
        return mdlsweep.plan(config)["studies"]["other"]["todo"]

    assert (todo(), todo(seeds=5), todo(scale=[2, 3]), todo(centred=[False, True])) == (0, 3, 2, 2)
    assert mdlsweep.replay("r", "wave", seed=1)["top"] == first["top"].sel(seed=1).item()
    plugin(WAVE.replace("max()", "min()"))
    assert todo() == 2
    (tmp_path / "mine.py").unlink()
    shutil.rmtree("r/wave.zarr")
    assert mdlsweep.load("r", partial=True)["wave"].equals(first)


def test_a_function_needs_no_seed_and_takes_relative_axes(plugin):
    own = plugin("def study_size(d, m, n):\n    return {'total': d + m + n}")
    own |= {"d": [2, 4], "m": {"per_D": [1, 2.5]}, "n": {"from": 10, "to": 100, "factor": 3.162}}
    cube = sweep({"size": own}, {"seeds": 9})["size"]
    assert cube["total"].dims == ("d", "m_per_D", "n") and cube["n"].values.tolist() == [10, 32, 100]
    assert cube["m"].values.tolist() == [[5, 12], [14, 35]]
    assert (cube["total"] == cube["d"] + cube["m"] + cube["n"]).all()


def test_pandas_named_tuples_and_masks_give_what_a_plain_mapping_would(plugin):
    own = plugin("""
        from collections import namedtuple
        import numpy as np
        import pandas as pd

        def study_numbers(k):
            forms = pd.Series({"a": 1, "b": np.nan}), namedtuple("R", "a b")(1, np.nan)
            return [*forms, {"a": np.int8(1), "b": np.ma.masked}, pd.Series([1, 2], ["a", "a"])][k]

        def study_arrays(k):
            return [pd.DataFrame({"v": [1, np.nan]}), {"v": np.ma.masked_array([1, 2], [0, 1])}][k]
    """)
    tree = sweep({"numbers": own | {"k": [0, 1, 2, 3]}, "arrays": own | {"k": [0, 1]}})
    assert tree["numbers"]["a"][:3].values.tolist() == [1, 1, 1] and tree["numbers"]["b"].isnull().all()
    assert "the key 'a' twice" in mdlsweep.reasons(tree["numbers"]).values[3]
    np.testing.assert_array_equal(tree["arrays"]["v"], [[1, np.nan]] * 2)


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("3.0", "study_f must return a mapping"),
        ("{'a': [[1, 2]]}", "study_f returned int64 of shape (1, 2) for 'a'"),
        ("{'a': [1, [2]]}", "study_f returned list for 'a'"),
        ("{'a': 'text'}", "study_f returned str for 'a'"),
        ("{'a': 1j}", "study_f returned complex for 'a'"),
        ("{'../a': 1}", "study_f returned the key '../a'"),
        ("{'k': 1}", "study_f returned the key 'k', which a cube uses"),
        ("{'k_per_d': 1}", "study_f returned the key 'k_per_d', which a cube uses"),
        ("{'seed': 1}", "study_f returned the key 'seed', which a cube uses"),
        ("{'v': [1], 'v_index': 1}", "study_f uses the name 'v_index'"),
        ("{'b': 1}", "It returned b here, and a at k=0"),
        ("{'a': [1, 2]}", "It returned a (an array) here, and a at k=0"),
        ("1 / 0", "ZeroDivisionError"),
    ],
)
def test_a_mistake_fails_its_own_cell_and_names_the_cause(plugin, body, said):
    own = plugin(f"def study_f(k):\n    return {body} if k == 1 else {{'a': k}}")
    cube = sweep({"f": own | {"k": [0, 1, 2]}})["f"]
    assert cube["status"].values.tolist() == [1, 3, 1]
    np.testing.assert_array_equal(cube["a"], [0, np.nan, 2])
    assert said in mdlsweep.reasons(cube).values[1]


@pytest.mark.parametrize(
    ("signature", "keys", "said"),
    [
        ("f(k, j)", {"k": 1}, "study_f has a parameter 'j' with no values"),
        ("f(k, seed)", {"k": 1}, "give 'seeds'"),
        ("f(k)", {"k": []}, "k: has no values"),
        ("f(k)", {"k": [1, "one"]}, "numbers or labels, not both"),
        ("f(k)", {"k": [[1, 2]]}, "neither a number nor a label"),
        ("f(k)", {"k": 1, "kk": 1}, "unknown key 'kk'"),
        ("f(k)", {"k": 1, "seeds": 3}, "unknown key 'seeds'"),
        ("f(status)", {"status": 1}, "a word that mdlsweep uses"),
        ("f(**k)", {}, "by name"),
        ("f()", {}, "no parameter to sweep"),
        ("ff(k)", {"k": 1}, "did you mean 'ff'"),
        ("gram(k)", {"kind": "gram"}, "'gram' is built in"),
        ("f(seed)", {"seeds": {"until": {"los": 0.1}}}, "did you mean 'loss'"),
    ],
)
def test_what_can_be_known_is_refused_before_any_work(plugin, signature, keys, said):
    own = plugin(f"def study_{signature}:\n    return {{'loss': 1}}")
    with pytest.raises(mdlsweep.SweepError, match=said):
        parse_config({"studies": {"f": own | keys}})


def test_keys_that_differ_between_cells_fail_every_run(plugin, tmp_path):
    own = plugin("def study_f(k):\n    return {'a' if k else 'b': 1}")
    for _ in range(2):
        sweep({"f": own | {"k": [0, 1]}}, results=tmp_path / "results")
        with pytest.raises(mdlsweep.SweepError, match="same keys in every cell"):
            check_cells(Folder(tmp_path / "results"))
