"""How a study keys, reads and refuses designs."""

import hashlib
import os
import tracemalloc

import numpy as np
import pytest

from mdlsweep.errors import SweepError
from mdlsweep.estimators.catalogue import CATALOGUE
from mdlsweep.models.linear import tables
from mdlsweep.report.kinds.linear import findings
from mdlsweep.studies.linear import files, model
from mdlsweep.studies.linear.compute import prepare
from mdlsweep.studies.linear.definitions import Definition
from mdlsweep.sweep.config.studies import parse_config
from mdlsweep.sweep.plan.planning import make_plan
from tests.support import sweep

GRID = {"directions": [1, 2], "n": 50, "alpha": 2, "seeds": 3}
TEXT = "a,b,y\n1,5,3\n4,2,6\n7,8,1\n2,5,9\n"


@pytest.fixture
def table(tmp_path):
    (tmp_path / "t.csv").write_text(TEXT)
    return tmp_path / "t.csv"


def plan(results, design, **study):
    studies = {"linear": GRID | {"design": design} | study}
    return make_plan(parse_config({"results": results, "studies": studies}))


def test_editing_recomputes_and_renaming_does_not(table, tmp_path):
    results, design = tmp_path / "results", {"table": str(table), "response": "y"}
    before = sweep({"linear": GRID | {"design": {"old": design}}}, results=results)["linear"].risk.values
    moved = table.rename(tmp_path / "moved.csv")
    design["table"] = str(moved)
    assert not plan(results, {"new": design}).work
    for change in ({"response": "a"}, {"standardize": False}, {"signal_rank": 1}, {"ignore": "b"}):
        assert plan(results, {"new": design | change}).work

    status = moved.stat()
    moved.write_text(TEXT.replace("7,8", "9,8"))
    os.utime(moved, ns=(status.st_atime_ns, status.st_mtime_ns))
    after = sweep({"linear": GRID | {"design": {"new": design}}}, results=results)["linear"].risk.values
    assert (after != before).all()


def counting(monkeypatch, module, name):
    calls, original = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *args: calls.append(name) or original(*args))
    return calls


def test_a_table_is_hashed_read_and_decomposed_once(table, monkeypatch):
    table.write_text(TEXT + "3,3,4\n")
    monkeypatch.setattr("mdlsweep.files.SETTLED_SECONDS", -1)
    calls = [
        counting(monkeypatch, *place)
        for place in ((hashlib, "file_digest"), (tables, "read_table"), (model, "tabulated"))
    ]
    cube = sweep({"linear": GRID | {"design": {"t": {"table": str(table)}}, "replicates": 2}})["linear"]
    assert (cube.status == 1).all()
    assert [len(each) for each in calls] == [1, 1, 1]


def test_a_table_edited_after_planning_is_read_again(table):
    design = Definition(table=str(table), response="b")
    assert files.outline(design)[:2] == (4, 3)
    table.write_text(TEXT.replace("1,5,3", "6,5,3"))
    assert files.take_values(design)[0].tolist() == [6, 3, 5]


def test_only_a_tables_cells_depend_on_the_reader(table, tmp_path):
    designs = {"gaussian": {"m": 3, "power_law": 1}, "table": {"table": str(table)}}
    for label, design in designs.items():
        code = plan(tmp_path / "results", {label: design}).studies[0].study.keys.code
        assert ("mdlsweep.models.linear.delimited" in code) == (label == "table")
        assert "mdlsweep.theory.bounds" not in code


def test_dropped_rows_are_reported(table):
    table.with_name("holes.csv").write_text(TEXT + "3,NA,4\n,1,2\n")
    designs = {
        "clean": {"table": str(table)},
        "holes": {"table": str(table.with_name("holes.csv")), "missing": "drop"},
    }
    cube = sweep({"linear": GRID | {"design": designs}})["linear"]
    assert cube.rows_dropped.values.tolist() == [0, 2]
    assert findings(cube.to_dataset())[0] == "Left out for missing values: 2 rows of holes."
    np.testing.assert_array_equal(cube.risk.sel(design="holes"), cube.risk.sel(design="clean"))


