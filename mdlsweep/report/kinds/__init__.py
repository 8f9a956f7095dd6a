"""What the report says about each kind of study: the `REPORT` of the module of the kind's name.

A cube arrives as a Dataset in memory. Any axis may have one value, and any cell, or all, may be NaN.
"""

import pkgutil
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib import import_module

import xarray as xr

from mdlsweep.errors import SweepError
from mdlsweep.report.figures.drawing import Plot
from mdlsweep.report.judging.claims import Check
from mdlsweep.report.slices import NothingToShow


@dataclass(frozen=True)
class KindReport:
    """The defaults serve a user's study, whose variables are drawn and explored like any others."""

    #: Functions made by `judging.claims.claim`.
    claims: tuple[Check, ...] = ()
    #: Sentences computed from the data. A run prints the first two.
    findings: Callable[[xr.Dataset], list[str]] = lambda cube: []
    #: Functions made by `figures.drawing.figure`.
    figures: tuple[Plot, ...] = ()
    #: The variables that the explorer opens with, and that are drawn against a relative axis.
    shown: tuple[str, ...] = ()
    #: The cube with variables from the sweep's other cubes, for findings and figures that compare studies.
    beside: Callable[[xr.Dataset, Iterable[xr.Dataset]], xr.Dataset] = lambda cube, cubes: cube
    #: By variable, the grid points whose mean is known to rest on seeds so rare that a sample may lack them.
    rare: Callable[[xr.Dataset], dict[str, xr.DataArray]] = lambda cube: {}


@cache
def built_in() -> dict[str, KindReport]:
    modules = {each.name: import_module(f"{__name__}.{each.name}") for each in pkgutil.iter_modules(__path__)}
    return {name: module.REPORT for name, module in modules.items() if hasattr(module, "REPORT")}


def report_of(cube: xr.Dataset) -> KindReport:
    if "kind" not in cube.attrs:
        raise SweepError("this is not a study's cube: it has no attribute `kind`")
    return built_in().get(cube.attrs["kind"], KindReport())


def each_of(*findings: Callable[[xr.Dataset], str]) -> Callable[[xr.Dataset], list[str]]:
    """`KindReport.findings` from functions of a sentence each, which may raise `NothingToShow`."""

    def found(cube: xr.Dataset) -> list[str]:
        sentences = []
        for finding in findings:
            with suppress(NothingToShow):
                sentences.append(finding(cube))
        return sentences

    return found
