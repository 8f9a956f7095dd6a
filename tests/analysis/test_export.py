from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet
import pytest
import xarray as xr

from mdlsweep.analysis import export as module
from mdlsweep.analysis.export import export
from mdlsweep.errors import SweepError
from mdlsweep.statuses import encode_reasons
from mdlsweep.sweep.cubes.load import load
from tests.support import sweep

pytestmark = pytest.mark.filterwarnings("error")

READERS = {"csv": pd.read_csv, "parquet": pd.read_parquet}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("results")
    risk = {"n": [50, 500], "alpha": 2, "replicates": 2}
    sweep({"gram": {}, "spectrum": {}, "risk": risk}, {"d": [2, 3], "m": [6, 40], "seeds": 3}, folder)
    return folder


@pytest.mark.parametrize("format", READERS)
def test_tables_hold_every_value_once_for_each_of_its_axes(results, tmp_path, format, monkeypatch):
    monkeypatch.setattr(module, "BLOCK_ROWS", 16)
    tree = load(results)
    tables = {path.stem: READERS[format](path) for path in export(tree, tmp_path, format)}
    assert set(tables) == {
        "gram",
        "gram.delta",
        "gram.epsilon",
        "spectrum",
        "spectrum.rank",
        "risk",
        "risk.delta",
    }
    assert len(tables["risk"]) == 48 and len(tables["gram.delta"]) == 4 * tree["gram"].sizes["delta"]
    assert len(tables["spectrum.rank"]) == 2 * 3 * 2 * 9  # the limits exist beyond D too
    leading = xr.DataTree.from_dict({"top": tree["spectrum"].to_dataset()[["status", "eigenvalue"]]})
    assert len(READERS[format](export(leading, tmp_path, format)[1])) == leading["top"]["eigenvalue"].count()
    assert tables["risk"].status.value_counts().to_dict() == {"ok": 36, "undefined": 12}
    for study, cube in tree.children.items():
        for name in set(cube.data_vars) - {"status", "reason"}:
            (table,) = (table for key, table in tables.items() if key.startswith(study) and name in table)
            rows = {dim: xr.DataArray(table[dim].tolist(), dims="row") for dim in cube[name].dims}
            np.testing.assert_array_equal(table[name], cube[name].sel(rows))


def test_a_summary_in_blocks_of_a_lazy_tree_is_a_groupby_over_seeds(results, tmp_path, monkeypatch):
    monkeypatch.setattr(module, "BLOCK_ROWS", 24)
    tree = load(results, lazy=True).filter(lambda node: node.name == "risk")
    whole, summary = (pd.read_csv(export(tree, tmp_path, "csv", summary)[0]) for summary in (False, True))
    seeds = whole.groupby(["d", "m", "n", "seed"]).risk.mean().groupby(["d", "m", "n"])
    assert list(summary)[:7] == ["d", "m", "n", "alpha", "sigma", "target", "estimator"]
    np.testing.assert_allclose(
        summary[["risk_mean", "risk_se", "risk_count"]], seeds.agg(["mean", "sem", "count"])
    )


def test_netcdf_gives_the_cube_back(results, tmp_path):
    tree = load(results, lazy=True).filter(lambda node: node.name == "risk")
    for path in export(tree, tmp_path, "netcdf"):
        back, cube = xr.load_dataset(path), tree[path.stem].to_dataset()
        assert back.attrs == cube.attrs
        for name, variable in cube.variables.items():
            np.testing.assert_equal(back[name].values.tolist(), variable.values.tolist())
    summary = xr.load_dataset(export(load(results), tmp_path, "netcdf", summary=True)[-1])
    expected = tree["risk"]["risk"].mean(["seed", "replicate"])
    np.testing.assert_allclose(summary.risk.sel(statistic="mean"), expected)


def test_formulas_stay_text_in_csv_and_untouched_in_parquet(tmp_path):
    texts = ["=1+1", "+1", "-1", "@a", 'a,"b"\nc']
    variables = {"status": [3] * 5, "x": [-1.0] * 5}
    cube = xr.Dataset(
        {name: ("seed", values, {"units": "1"}) for name, values in variables.items()}, {"seed": range(5)}
    )
    cube["reason"] = encode_reasons(xr.Variable("seed", np.array(texts, dtype=object)))
    tree = xr.DataTree.from_dict({"study": cube})
    table = pd.read_csv(*export(tree, tmp_path, "csv"))
    assert table.reason.tolist() == ["'=1+1", "'+1", "'-1", "'@a", texts[-1]]
    assert table.x.tolist() == [-1] * 5
    (path,) = export(tree, tmp_path, "parquet")
    assert pd.read_parquet(path).reason.tolist() == texts
    assert pyarrow.parquet.read_schema(path).field("x").metadata == {b"units": b"1"}


def test_an_interrupted_export_leaves_the_earlier_file(results, tmp_path, monkeypatch):
    tree = load(results)
    before = {path: path.read_bytes() for path in export(tree, tmp_path)}

    def interrupted(blocks, path, format):
        path.write_text("half")
        raise KeyboardInterrupt

    monkeypatch.setattr(module, "_write", interrupted)
    with pytest.raises(KeyboardInterrupt):
        export(tree, tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_bad_requests_are_named(results, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(SweepError, match="choose from csv, parquet, netcdf"):
        export(load(results), tmp_path, "xlsx")
    with pytest.raises(SweepError, match="cannot write"):
        export(load(results), tmp_path / "file")


@pytest.mark.parametrize("folder", ["~", "a::b", "s3://bucket", "[x]*"])
def test_a_folders_name_is_no_url_or_pattern(results, tmp_path, folder, monkeypatch):
    (work := tmp_path / "work").mkdir()
    monkeypatch.chdir(work)
    monkeypatch.setenv("HOME", str(tmp_path))
    tree = load(results).filter(lambda node: node.name == "spectrum")
    paths = [path for format in module.FORMATS for path in export(tree, Path(folder), format)]
    assert {path for path in tmp_path.rglob("*") if path.is_file()} == {work / path for path in paths}
    assert len(paths) == 5 and all(path.stat().st_size for path in paths)
