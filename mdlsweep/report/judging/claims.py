"""A claim, built in or a user's, and what comes of judging it on a cube."""

import ast
import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

import numpy as np
import xarray as xr

from mdlsweep.analysis.cubes import DRAWS, absolute, spread
from mdlsweep.errors import SweepError
from mdlsweep.plugins import Function
from mdlsweep.report.judging.verdicts import Judgement, Verdict, always_at_most, mean_at_most
from mdlsweep.report.slices import NothingToShow, abscissas
from mdlsweep.report.wording import where
from mdlsweep.statuses import FAILED, MISSING, OK, SKIPPED, STATUSES, UNDEFINED

MOST_VIOLATIONS = 3
MOST_DRAWN = 200


class Source(StrEnum):
    """Whose claim it is."""

    PAPER = "paper"
    TALK = "talk"
    PROJECT = "mdlsweep"
    USER = "user"


@dataclass(frozen=True)
class Claim:
    """What a claim says. This much of it is kept with its results."""

    name: str  # in its source, such as "Theorem 4"
    statement: str  # a formula
    source: Source
    terms: str = ""  # the formula's terms, in words
    #: For its figure: the left side, the right side, and the level above which a bound is vacuous.
    sides: tuple[str, ...] = ("left side", "right side")
    #: What the page calls it, where the name would say more than is tested.
    title: str = ""
    #: The axis that its figure runs along, if the claim is about one.
    along: str = ""

    @property
    def heading(self) -> str:
        return self.title or self.name


@dataclass(frozen=True)
class Check:
    """A claim, and the function that judges it on a cube. That raises `NothingToShow` if it cannot apply."""

    claim: Claim
    judge: Callable[[xr.Dataset], list[Judgement]]


def claim(
    name: str, statement: str, source: Source, *, sides: tuple[str, ...], **options: str
) -> Callable[[Callable[[xr.Dataset], list[Judgement]]], Check]:
    """Make a `Check` of `judge(cube)`, whose docstring explains the statement's terms."""
    return lambda judge: Check(
        Claim(name, statement, source, " ".join((judge.__doc__ or "").split()), sides, **options), judge
    )


def inequality(left: Any, right: Any) -> list[Judgement]:
    """A user's left ≤ right: in expectation, or cell by cell if neither side has seeds or replicates."""
    sides = []
    for side in (left, right):
        if not isinstance(side, xr.DataArray | int | float | np.number):
            raise SweepError(f"each side must be a DataArray or a number, not a {type(side).__name__}")
        side = xr.DataArray(side).compute()
        if side.dtype.kind not in "biuf":
            raise SweepError(f"each side must hold real numbers, not {side.dtype}")
        sides.append(side.expand_dims([dim for dim in DRAWS if dim in side.coords and dim not in side.dims]))
    test = mean_at_most if any(dim in side.dims for side in sides for dim in DRAWS) else always_at_most
    try:
        if apart := [dim for dim, size in xr.align(*sides)[0].sizes.items() if not size]:
            raise ValueError(f"they have no value of {apart[0]} in common")
        return test(*sides, ratio=not any((side < 0).any() or not side.any() for side in sides))
    except ValueError as error:
        raise SweepError(f"the two sides do not line up: {error}") from None


def _returned(function: Function) -> tuple[str, str]:
    """The two sides as the function's last line writes them, if it does."""
    module = ast.parse(function.plugin.files[function.plugin.main])
    *_, definition = (
        node for node in module.body if isinstance(node, ast.FunctionDef) and node.name == function.name
    )
    returns = [node for node in ast.walk(definition) if isinstance(node, ast.Return)]
    match returns, function.parameters:
        case [ast.Return(ast.Tuple([left, right]))], (cube, *_):
            first, second = (re.sub(rf"\b{cube}\.", "", ast.unparse(side)) for side in (left, right))
            return first, second
    return "left side", "right side"


def users_check(function: Function) -> Check:
    """The check of a plugin's `claim_<name>(cube)`, which returns the two sides."""

    def judge(cube: xr.Dataset) -> list[Judgement]:
        try:
            sides = function(cube.copy(deep=True))  # it may write to its argument
            if not isinstance(sides, tuple | list) or len(sides) != 2:
                raise SweepError("it must return the two sides, as in `return left, right`")
            return inequality(*sides)
        except (Exception, SystemExit) as error:
            cause = _lack(error) or (error if isinstance(error, SweepError) else repr(error))
            raise Untestable(f"{function.name}: {cause}") from None

    left, right = sides = _returned(function)
    return Check(Claim(function.label, f"E[{left}] ≤ E[{right}]", Source.USER, function.doc, sides), judge)


class Untestable(SweepError):
    """A claim cannot be judged on a cube at all."""


def _lack(error: BaseException) -> str:
    """In words, the variable that a cube was asked for and lacks, if that is the error."""
    if isinstance(error, AttributeError) and isinstance(error.obj, xr.Dataset):
        return f"the cube has no variable {error.name}"
    found = isinstance(error, KeyError) and re.search(r"No variable named '(.*?)'", str(error))
    return f"the cube has no variable {found[1]}" if found else ""


@dataclass(frozen=True)
class Evidence:
    """A line of points through the one where a claim comes nearest to failing: what its figure shows."""

    axis: str
    labels: list[Any]
    at: str
    verdicts: list[int]
    compared: dict[str, list[float]]


