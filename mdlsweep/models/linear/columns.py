"""Which of a table's columns are features, which is the response, and which are left out."""

import difflib
import re
import reprlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

#: What pandas calls a saved index, once the file has been read and saved again.
UNNAMED = re.compile(r"(unnamed: \d+(\.\d+)?)?")
INDEX_NAMES = {"index", "idx", "id", "row", "row id", "row_id", "rownames", "no", "no.", "nr", "#"}


@dataclass(frozen=True)
class Wanted:
    """The columns that a design names. In a table with no header, they are named 1, 2, 3 and so on."""

    response: str | None = None
    ignore: tuple[str, ...] = ()


def plain(name: str) -> str:
    """A name without its letter case and padding."""
    return " ".join(name.split()).casefold()


def numbered(count: int) -> list[str]:
    """The names of columns that have none."""
    return [str(number) for number in range(1, count + 1)]


def _find(name: str, names: Sequence[str], role: str) -> int:
    found = [j for j, other in enumerate(names) if other.strip() == name.strip()]
    found = found or [j for j, other in enumerate(names) if plain(other) == plain(name)]
    if len(found) > 1:
        places = " and ".join(str(j + 1) for j in found)
        raise ValueError(f"{role} {name!r} is ambiguous: columns {places} have that name")
    if found:
        return found[0]
    if list(names) == numbered(len(names)):
        hint = f"the table has no header, so give a column's number, from 1 to {len(names)}"
    elif close := difflib.get_close_matches(name, names, n=1):
        hint = f"did you mean {close[0]!r}?"
    else:
        hint = f"the columns are {reprlib.repr(list(names))}"
    raise ValueError(f"{role} {name!r} is not a column; {hint}")


def choose(names: Sequence[str], wanted: Wanted, empty: Collection[int] = ()) -> list[int]:
    """The positions of the features, then of the response if one is wanted.

    Leading columns with no name are a saved index, and `empty` ones are a spreadsheet's margins.
    """
    skipped = {*empty, *(_find(name, names, "the ignored column") for name in wanted.ignore)}
    for j, name in enumerate(names):
        if not UNNAMED.fullmatch(plain(name)):
            break
        skipped.add(j)
    response = [] if wanted.response is None else [_find(wanted.response, names, "the response")]
    features = [j for j in range(len(names)) if j not in skipped and j not in response]
    if not features:
        raise ValueError("has no columns of features")
    return features + response


def is_index(name: str, column: np.ndarray) -> bool:
    """Whether a first column that has a name is a saved index. Name and values must agree."""
    counts = len(column) > 2 and column[0] in (0, 1) and bool(np.all(np.diff(column) == 1))
    called = plain(name) in INDEX_NAMES
    if counts != called:
        sign = "counts the rows" if counts else "is named like an index"
        raise ValueError(
            f"the first column, {name!r}, {sign}: if it is a saved index, add `ignore: [{name!r}]` "
            "to the design; if it is a feature, move it from first place"
        )
    return counts
