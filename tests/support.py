"""Running a sweep in this process, without Dask or Snakemake, for tests of the mathematics."""

import tempfile
from pathlib import Path

from mdlsweep.sweep.config.studies import parse_config
from mdlsweep.sweep.cubes.load import load
from mdlsweep.workflow import driver


def sweep(studies, grid=None, results=None):
    """The cubes of these studies, failed cells included."""
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(results or scratch)
        driver.run(parse_config({"results": root, "grid": grid or {}, "studies": studies}), 0, report=False)
        return load(root, partial=True)
