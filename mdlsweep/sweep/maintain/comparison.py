"""Comparing two results for the same cells."""

from collections import ChainMap
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from mdlsweep.sweep.execute.tasks import Computed
from mdlsweep.sweep.keys.methods import Description
from mdlsweep.sweep.keys.study import Study
from mdlsweep.sweep.protocol import TOLERANCE, Kind
from mdlsweep.sweep.store.folder import Folder
from mdlsweep.sweep.store.lookup import Match, is_done, matches
from mdlsweep.sweep.store.records import Cells, Layout
from mdlsweep.sweep.store.segments import segments

#: Stored values by name, with a row for each cell. A scalar has one column; a vector is padded with NaN.
Columns = Mapping[str, np.ndarray]
Tolerances = Mapping[str, tuple[float, float]]
Index = tuple[int, ...]
#: The recipe and the environment of a result.
Origin = tuple[Description, Mapping[str, str]]


class Result(NamedTuple):
    """One cell, and the header of the file that holds it or would."""

    columns: Columns
    header: Mapping[str, Any]
    recipe: int


def columns(cells: Cells, layout: Layout, rows: np.ndarray) -> Columns:
    found = {"status": cells.rows["status"][rows, None].astype(float)}
    found |= dict(zip(layout["scalars"], cells.rows["scalars"][rows].T[..., None], strict=True))
    lengths = cells.rows["length"].astype(np.int64)
    steps = np.arange(lengths[rows].max(initial=0))
    present = steps < lengths[rows, None]
    places = ((np.cumsum(lengths) - lengths)[rows, None] + steps)[present]
    for column, name in enumerate(layout["vectors"]):
        found[name] = np.full(present.shape, np.nan)
        found[name][present] = cells.vectors[places, column]
    return found


def tolerances(kind: Kind, recipe: Description) -> Tolerances:
    """How far two machines or releases may differ in the cells of a recipe."""
    wider = (kind.method_tolerances.get(method, {}) for method in recipe.get("methods", ()))
    return dict(ChainMap(*map(dict, wider), dict(kind.tolerances)))


def disagreements(then: Columns, now: Columns, allowed: Tolerances | None) -> dict[int, dict[str, str]]:
    """By row and name, the values that differ beyond their tolerances, or at all if those are None.

    What one side lacks counts as NaN, as it does in a cube.
    """
    found: dict[int, dict[str, str]] = {}
    for name in {**then, **now}:
        sides = [side.get(name, np.empty((len(side["status"]), 0))) for side in (then, now)]
        old, new = pair = np.full((2, len(sides[0]), max(side.shape[1] for side in sides)), np.nan)
        for padded, side in zip(pair, sides, strict=True):
            padded[:, : side.shape[1]] = side
        relative, absolute = (0, 0) if allowed is None else allowed.get(name, TOLERANCE)
        close = np.isclose(new, old, relative, absolute, equal_nan=True)
        for row in np.flatnonzero(~close.all(axis=1)).tolist():
            at = row, close[row].argmin()
            found.setdefault(row, {})[name] = f"{name} was {old[at]} and is {new[at]}"
    return found


def _results(
    cells: Cells, header: Mapping[str, Any], rows: np.ndarray, index: tuple[np.ndarray, ...]
) -> Iterator[tuple[Index, Result]]:
    table, recipes = columns(cells, header["layout"], rows), cells.rows["recipe"][rows].tolist()
    for i, at in enumerate(np.column_stack(index).tolist()):
        yield tuple(at), Result({name: each[i : i + 1] for name, each in table.items()}, header, recipes[i])


def stored_results(match: Match) -> Iterator[tuple[Index, Result]]:
    return _results(match.cells, match.segment.header, match.rows, match.index)


def computed_results(computed: Computed) -> Iterator[tuple[Index, Result]]:
    header = {"layout": computed.layout, "environment": computed.environment}
    return _results(computed.cells, header, *computed.study.locate(computed.cells.rows["coordinates"]))


def finished(study: Study, folder: Folder) -> Iterator[Match]:
    """The stored cells on a study's grid, of any recipe, that did not fail."""
    for match in matches(study, segments(folder.store, study.config.kind_name)):
        yield match.where(is_done(match.column("status")))


def shares_cause(cell: Origin, wrong: Origin) -> bool:
    """Whether what makes a result wrong may make another wrong too.

    That holds if they ran the same plugin, or else the same methods with the same libraries and processor.
    """
    (one, here), (other, there) = cell, wrong
    code = [recipe.get("methods") or recipe["code"] for recipe in (one, other)]
    if other["sources"]:
        return bool(set(one["sources"]) & set(other["sources"]))
    return code[0] == code[1] and here == there
