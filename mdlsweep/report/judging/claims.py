"""The table of claims."""

import importlib
import importlib.util
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from mdlsweep.analysis.cubes import cubes_of
from mdlsweep.errors import SweepError
from mdlsweep.report.judging.verdicts import Judgement, Verdict
from mdlsweep.report.slices import where

COUNTED = (Verdict.HELD, Verdict.VIOLATED, Verdict.VACUOUS, Verdict.UNDECIDED)
COLUMNS = (
    *("study", "claim", "basis", "verdict", "checked", "held", "violated", "vacuous", "undecided"),
    *("slack_min", "slack_median", "slack_max", "slack_is", "statement", "violated_at"),
)


def kind_of(cube: xr.Dataset) -> Any:
    """The module of `mdlsweep.report.kinds` for a cube. A kind that has none has nothing to say."""
    kind = str(cube.attrs.get("kind", ""))
    if not kind.isidentifier():
        raise SweepError("this is not a study's cube: it has no attribute `kind`")
    if not importlib.util.find_spec(f"mdlsweep.report.kinds.{kind}"):
        return SimpleNamespace(claims=lambda cube: [], findings=lambda cube: [], FIGURES=())
    return importlib.import_module(f"mdlsweep.report.kinds.{kind}")


def _overall(judgement: Judgement) -> str:
    """`held` only if no point is violated or undecided; vacuous points count for nothing."""
    if judgement.count(Verdict.VIOLATED):
        return "violated"
    if judgement.count(Verdict.HELD):
        return "held where decided" if judgement.count(Verdict.UNDECIDED) else "held"
    if judgement.count(Verdict.UNDECIDED):
        return "undecided"
    return "vacuous" if judgement.checked else "not checked"


def _row(study: str, judgement: Judgement) -> dict[str, Any]:
    verdict, slack = judgement.verdict, judgement.slack.values
    slack = slack[np.isfinite(slack)]
    least, median, most = np.quantile(slack, [0, 0.5, 1]) if slack.size else [np.nan] * 3
    violations = np.argwhere(np.atleast_1d(verdict.values == Verdict.VIOLATED))[:3]
    return {
        "study": study,
        "claim": judgement.claim.name,
        "basis": judgement.basis,
        "verdict": _overall(judgement),
        "checked": judgement.checked,
        **{each.name.lower(): judgement.count(each) for each in COUNTED},
        "slack_min": least,
        "slack_median": median,
        "slack_max": most,
        "slack_is": judgement.slack_is,
        "statement": judgement.claim.statement,
        "violated_at": "; ".join(where(verdict[tuple(index[: verdict.ndim])]) for index in violations),
    }


def check_claims(results: xr.DataTree | xr.Dataset) -> pd.DataFrame:
    """Judge every claim on a tree, a cube or a slice of one: a row for each study, claim and basis.

    A row counts the grid points that were checked, held, violated, vacuous and undecided, and gives the
    slack over them and the first few violations.
    """
    rows = [row for study, cube in cubes_of(results).items() for row in claim_rows(study, cube)]
    return pd.DataFrame(rows, columns=COLUMNS)


def claim_rows(study: str, cube: xr.Dataset) -> list[dict[str, Any]]:
    fixed = [name for name, coordinate in cube.coords.items() if coordinate.ndim == 0]
    return [_row(study, judgement) for judgement in kind_of(cube).claims(cube.expand_dims(fixed).compute())]


def verdict_sentence(rows: list[dict[str, Any]]) -> str:
    """A study's claims in a line. A claim counts as violated if it is on any basis, and else by its best."""
    order = ["violated", "held", "held where decided", "undecided", "vacuous"]
    verdicts: dict[str, str] = {}
    for row in rows:
        if row["checked"]:
            known = verdicts.get(row["claim"], row["verdict"])
            verdicts[row["claim"]] = min(known, row["verdict"], key=order.index)

    def claims(*wanted: str) -> list[str]:
        return [claim for claim, verdict in verdicts.items() if verdict in wanted]

    if not verdicts:
        return "No claim applies to these cells."
    violated, held = claims("violated"), claims("held", "held where decided")
    if len(held) == len(verdicts):
        every = {1: held[0], 2: "both claims"}.get(len(held), f"all {len(held)} claims")
        return f"The data support {every}."
    if violated:
        parts = [f"Violated: {', '.join(violated)}.", *([f"Supported: {_listed(held)}."] if held else [])]
    else:
        parts = [f"The data support {_listed(held)}; none is violated." if held else "No claim is violated."]
    if undecided := claims("undecided"):
        parts.append(f"Too few seeds for: {_listed(undecided)}.")
    if vacuous := claims("vacuous"):
        parts.append(f"Vacuous here: {_listed(vacuous)}.")
    return " ".join(parts)


def _listed(claims: list[str]) -> str:
    return " and ".join(claims) if len(claims) < 3 else f"{len(claims)} claims"