@pytest.mark.parametrize(
    "levels",
    [
        [np.arange(60) % 6],
        [np.arange(60) % 3, np.arange(60) // 3 % 4],
        [np.minimum(np.arange(60) // 2, [3, 4, 4] * 20)],
    ],
    ids=["one factor", "two factors", "rare levels"],
)
def test_tied_eigenvalues_give_one_risk_in_any_order_of_rows(tmp_path, levels):
    """Small samples miss some levels, so that a symmetrical basis would leave the estimate to rounding."""
    rng = np.random.default_rng(0)
    values = np.column_stack([*(np.eye(each.max() + 1)[each] for each in levels), rng.normal(size=60)])
    designs = {}
    for label in "abc":
        np.save(tmp_path / f"{label}.npy", rng.permutation(values))
        designs[label] = {
            "table": str(tmp_path / f"{label}.npy"),
            "response": values.shape[1],
            "signal_rank": 3,
        }
    grid = GRID | {
        "design": designs,
        "directions": [2, 4],
        "n": [2, 4, 50],
        "sigma": 0.3,
        "target": ["principal", "tail", "response"],
    }
    risk = sweep({"linear": grid})["linear"].risk
    for label in "bc":
        np.testing.assert_allclose(risk.sel(design=label), risk.sel(design="a"), rtol=1e-10, equal_nan=False)


@pytest.mark.parametrize(
    ("text", "methods"),
    [(TEXT, []), ("A title\n" + TEXT, ["table layout"]), ("1,0,0\n0,1,0\n0,0,1\n", ["table ties"])],
)
def test_only_tables_that_need_them_have_the_methods_for_layouts_and_ties(table, text, methods):
    table.write_text(text)
    assert list(files.outline(Definition(table=str(table))).methods) == ["table", *methods]


def test_constant_and_duplicate_columns_work(tmp_path):
    values = np.random.default_rng(0).normal(size=(30, 2))
    np.save(tmp_path / "t.npy", np.column_stack([values, np.ones(30), values]).astype(np.float32))
    np.save(tmp_path / "flat.npy", np.ones((5, 3)))
    designs = {name: {"table": str(tmp_path / f"{name}.npy")} for name in ("t", "flat")}
    cube = sweep({"linear": GRID | {"design": designs, "directions": [2, 3], "seeds": 1}})["linear"]
    assert cube.status.values.reshape(2, 2).tolist() == [[2, 2], [1, 2]]
    assert cube.beta.sel(design="t", directions=2) == 0


@pytest.mark.parametrize(
    ("design", "message"),
    [
        ({"table": "absent.csv"}, "absent.csv is not a file"),
        ({"table": "t.csv", "response": "z"}, "t.csv: the response 'z' is not a column"),
        ({"table": "bad.csv"}, "bad.csv: line 3, column 'b'"),
        ({"table": "t.csv", "m": 3}, "leave m out"),
        ({"table": "t.csv", "respons": "y"}, "respons"),
        ({"m": 3}, "exactly one of"),
        ({"m": 3, "power_law": 1, "exponential": 1}, "exactly one of"),
        ({"power_law": 1}, "needs m"),
        ({"m": 3, "power_law": -2}, "at least 0"),
        ({"m": 3, "power_law": 2, "response": "y"}, "only to a table"),
        ({"eigenvalues": [0, 0]}, "above 0"),
        ({"eigenvalues": [1, "nan"]}, "not a number"),
        ({"eigenvalues": [1], "m": 2}, "1 eigenvalues are listed"),
        ("t.csv", "a name and a definition"),
    ],
)
def test_a_bad_design_is_refused_at_planning(table, monkeypatch, design, message):
    monkeypatch.chdir(table.parent)
    table.with_name("bad.csv").write_text(TEXT.replace("4,2", "4,two"))
    with pytest.raises(SweepError, match=message):
        plan("results", {"mine": design})


@pytest.mark.parametrize(("estimator", "message"), [("ridge", "network only"), ("mld", "did you mean 'mdl'")])
def test_an_estimator_that_does_not_apply_is_refused(tmp_path, estimator, message):
    with pytest.raises(SweepError, match=message):
        plan(tmp_path, {"a": {"m": 3, "power_law": 1}}, estimator=estimator)


def test_memory_is_flat_in_n():
    def peak(n):
        cell = {
            "directions": 5,
            "n": n,
            "alpha": 2,
            "sigma": 1,
            "target": "sphere",
            "seed": 0,
            "replicate": 0,
        }
        cell |= {"estimator": "least_squares", "definition": {"m": 20, "power_law": 1, "signal_rank": 5}}
        tracemalloc.start()
        prepare(
            [cell], {"estimators": {"least_squares": (CATALOGUE["least_squares"].module, "least_squares")}}
        )(cell)
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(10)
    assert peak(100_000) < 1.2 * peak(5_000)


def test_a_plan_counts_a_tables_decomposition_once_for_all_seeds(tmp_path):
    np.save(tmp_path / "t.npy", np.random.default_rng(0).normal(size=(2000, 300)))
    design = {"table": {"table": str(tmp_path / "t.npy")}}
    one, two = (plan(tmp_path / "r", design, seeds=k).summaries()["linear"]["cpu_seconds"] for k in (1, 2))
    assert 0 < two - one < one / 2
