import contextlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from mdlsweep.errors import SweepError
from mdlsweep.sweep.config.file import read_config
from mdlsweep.sweep.config.studies import Run, find_kind, kind_names, parse_config
from mdlsweep.sweep.plan.planning import make_plan
from mdlsweep.workflow.installation import CONFIGS, ROOT

GRID = "grid: {d: 3, m: 50, n: 10, alpha: 2, seeds: 2}\n"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def parse(text):
    Path("my.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return parse_config(read_config("my.yaml"))


def risk(keys):
    return parse(f"{GRID}studies: {{risk: {{{keys}}}}}").studies[0]


@pytest.mark.parametrize(
    ("keys", "axis", "values"),
    [
        ("n: [1e4, 1.0e4, 1.0e+4, 10_000, 10000, '10000', 10000.0]", "n", [10000]),
        ("n: [30, 10, 20]", "n", [10, 20, 30]),
        ("alpha: [2, 2.0, 1.2000000000000002, 1.2]", "alpha", [1.2, 2]),
        ("alpha: {from: 1.1, to: 1.4, step: 0.1}", "alpha", [1.1, 1.2, 1.3, 1.4]),
        ("m: {from: 256, to: 5e3, factor: 4}", "m", [256, 1024, 4096]),
        ("n: [10, {from: 100, to: 1e3, factor: 3.162}, 316]", "n", [10, 100, 316, 1000]),
        ("n: {from: 10, to: 1e3, factor: 3.1623}", "n", [10, 32, 100, 316, 1000]),
        ("n: {from: 1, to: 3, factor: 1.1}", "n", [1, 2, 3]),
        ("alpha: [9, {from: 2, to: 3, factor: 1.5}]", "alpha", [2, 3, 9]),
        ("m: [inf, .inf, 1e8]", "m", [10**8, float("inf")]),
        ("seeds: 3", "seed", [0, 1, 2]),
        ("seeds: [3]", "seed", [3]),
        ("seeds: {from: 5, to: 7, step: 1}", "seed", [5, 6, 7]),
        ("", "sigma", [1]),
        ("", "target", ["principal"]),
        ("", "estimator", ["mdl"]),
        ("", "replicate", [0]),
    ],
)
def test_values_however_spelt_become_one_sorted_axis(keys, axis, values):
    assert list(risk(keys).grid[axis]) == values


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("alpha: 1", r"studies.risk.alpha: must be above 1"),
        ("d: 1", r"risk.d: must be at least 2"),
        ("n: 1.5", r"risk.n: 1.5 is not a whole number"),
        ("n: []", r"risk.n: has no values"),
        ("n: {from: 9, to: 1, step: 1}", r"risk.n: has no values"),
        ("n: {from: 1, to: 1e15, step: 1}", r"risk.n: a range may have at most"),
        ("n: {from: 1, to: 9, step: 0}", r"risk.n: a range needs a step above 0"),
        ("n: [5, {from: 9, to: 1, step: 1}]", r"risk.n: has no values from 9 to 1"),
        ("n: inf", r"risk.n: 'inf' is not a number"),
        ("m: -.inf", r"risk.m: -inf is not a number"),
        ("n: true", r"risk.n: True is not a number"),
        ("sigma: .nan", r"risk.sigma: nan is not a number"),
        ("n: '10, 20'", r"write a list as"),
        ("n: [10,000]", r"line 2: 000 is ambiguous"),
        ("seed: 32", r"unknown key 'seed'; did you mean 'seeds'"),
        ("Alpha: 2", r"did you mean 'alpha'"),
        ("n: 1, n: 2", r"line 2: 'n' is given twice"),
        ("estimator: mld", r"mld.*mdl"),
        ("kind: rsik", r"did you mean 'risk'"),
        ("seeds: 1e4, replicates: 1001", r"10,010,000 cells"),
        ("m: 1e13, estimator: ridge", r"studies.risk: the task at d=3, m=10000000000000.* GB of memory"),
        ("m: 1e13", r"studies.risk: the task at d=3, m=10000000000000.* days"),
        ("n: 1e15", r"studies.risk: the task at .* days"),
        ("exact_width: wide", r"studies.risk.exact_width"),
    ],
)
def test_a_bad_study_is_refused_by_name_before_anything_is_written(keys, message):
    with pytest.raises(SweepError, match=message):
        make_plan(parse(f"{GRID}studies: {{risk: {{{keys}}}}}"))
    assert not Path("results").exists()


