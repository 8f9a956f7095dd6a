"""Planning and running a sweep from Python."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from mdlsweep.sweep.config.axes import whole
from mdlsweep.sweep.config.file import read_config
from mdlsweep.sweep.config.studies import Config, naming, parse_config
from mdlsweep.sweep.plan.overview import overview
from mdlsweep.sweep.plan.planning import make_plan
from mdlsweep.workflow import driver

if TYPE_CHECKING:
    import xarray as xr
    from distributed import Client

Source = str | os.PathLike[str] | Mapping[str, Any]


def _parse(config: Source) -> Config:
    return parse_config(config if isinstance(config, Mapping) else read_config(config))


def plan(config: Source) -> dict[str, Any]:
    """What a run would compute, why, and at what cost, as `mdlsweep plan --json` gives it.

    config: a YAML file, or a mapping of the same form. Nothing is written.
    """
    return overview(make_plan(_parse(config)))


def run(
    config: Source, client: "Client | None" = None, *, cores: int | None = None, report: bool = True
) -> "xr.DataTree":
    """Compute what a config's results folder lacks, without Snakemake, and return its cubes.

    config: a YAML file, or a mapping of the same form.
    client: a Dask client to compute with. By default, `run.scheduler` or a new local cluster.
    cores: the size of a local cluster, which `run.cpus` may lower. By default, all that this process may use.
    report: whether to build the report. If not, one that is outdated is removed.
    """
    from mdlsweep.sweep.cubes.load import load

    parsed = _parse(config)
    with naming("cores"):
        cores = None if cores is None else whole(1)(str(cores))
    driver.check_cells(driver.run(parsed, cores, client, report).folder)
    return load(parsed.results)
