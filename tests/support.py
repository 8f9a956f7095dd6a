"""Running a sweep in this process, without Dask or Snakemake, for tests of the mathematics."""

import tempfile
from pathlib import Path

from mdlsweep.sweep.config.studies import parse_config
from mdlsweep.sweep.cubes.assembly import assemble, write_cube
from mdlsweep.sweep.cubes.load import load
from mdlsweep.sweep.execute.shard import compute_shard
from mdlsweep.sweep.plan.planning import make_plan
from mdlsweep.sweep.plan.shards import draft, freeze
from mdlsweep.workflow.driver import retire


def sweep(studies, grid=None, results=None):
    """The cubes of these studies, failed cells included."""
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(results or scratch)
        plan = make_plan(parse_config({"results": root, "grid": grid or {}, "studies": studies}))
        run, shards = draft(plan)
        freeze(plan, run, shards)
        if plan.work:
            compute_shard(plan.folder, run.name, 0, 0)
        for study in (item.study for item in plan.studies if not item.current):
            retire(plan.folder.cube(study.name), plan.folder)
            write_cube(assemble(study, plan.folder), plan.folder.cube(study.name))
        return load(root, partial=True)