BOMB = "a: &a [1, 1, 1, 1, 1, 1, 1, 1]\n" + "".join(
    f"{new}: &{new} [{', '.join([f'*{old}'] * 9)}]\n"
    for old, new in zip("abcdefghij", "bcdefghijk", strict=True)
)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "a config is a mapping"),
        (GRID, "studies: list from 1"),
        (GRID + "study: {gram: {}}", "did you mean 'studies'"),
        ("studies: {gram: {d: 3, seeds: 1}}", "'m' is missing"),
        ("grid: {d: 3, m: 9, seed: 32}\nstudies: [gram]", "grid: unknown key 'seed'; did you mean 'seeds'"),
        ("grid: {d: 1, m: 9, seeds: 1}\nstudies: [gram]", "grid.d: must be at least 2"),
        (GRID + "studies: [gram]\nrun: {shards: 0}", "run.shards: must be at least 1"),
        (GRID + "studies: [gram]\nrun: {exact_width: 9}", "run: unknown key"),
        (GRID + "studies: [gram]\nresults: my.yaml/x", "my.yaml is not a folder"),
        (GRID + 'studies: [gram]\nresults: "a\\0b"', "results: .* cannot be in a path"),
        (GRID + "studies: {gram: {}, Gram: {kind: gram}}", "letter case"),
        *(
            (GRID + f"studies: {{'{n}': {{kind: gram}}}}", "valid name")
            for n in ("../x", "$(x)", "=1+1", "<b>")
        ),
        (GRID + "studies:\n\tgram: {}", "line 3"),
        (GRID + "studies: !!python/object/apply:os.getcwd []", "line 2"),
        ("studies: &a {gram: *a}", "nested too deeply"),
        ("studies:\n\tgram: {}", "Line 2 has a tab"),
        ("results:\xa0r\nstudies: {}", "Line 1 has a tab or a no-break space"),
        pytest.param("studies: " + "[" * 5000, "nested too deeply", id="brackets"),
        pytest.param(BOMB, "more than 250,000 values", id="aliases"),
        (GRID.encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(text, message):
    with pytest.raises(SweepError, match=message):
        make_plan(parse(text))


@pytest.mark.parametrize("make", [np.array, np.float32, tuple, set, pd.Series, xr.DataArray])
def test_python_may_give_an_axis_as_any_collection_or_number(make):
    grid = {
        "d": np.int64(3),
        "m": make([20, 10]),
        "n": range(1, 3),
        "alpha": make([1.1]),
        "seeds": np.array(2),
    }
    clean = {"d": 3, "m": [10, 20], "n": [1, 2], "alpha": 1.1, "seeds": 2}
    study = {"risk": {"target": np.array(["tail"])}}
    assert parse_config({"grid": grid, "studies": study}) == parse_config(
        {"grid": clean, "studies": {"risk": {"target": "tail"}}}
    )


def test_a_file_saved_on_windows_is_the_same_config():
    text = GRID + "studies:\n\n  gram:\n"
    assert parse(text.replace("\n", "\r\n").encode("utf-8-sig")) == parse(text)
    assert parse(text).results == Path("results/my")


@pytest.mark.parametrize("name", ["gram.zarr", "sweep.json", "report.html", "findings.json"])
def test_a_users_file_under_one_of_our_names_is_not_overwritten(name):
    Path("store").mkdir()
    Path(name).write_text("{}")
    with pytest.raises(SweepError, match=f"{name} is not mdlsweep's"):
        make_plan(parse(GRID + "studies: [gram]\nresults: ."))


@pytest.mark.parametrize("path", sorted(CONFIGS.glob("*.yaml")), ids=lambda path: path.stem)
def test_each_shipped_config_plans_and_resolves_to_itself(path, tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    config = parse_config(read_config(path) | {"results": tmp_path / "results"})
    assert parse_config(config.resolved()).resolved() == config.resolved()
    assert all(study.work for study in make_plan(config).studies)


def test_the_reference_has_every_key():
    page = (ROOT / "docs/config.md").read_text()
    kinds = [find_kind(name) for name in kind_names()]
    keys = {axis.key for kind in kinds for axis in kind.axes + kind.thresholds} | set(kind_names())
    keys |= {key for model in [Run, *(kind.settings for kind in kinds)] for key in model.model_fields}
    assert {key for key in keys if f"`{key}`" not in page} == set()


WORDS = st.sampled_from(
    ["from", "to", "step", "factor", "all", "mdl", "tail", "table", "m", "1e3", "1e999", "per_d", "per_m"]
)
NUMBERS = st.sampled_from([0, 1, 2, 3, 7, 0.5, 1.5, 10**6, 10**15, 10**400, -1, 1e-300, float("inf")])
ANYTHING = st.recursive(
    WORDS | NUMBERS | st.none() | st.booleans() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=5,
)


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.data())
def test_any_config_gives_a_plan_or_a_clear_error(tmp_path_factory, data):
    name = data.draw(st.sampled_from(kind_names()))
    kind = find_kind(name)
    study = {axis.key: 3 for axis in kind.axes if axis.default is None}
    if "design" in study:
        study["design"] = {"a": {"m": 5, "power_law": 2}}
    keys = [*(axis.key for axis in kind.axes + kind.thresholds), *kind.settings.model_fields]
    study |= data.draw(st.dictionaries(st.sampled_from([*keys, "kind"]), NUMBERS | ANYTHING, max_size=2))
    path = tmp_path_factory.getbasetemp() / "fuzzed.yaml"
    path.write_text(yaml.safe_dump({"studies": {name: study}}))
    with contextlib.suppress(SweepError):
        (plan,) = make_plan(parse_config(read_config(path))).studies
        assert (
            sum(work.cells for work in plan.work)
            == np.broadcast_to(~plan.study.repeats, plan.study.config.shape).sum()
        )
