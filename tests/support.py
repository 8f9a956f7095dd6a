"""Running a sweep in this process, without Dask or Snakemake, for tests of the mathematics."""

import tempfile
from pathlib import Path

from mdlsweep.sweep.config.studies import parse_config
from mdlsweep.sweep.cubes.assembly import assemble, write_cube
from mdlsweep.sweep.cubes.load import load
from mdlsweep.sweep.execute.recording import recording
from mdlsweep.sweep.execute.tasks import make_tasks
from mdlsweep.sweep.execute.worker import run_task
from mdlsweep.sweep.plan.chains import link
from mdlsweep.sweep.plan.planning import make_plan
from mdlsweep.sweep.plan.shards import draft, freeze, segment_prefix
from mdlsweep.workflow.driver import retire


def sweep(studies, grid=None, results=None):
    """The cubes of these studies, failed cells included."""
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(results or scratch)
        plan = make_plan(parse_config({"results": root, "grid": grid or {}, "studies": studies}))
        run, shards = draft(plan)
        freeze(plan, run, shards)
        if plan.work:
            configs = {item.study.name: item.study.config for item in plan.work}
            inputs = {name: config.kind.inputs(config.settings) for name, config in configs.items()}
            with recording(plan.folder, segment_prefix(run.name, 0), plan.work) as record:
                for task in make_tasks(link(plan.work), workers=1):
                    record(task, run_task(task.payload(), inputs))
        for study in (item.study for item in plan.studies if not item.current):
            retire(plan.folder.cube(study.name), plan.folder)
            write_cube(assemble(study, plan.folder), plan.folder.cube(study.name))
        return load(root, partial=True)
