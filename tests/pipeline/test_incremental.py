"""Each cell is computed once, and no stale one is served, through real Snakemake and Dask."""

import json
import shutil

TOY = "mdlsweep/studies/toy"
NOTHING = "Nothing to be done"


def test_extending_computes_only_new_cells_and_a_cube_always_shows_its_config(project):
    project.env["OMP_NUM_THREADS"] = "64"
    project.configure(n=[10, 30], seeds=2)
    project.run()
    assert len(project.computed()) == 4
    assert {call["threads"] for call in project.all_calls()} == {1}
    # With Snakemake's own defaults too, which rerun a job whose list of inputs has changed.
    assert NOTHING in project.run("--workflow-profile", "none", cores=1)

    project.configure(n=[5, 10, 20, 30], seeds=3, run={"shards": 2})
    project.run()
    new = [(2, n, "double", seed) for n in (5, 10, 20, 30) for seed in range(3) if seed == 2 or n in (5, 20)]
    assert project.computed() == new
    project.assert_right()

    # Back to the first config, in a moved folder, with nothing left of what Snakemake remembers.
    shutil.rmtree(project.root / ".snakemake")
    project.results = project.results.rename(project.root / 'it\'s "ré" $(sults)')
    project.configure(n=[10, 30], seeds=2, results=project.results.name)
    project.run(target=f"{project.results.name}/toy.zarr")
    assert project.computed() == []
    assert project.cube().n.values.tolist() == [10, 30]
    project.assert_right()


def test_an_edit_recomputes_the_cells_that_use_it_and_undoing_it_is_free(project):
    project.configure(method=["double", "square"], seeds=3)
    project.run()
    project.computed()

    project.edit(f"{TOY}/square.py", "def apply(seed):", '# Why.\ndef apply(seed):\n    """What."""')
    project.edit("mdlsweep/cli.py", "Write a config", "Make a config")
    assert project.plan()["cube"] == "current"

    project.edit(f"{TOY}/square.py", "seed * seed", "seed * seed + 100")
    assert project.plan()["reasons"] == {"code changed: mdlsweep.studies.toy.square": 3}
    project.run()
    assert project.computed() == [(2, 1, "square", seed) for seed in range(3)]
    assert project.cube().value.sel({"method": "square"}).values.ravel().tolist() == [200, 202, 208]

    project.edit(f"{TOY}/square.py", " + 100", "")
    project.edit(f"{TOY}/assemble.py", "return stored", "return stored.assign(value=stored.value + 7)")
    project.run()
    assert project.computed() == []
    project.assert_right(offset=7)

    listing = project.mdlsweep("clean", "sweep.yaml")
    assert "toy: 3 cells from before a change in mdlsweep.studies.toy.square" in listing
    assert "Removed" in project.mdlsweep("clean", "sweep.yaml", "--yes")
    assert project.plan()["done"] == 6
    project.edit(f"{TOY}/square.py", "seed * seed", "seed * seed + 100")
    assert project.plan()["done"] == 3


def test_cells_are_adopted_only_when_asked_and_only_if_they_agree_on_every_axis(project):
    project.configure(d=[2, 3, 4], n=[1, 2, 3], seeds=20)
    project.run()
    assert "20 agree (20 bit for bit)" in project.mdlsweep("verify", "results/sweep")

    # Wrong at one end of one axis, which a single random cell would almost surely miss.
    project.edit(f"{TOY}/double.py", "2 * seed", "seed + min(seed, 18)")
    output = project.mdlsweep("verify", "sweep.yaml", "--adopt", "--cells", 1, "--seed", 0, fails=True)
    assert "seed=19: value was" in output
    assert project.plan()["done"] == 0
    replay = "import mdlsweep; mdlsweep.replay('results/sweep', 'toy', d=2, n=1, seed=19)"
    assert "no longer gives this cell" in project.python("-c", replay, fails=True)

    project.edit(f"{TOY}/double.py", "min(seed, 18)", "seed")
    assert "--adopt would reuse them" in project.mdlsweep("verify", "sweep.yaml")
    assert project.plan()["done"] == 0
    assert "adopted 180 cells" in project.mdlsweep("verify", "sweep.yaml", "--adopt")
    project.computed()
    project.run()
    assert project.computed() == []
    project.assert_right()
    (record,) = json.loads(project.cube().attrs["adopted"])
    assert (record["cells"], record["across"]) == (180, "code changed: mdlsweep.studies.toy.double")
