"""Results of claims taken together: the table for Python, and one entry for each claim."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd
import xarray as xr

from mdlsweep.analysis.cubes import cubes_of, with_all_axes
from mdlsweep.errors import SweepError
from mdlsweep.report.judging.claims import Claim, Evidence, Result, Source, inequality, judged, result_of
from mdlsweep.report.kinds import report_of
from mdlsweep.report.wording import counted

COUNTS = ("held", "violated", "vacuous", "undecided")
COLUMNS = (
    *("study", "claim", "basis", "verdict", "checked", *COUNTS),
    *("slack_min", "slack_median", "slack_max", "slack_is", "statement", "violated_at", "source", "untested"),
)
#: How the page and the terminal speak of each source's claims.
WHOSE = {
    Source.PAPER: "the paper's",
    Source.TALK: "Barron's",
    Source.PROJECT: "mdlsweep's own",
    Source.USER: "your",
}


def why_untested(result: Result) -> str:
    reasons = (f"{counted(count, 'point')} where {reason}" for reason, count in result.untested.items())
    return result.error or "; ".join(reasons)


def _table(results: Iterable[Result]) -> pd.DataFrame:
    rows = [
        (
            *(each.study, each.claim.name, each.basis, each.verdict, each.checked),
            *(getattr(each, name) for name in COUNTS),
            *(*each.slack, each.slack_is, each.claim.statement, "; ".join(each.violated_at)),
            *(each.claim.source.value, why_untested(each)),
        )
        for each in results
    ]
    return pd.DataFrame(rows, columns=COLUMNS)


def built_in_results(study: str, cube: xr.Dataset) -> list[Result]:
    checks = report_of(cube).claims
    cube = with_all_axes(cube).compute()
    return [result for each in checks for result in judged(study, cube, each)]


def check_claims(results: xr.DataTree | xr.Dataset) -> pd.DataFrame:
    """Judge every built-in claim on a tree, a cube or a part of one: a row for each study, claim and basis.

    A row counts the grid points that were checked, held, violated, vacuous and undecided, and gives the
    slack over them, the first few violations, and why other points were not tested.
    """
    found = [result for study, cube in cubes_of(results).items() for result in built_in_results(study, cube)]
    errors = [result.error for result in found if result.error]
    if errors and not any(result.checked for result in found):
        raise SweepError(f"no claim can be judged: {errors[0]}. Select along axes, and keep the variables")
    return _table(found)


def check(left: xr.DataArray | float, right: xr.DataArray | float, name: str = "claim") -> pd.DataFrame:
    """The table of `check_claims` for a claim of your own: in expectation, left ≤ right.

    If neither side has seeds or replicates, the two are compared as they are.
    """
    claim = Claim(name, "E left ≤ E right", Source.USER)
    return _table(result_of("", claim, judgement) for judgement in inequality(left, right))


@dataclass(frozen=True)
class Entry:
    """A claim in all the studies of a sweep."""

    claim: Claim
    results: list[Result]

    @property
    def leading(self) -> list[Result]:
        """The result that speaks for each study: a violation on any basis, else the widest that decided."""
        studies: dict[str, list[Result]] = {}
        for result in reversed(self.results):
            studies.setdefault(result.study, []).append(result)
        return [
            max(each, key=lambda result: (result.violated > 0, result.held > 0)) for each in studies.values()
        ]

    def count(self, name: str) -> int:
        return sum(getattr(result, name) for result in self.leading)

    @property
    def verdict(self) -> str:
        """`held` only if it held at every point that was tested."""
        if self.count("held") and not self.count("violated"):
            return "held" if self.count("held") == self.count("checked") else "held in part"
        return next((name for name in ("violated", "undecided", "vacuous") if self.count(name)), "not tested")

    @property
    def tally(self) -> str:
        """Such as "held at 1 of 12 points, vacuous at 11"."""
        names = [name for name in ("violated", "held", "vacuous", "undecided") if self.count(name)]
        if not names:
            return "not tested: " + next(
                filter(None, map(why_untested, self.leading)), "it applies to no cell"
            )
        first, *rest = (f"{name} at {self.count(name):,}" for name in names)
        left_out = sum(sum(result.untested.values()) for result in self.leading)
        text = ", ".join([f"{first} of {counted(self.count('checked'), 'point')}", *rest])
        text += f"; {left_out:,} more not tested" * (left_out > 0)
        failures = [result.study for result in self.results if result.error]
        return text + f"; could not be judged in {', '.join(failures)}" * bool(failures)

    @property
    def drawn(self) -> Result | None:
        """The result that the entry's figure shows: a violation, else the study with the most to say."""
        results = [result for result in reversed(self.leading) if result.evidence]
        return max(
            results, key=lambda each: (each.violated, each.held, each.undecided, each.checked), default=None
        )


def entries(results: Iterable[Result]) -> dict[Source, list[Entry]]:
    """The entries of the paper, and of each other source that has any. A claim needs a point for one."""
    claims: dict[Claim, list[Result]] = {}
    for result in results:
        relevant = result.checked or result.untested or result.error
        claims.setdefault(result.claim, []).extend([result] if relevant else [])
    every = [Entry(claim, found) for claim, found in claims.items() if found]
    groups = {source: [entry for entry in every if entry.claim.source == source] for source in Source}
    return {source: group for source, group in groups.items() if group or source == Source.PAPER}


def answer(source: Source, group: list[Entry]) -> str:
    """One sentence on whether any of a source's claims is violated."""
    tested = [entry for entry in group if entry.count("checked")]
    if not tested:
        return f"This sweep tests none of {WHOSE[source]} claims."
    if violated := [entry.claim.heading for entry in tested if entry.verdict == "violated"]:
        verb = "is" if len(violated) == 1 else "are"
        return f"{len(violated)} of {WHOSE[source]} claims {verb} violated: {'; '.join(violated)}."
    verdicts = Counter(entry.verdict for entry in tested)
    words = {
        "held": "held throughout",
        "held in part": "held in part",
        "vacuous": "vacuous",
        "undecided": "undecided",
    }
    parts = ", ".join(f"{verdicts[verdict]} {text}" for verdict, text in words.items() if verdicts[verdict])
    return f"None of {WHOSE[source]} claims is violated ({len(tested)} tested: {parts})."


def users_result(row: Mapping[str, Any]) -> Result:
    """The result of a user's claim, from the JSON of its `dataclasses.asdict`."""
    claim = Claim(**{**row["claim"], "source": Source.USER, "sides": tuple(row["claim"]["sides"])})
    evidence = row["evidence"] and Evidence(**row["evidence"])
    return Result(**{**row, "claim": claim, "slack": tuple(row["slack"]), "evidence": evidence})
