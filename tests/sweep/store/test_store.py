"""What is reused and what is computed again, on the real studies."""

import json
import random
import shutil

import numpy as np
import pytest
import xarray as xr

import mdlsweep
from mdlsweep.sweep.config.studies import parse_config
from mdlsweep.sweep.plan.planning import make_plan
from mdlsweep.sweep.store import segments
from mdlsweep.sweep.store.records import Cells, Frame, frames
from tests.pipeline.real import GRID, STUDIES
from tests.support import sweep

GRAM = {"d": 3, "m": [10, 20], "seeds": 3}


def plan(results, studies, grid=None):
    return make_plan(parse_config({"results": results, "grid": grid, "studies": studies}))


def to_compute(*arguments):
    return sum(work.cells for work in plan(*arguments).work)


def test_a_sweep_grown_axis_by_axis_equals_a_fresh_one_bit_for_bit(tmp_path):
    grid = {"d": [3], "m": [40], "n": [50], "alpha": [2], "seeds": [1]}
    grid |= {"target": ["sphere"], "estimator": ["mdl_exact"], "sigma": [1], "replicates": [1]}
    growth = {"m": [5, 1500], "n": [3, 2500], "seeds": [0], "d": [2], "alpha": [1.1], "sigma": [0.1]}
    growth |= {"target": ["principal"], "estimator": ["mdl"], "replicates": [0]}
    studies = {"gram": {}, "spectrum": {}, "risk": {}}
    grown = sweep(studies, grid, tmp_path)
    for axis, values in growth.items():
        grid[axis] = grid[axis] + values
        expected, before = to_compute(tmp_path, studies, grid), grown
        grown = sweep(studies, grid, tmp_path)
        assert expected == sum(grown[name].status.size - before[name].status.size for name in studies)
    xr.testing.assert_identical(grown, sweep(studies, grid))


def test_shrinking_renaming_thresholds_and_growing_back_compute_nothing(tmp_path):
    sweep({"gram": GRAM}, results=tmp_path)
    for studies in (
        {"gram": GRAM | {"m": 20}},
        {"other": GRAM | {"kind": "gram", "delta": 0.3}},
        {"gram": GRAM},
    ):
        assert to_compute(tmp_path, studies) == 0
        assert not plan(tmp_path, studies).studies[0].current
        assert list(sweep(studies, results=tmp_path).children) == list(studies)
        assert plan(tmp_path, studies).studies[0].current


def test_two_studies_of_one_kind_compute_their_common_cells_once(tmp_path):
    studies = {"gram": GRAM, "wide": GRAM | {"kind": "gram", "m": [20, 30]}}
    assert to_compute(tmp_path, studies) == 9
    tree = sweep(studies, results=tmp_path)
    xr.testing.assert_equal(tree["gram"].trace.sel(m=20), tree["wide"].trace.sel(m=20))
    assert (tree["wide"].status == 1).all()


@pytest.mark.parametrize(
    ("setting", "affected"),
    [
        ({"exact_width": 50}, {(40, "mdl"), (40, "least_squares")}),
        ({"search_nodes": 7}, {(20, "mdl"), (40, "mdl"), (80, "mdl")}),
    ],
)
def test_a_setting_recomputes_only_the_cells_that_it_affects(tmp_path, setting, affected):
    risk = {"d": 2, "m": [20, 40, 80], "n": 9, "alpha": 2, "seeds": 1, "exact_width": 30}
    risk["estimator"] = ["mdl", "least_squares"]
    sweep({"risk": risk}, results=tmp_path)
    (study,) = plan(tmp_path, {"risk": risk | setting}).studies
    points = [work.study.point(index) for work in study.work for index in work.index()]
    assert {(point["m"], point["estimator"]) for point in points} == affected
    assert next(iter(study.reasons)).startswith("settings changed")