@dataclass(frozen=True)
class Result:
    """A claim in one study, on one basis. The counts are of points."""

    study: str
    claim: Claim
    basis: str = ""
    held: int = 0
    violated: int = 0
    vacuous: int = 0
    undecided: int = 0
    slack: tuple[float, ...] = (math.nan,) * 3  # the least, the median and the most
    slack_is: str = ""
    violated_at: list[str] = field(default_factory=list)
    #: Why points were not checked, and what to know of checked ones, with the number of points.
    untested: dict[str, int] = field(default_factory=dict)
    remarks: dict[str, int] = field(default_factory=dict)
    #: Why the claim could not be judged at all.
    error: str = ""
    evidence: Evidence | None = None

    @property
    def checked(self) -> int:
        return self.held + self.violated + self.vacuous + self.undecided

    @property
    def verdict(self) -> str:
        """`held` only if no point is violated or undecided; vacuous points count for nothing."""
        if self.violated:
            return "violated"
        if self.held:
            return "held where decided" if self.undecided else "held"
        return "undecided" if self.undecided else "vacuous" if self.vacuous else "not checked"


def _anywhere(cells: xr.DataArray, points: xr.DataArray) -> np.ndarray:
    """For each point, whether any of its cells is true."""
    found = cells.variable.any([dim for dim in cells.dims if dim not in points.dims])
    for dim in found.dims:
        if (
            dim in cells.indexes
            and dim in points.indexes
            and not cells.indexes[dim].equals(points.indexes[dim])
        ):
            found = found.isel({dim: cells.indexes[dim].get_indexer(points.indexes[dim])})
    return spread(found, points.sizes)


def _accounts(judgement: Judgement, status: xr.DataArray | None) -> tuple[dict[str, int], dict[str, int]]:
    """Each unchecked point under its first reason, and the remarks on checked points."""
    points = judgement.verdict
    left = points.values == Verdict.UNCHECKED
    checked, reasons = ~left, {}
    if status is not None and left.any() and {*status.dims} & {*points.dims} <= {*points.indexes}:
        left = left & _anywhere(status != SKIPPED, points)
        idle = ~_anywhere(status == OK, points)
        for code in (FAILED, MISSING, UNDEFINED):
            reasons[f"the cells are {STATUSES[code]}"] = idle & _anywhere(status == code, points)
    given = {reason: _anywhere(cells, points) for reason, cells in judgement.unless.items()}
    untested = {}
    for reason, true in {**reasons, **given, "a side has no value": np.True_}.items():
        untested[reason] = int(np.sum(left & true))
        left = left & ~true
    remarks = {f"the seeds are left out in which {reason}": true for reason, true in given.items()}
    remarks |= {remark: _anywhere(cells, points) for remark, cells in judgement.remarks.items()}
    counts = {remark: int(np.sum(checked & true)) for remark, true in remarks.items()}
    return {key: n for key, n in untested.items() if n}, {key: n for key, n in counts.items() if n}


def _evidence(judgement: Judgement, along: str) -> Evidence:
    points, compared = judgement.verdict, judgement.compared
    with np.errstate(all="ignore"):
        room = -abs(np.log(judgement.slack.values)) if "floor" in compared else judgement.slack.values
    groups = ([Verdict.VIOLATED], [Verdict.HELD, Verdict.UNDECIDED], [Verdict.VACUOUS])
    places = next(found for group in groups if (found := np.flatnonzero(np.isin(points.values, group))).size)
    nearest = places[np.nan_to_num(room.ravel()[places], nan=np.inf).argmin()]
    index: dict[Any, Any] = dict(zip(points.dims, np.unravel_index(nearest, points.shape), strict=True))

    def unfit(dim: str) -> tuple[bool, bool]:
        line = tuple((index | {dim: slice(None)}).values())
        return int(np.count_nonzero(points.values[line])) < 2, absolute(dim) != along

    axis = min(abscissas(points), key=unfit, default="")
    if axis:
        step = math.ceil(points.sizes[axis] / MOST_DRAWN)
        index[axis] = slice(index[axis] % step, None, step)
    line = points.isel(index)
    return Evidence(
        axis,
        line[axis].values.tolist() if axis else [""],
        where(line),
        np.ravel(line.values).tolist(),
        {name: np.ravel(values[tuple(index.values())]).tolist() for name, values in compared.items()},
    )


def result_of(study: str, claim: Claim, judgement: Judgement, status: xr.DataArray | None = None) -> Result:
    """A judgement in numbers and words. The cube's `status` explains points that have no values."""
    verdict, slack = judgement.verdict, judgement.slack.values
    slack = slack[np.isfinite(slack)]
    violations = np.argwhere(np.atleast_1d(verdict.values == Verdict.VIOLATED))[:MOST_VIOLATIONS]
    untested, remarks = _accounts(judgement, status)
    return Result(
        study,
        claim,
        judgement.basis,
        held=judgement.count(Verdict.HELD),
        violated=judgement.count(Verdict.VIOLATED),
        vacuous=judgement.count(Verdict.VACUOUS),
        undecided=judgement.count(Verdict.UNDECIDED),
        slack=tuple(np.quantile(slack, [0, 0.5, 1]).tolist()) if slack.size else Result.slack,
        slack_is=judgement.slack_is,
        violated_at=[where(verdict[tuple(index[: verdict.ndim])]) for index in violations],
        untested=untested,
        remarks=remarks,
        evidence=_evidence(judgement, claim.along) if judgement.checked else None,
    )


def judged(study: str, cube: xr.Dataset, check: Check) -> list[Result]:
    """A result for each basis on which the claim is judged, or one that says why it cannot be."""
    try:
        judgements = check.judge(cube)
    except NothingToShow:
        return [Result(study, check.claim)]
    except Untestable as error:
        return [Result(study, check.claim, error=str(error))]
    except (AttributeError, KeyError) as error:
        if not (lack := _lack(error)):
            raise
        return [Result(study, check.claim, error=lack)]
    status = cube.get("status")
    return [result_of(study, check.claim, judgement, status) for judgement in judgements]
