"""Sweeps that measure the MDL risk bounds of Takeishi and Takeuchi.

Public names are imported on first use, so that Snakemake and Dask's workers start quickly.
"""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mdlsweep import plots as plots
    from mdlsweep import theory as theory
    from mdlsweep.analysis.exponent import fit_exponent as fit_exponent
    from mdlsweep.analysis.summary import paired_difference as paired_difference
    from mdlsweep.analysis.summary import summarise as summarise
    from mdlsweep.analysis.table import table as table
    from mdlsweep.api import plan as plan
    from mdlsweep.api import run as run
    from mdlsweep.errors import SweepError as SweepError
    from mdlsweep.estimators.codes.code import Code as Code
    from mdlsweep.estimators.fit import fit_mdl as fit_mdl
    from mdlsweep.models.relu.network import Network as Network
    from mdlsweep.report.judging.results import check as check
    from mdlsweep.report.judging.results import check_claims as check_claims
    from mdlsweep.statuses import reasons as reasons
    from mdlsweep.sweep.config.file import read_config as read_config
    from mdlsweep.sweep.cubes.load import load as load
    from mdlsweep.sweep.maintain.replay import replay as replay
    from mdlsweep.workflow.installation import SNAKEFILE as SNAKEFILE

__version__ = "0.2.0"


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_mtime_ns, status.st_size


#: The source files as they were at import, to tell whether a long-lived process runs what is now on disk.
_STAMPS = {path: _stamp(path) for path in Path(__file__).resolve().parent.rglob("*.py") if path.is_file()}
_MODULES = ("plots", "theory")
_HOMES = {
    "Code": "estimators.codes.code",
    "Network": "models.relu.network",
    "SNAKEFILE": "workflow.installation",
    "SweepError": "errors",
    "check": "report.judging.results",
    "check_claims": "report.judging.results",
    "fit_exponent": "analysis.exponent",
    "fit_mdl": "estimators.fit",
    "load": "sweep.cubes.load",
    "paired_difference": "analysis.summary",
    "plan": "api",
    "read_config": "sweep.config.file",
    "reasons": "statuses",
    "replay": "sweep.maintain.replay",
    "run": "api",
    "summarise": "analysis.summary",
    "table": "analysis.table",
}


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"mdlsweep.{name}")
    if name in _HOMES:
        return getattr(import_module(f"mdlsweep.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'mdlsweep' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*_MODULES, *_HOMES]
