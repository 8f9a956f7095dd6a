import shutil
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
import zarr
from zarr.core import codec_pipeline

import mdlsweep
from mdlsweep.sweep.config.studies import parse_config
from mdlsweep.sweep.plan.planning import make_plan
from mdlsweep.sweep.plan.shards import plan_jobs, write_plan
from tests.support import sweep

GRAM = {"d": 3, "m": [10, 20], "seeds": 3}


def test_an_unfinished_sweep_is_read_only_on_request_and_never_as_the_older_cube(tmp_path):
    finished = sweep({"gram": GRAM}, results=tmp_path)["gram"]
    plan = make_plan(parse_config({"results": tmp_path, "studies": {"gram": GRAM | {"seeds": 4}}}))
    write_plan(plan, *plan_jobs(plan))
    with pytest.raises(mdlsweep.SweepError, match="partial=True"):
        mdlsweep.load(tmp_path)
    cube = mdlsweep.load(tmp_path, partial=True)["gram"]
    assert cube.status.values[0].tolist() == [[1, 1, 1, 0]] * 2
    xr.testing.assert_equal(cube.trace.dropna("seed"), finished.trace)


def test_a_lazy_reader_never_mixes_two_versions(tmp_path):
    sweep({"gram": GRAM}, results=tmp_path)
    lazy = mdlsweep.load(tmp_path, lazy=True)["gram"]
    assert lazy.trace.chunks
    assert np.isfinite(lazy.trace.values).all()
    sweep({"gram": GRAM | {"m": [30, 40]}}, results=tmp_path)
    with pytest.raises(mdlsweep.SweepError, match="replaced"):
        lazy.beta.load()


PIPELINES = [
    f"zarr.core.codec_pipeline.{name}" for name in dir(codec_pipeline) if name.endswith("dCodecPipeline")
]


@pytest.mark.parametrize("pipeline", PIPELINES)
def test_a_lost_chunk_is_refused_however_zarr_reads(tmp_path, pipeline):
    with zarr.config.set({"codec_pipeline.path": pipeline}):
        sweep({"gram": GRAM}, results=tmp_path)
        (tmp_path / "gram.zarr/trace/c/0/0/0").unlink()
        with pytest.raises(mdlsweep.SweepError, match="damaged at trace"):
            mdlsweep.load(tmp_path)


def test_cubes_load_from_a_url_and_without_their_store(tmp_path):
    tree = sweep({"gram": GRAM}, results=tmp_path / "all")
    archive = shutil.make_archive(tmp_path / "results", "zip", tmp_path, "all")
    xr.testing.assert_identical(mdlsweep.load(f"zip://all::{archive}"), tree)
    shutil.copytree(tmp_path / "all/gram.zarr", tmp_path / "cubes/gram.zarr")
    del tree.attrs["mdlsweep_version"], tree.attrs["mdlsweep_commit"]  # they are the folder's
    xr.testing.assert_identical(mdlsweep.load(tmp_path / "cubes"), tree)
    with pytest.raises(mdlsweep.SweepError, match="holds no sweep"):
        mdlsweep.load(tmp_path / "nothing")


def test_a_lost_chunk_is_no_result_to_plain_xarray_either(tmp_path):
    sweep({"gram": GRAM}, results=tmp_path)
    for name in ("trace", "status", "seed"):
        shutil.rmtree(tmp_path / "gram.zarr" / name / "c")
    cube = xr.open_zarr(tmp_path / "gram.zarr")
    assert cube.trace.isnull().all()
    assert (cube.status == 0).all()
    assert (cube.seed == -1).all()


def test_replay_gives_the_network_of_a_cell_and_names_what_is_wrong_with_a_request(tmp_path):
    cube = sweep({"gram": GRAM}, results=tmp_path)["gram"]
    weights = mdlsweep.replay(tmp_path, "gram", m=2e1, seed=cube.seed[2]).weights
    assert float((weights**2).sum() / 2) == pytest.approx(cube.trace.sel(m=20, seed=2).item(), rel=1e-6)
    requests = {"give m": {"seed": 0}, "not on the grid": {"m": 11, "seed": 0}, "mean 'seed'": {"seeds": 0}}
    for message, coordinates in requests.items():
        with pytest.raises(mdlsweep.SweepError, match=message):
            mdlsweep.replay(tmp_path, "gram", **coordinates)


def test_results_of_format_1_open_whole_from_the_cubes_and_from_the_store(tmp_path):
    results = shutil.copytree(Path(__file__).parents[1] / "releases/format-1", tmp_path / "results")
    tree = mdlsweep.load(results)
    then = {
        "gram": ("trace", 1.0624155028517803),
        "spectrum": ("eigenvalue", 0.032182326566253236),
        "risk": ("risk", 0.05153915992488575),
    }
    for study, (name, value) in then.items():
        assert tree[study][name].sel(m=30, seed=1).values.flat[-1] == value
        xr.testing.assert_equal(tree[study].to_dataset(), xr.open_zarr(results / f"{study}.zarr"))
        shutil.rmtree(results / f"{study}.zarr")
    rebuilt = mdlsweep.load(results, partial=True)
    for study, (name, _) in then.items():
        for variable in (name, "status", "reason"):
            xr.testing.assert_equal(rebuilt[study][variable], tree[study][variable])