def test_every_damaged_byte_is_noticed_and_costs_only_its_frame():
    originals = [Frame(bytes([i]) * 9, b"\x89MDL", b"text") for i in range(3)]
    data = b"".join(frame.encode() for frame in originals)
    size = len(data) // 3
    for at in range(len(data)):
        found = list(frames(data[:at] + bytes([data[at] ^ 0x10]) + data[at + 1 :]))
        assert None in found
        assert [frame for frame in found if frame] == [f for i, f in enumerate(originals) if i != at // size]
        assert [frame for frame in frames(data[:at]) if frame] == originals[: at // size]


@pytest.mark.parametrize("seed", range(6))
def test_a_damaged_store_file_is_reported_once_and_recomputed(tmp_path, capsys, seed):
    studies = {"gram": GRAM | {"d": [2, 3], "m": [10, 100_000], "seeds": 4}}
    good = sweep(studies, results=tmp_path)
    (path,) = tmp_path.glob("store/gram/*")
    data = bytearray(path.read_bytes())
    at = random.Random(seed).randrange(len(data)) if seed else 0
    data[at] ^= 1
    path.write_bytes(data if seed % 2 else data[:at])
    (study,) = plan(tmp_path, studies).studies
    assert f"{path} is damaged" in capsys.readouterr().err
    assert list(study.reasons) == ["lost from the store"]
    assert not study.current
    xr.testing.assert_identical(sweep(studies, results=tmp_path), good)
    assert plan(tmp_path, studies).damaged == []


@pytest.mark.parametrize("part", ["trace/c/0/0/0", "zarr.json", "."])
def test_a_cube_that_lost_a_part_is_not_loaded_and_is_rebuilt_from_the_store(tmp_path, part):
    good = sweep({"gram": GRAM}, results=tmp_path)
    lost = tmp_path / "gram.zarr" / part
    shutil.rmtree(lost) if lost.is_dir() else lost.unlink()
    with pytest.raises(mdlsweep.SweepError, match="damaged"):
        mdlsweep.load(tmp_path)
    assert to_compute(tmp_path, {"gram": GRAM}) == 0
    sweep({"gram": GRAM}, results=tmp_path)
    xr.testing.assert_identical(mdlsweep.load(tmp_path), good)


def test_a_cube_is_outdated_once_its_cells_were_computed_again_to_other_values(tmp_path, monkeypatch):
    before = sweep({"gram": GRAM}, results=tmp_path / "mine")["gram"]
    monkeypatch.setattr("mdlsweep.studies.gram.compute.prepare", lambda *_: lambda cell: {"trace": 7.0})
    sweep({"gram": GRAM}, results=tmp_path / "upgraded")
    shutil.rmtree(tmp_path / "mine/store")
    (tmp_path / "upgraded/store").rename(tmp_path / "mine/store")
    after = sweep({"gram": GRAM}, results=tmp_path / "mine")["gram"]
    assert (before.trace != 7).all()
    assert (after.trace == 7).all()


def test_hidden_files_are_no_cells_and_a_path_is_no_pattern(tmp_path, capsys):
    sweep({"gram": GRAM}, results=(results := tmp_path / "[a]*"))
    (path,) = (results / "store/gram").iterdir()
    path.with_name(f"._{path.name}").write_bytes(b"from macOS")
    assert plan(results, {"gram": GRAM}).studies[0].current
    assert "damaged" not in capsys.readouterr().err
    assert segments.segments(results / "store", "g*") == []


def test_results_of_a_newer_format_are_refused_by_name(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(segments, "FORMAT_VERSION", 3)
        with pytest.raises(mdlsweep.SweepError, match=r"\.cells has format version 3"):
            sweep({"gram": GRAM}, results=tmp_path / "store")
    sweep({"gram": GRAM}, results=tmp_path)
    for name, named in (("gram.zarr/zarr.json", "gram.zarr"), ("sweep.json", "sweep.json")):
        path = tmp_path / name
        path.write_text(path.read_text().replace('"format_version": 2', '"format_version": 3'))
        for read in (lambda: mdlsweep.load(tmp_path, partial=True), lambda: plan(tmp_path, {"gram": GRAM})):
            with pytest.raises(mdlsweep.SweepError, match=f"{named} has format version 3"):
                read()


@pytest.mark.filterwarnings("error")
def test_plain_xarray_reads_labelled_cubes_in_silence(tmp_path):
    sweep(STUDIES, GRID, tmp_path)
    for name in STUDIES:
        cube = xr.open_zarr(tmp_path / f"{name}.zarr").load()
        assert cube.seed.values.tolist() == [0, 1]
        assert json.loads(cube.attrs["config"])["studies"][name]["m"] == GRID["m"]
        for variable in cube.drop_vars(["status", "reason"]).values():
            assert all(variable.attrs[key] for key in ("long_name", "units", "source"))
    narrow = cube.sel(m=5, target="tail", estimator="mdl", alpha=1.5)
    assert (narrow.status == 2).all()
    assert np.isnan(narrow.risk).all()
    assert "less than D" in mdlsweep.reasons(narrow).values.flat[0]
    assert (cube.where(cube.status == 1) - cube).risk.max() == 0


def test_a_cube_is_outdated_by_a_change_in_stored_vectors_alone(tmp_path):
    studies = {"spectrum": {"d": 2, "m": 9, "seeds": 1}}
    sweep(studies, results=tmp_path)
    assert plan(tmp_path, studies).studies[0].current
    (segment,) = segments.segments(tmp_path / "store", "spectrum")
    (cells,) = segment.chunks()
    changed = Cells(cells.rows, 2 * cells.vectors, [])
    segment.path.write_bytes(segments.header_frame(segment.header) + changed.encode())
    assert not plan(tmp_path, studies).studies[0].current
