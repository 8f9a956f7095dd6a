"""The rows below a text table's header, as numbers. A fault is named by its line and column."""

import math
import re
import reprlib
from array import array
from collections.abc import Sequence

import numpy as np

from mdlsweep.models.linear.bulk import parse_block
from mdlsweep.models.linear.columns import plain

#: A number whose mark could separate thousands as well as decimals.
GROUPED = re.compile(r"\s*[-+]?[1-9]\d{0,2}[.,]\d{3}\s*")
TOTAL = re.compile(r"(grand )?(totals?|sum|mean|average):?")
TRUTH = {"false": 0.0, "true": 1.0}


def number(cell: str) -> float | None:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return None


class _Marks:
    """Holds a file to one decimal mark, and notices when that could be a separator of thousands."""

    def __init__(self, separator: str, decimal: str | None) -> None:
        self.mark = decimal
        self.settled = decimal is not None
        self.doubted = ".," if separator == ";" else ","
        self.doubt: str | None = None

    def see(self, line: int, cells: Sequence[str], names: Sequence[str]) -> None:
        text = "".join(cells)
        for mark in (mark for mark in ".," if mark in text):
            if self.settled and mark == self.mark:
                continue
            marked = [(cell, name) for cell, name in zip(cells, names, strict=True) if mark in cell]
            place = f"line {line}, column {marked[0][1]!r}: {marked[0][0].strip()!r}"
            if self.mark not in (None, mark):
                raise ValueError(
                    f"{place} has {mark!r} where the decimal mark is {self.mark!r}; "
                    "use one mark, and no separator of thousands"
                )
            self.mark = mark
            self.settled = mark not in self.doubted or not all(GROUPED.fullmatch(c) for c, _ in marked)
            self.doubt = None if self.settled else self.doubt or place

    def finish(self) -> None:
        if self.doubt:
            raise ValueError(
                f"{self.doubt} could be a decimal or thousands; add `decimal: {self.mark!r}` "
                "to the design, or save the table with no separator of thousands"
            )


def _numbers(line: int, cells: Sequence[str], names: Sequence[str], comma: bool) -> list[float]:
    try:
        values = list(map(float, (cell.replace(",", ".") for cell in cells) if comma else cells))
        if math.isfinite(sum(values)):
            return values
    except ValueError:
        pass
    values = []
    for cell, name in zip(cells, names, strict=True):
        value = TRUTH.get(plain(cell), number(cell.replace("\N{MINUS SIGN}", "-")))
        if value is None or not math.isfinite(value):
            fault = f"{reprlib.repr(cell)} is not a finite number" if cell.strip() else "the cell is empty"
            raise ValueError(f"line {line}, column {name!r}: {fault}; correct it, or `ignore` the column")
        values.append(value)
    return values


def _ends_in_totals(values: np.ndarray) -> bool:
    """Whether the last row is the sum of the others, to three digits, in most columns and at least two."""
    if len(values) < 4:
        return False
    with np.errstate(over="ignore", invalid="ignore"):
        agree = np.abs(values[:-1].sum(axis=0) - values[-1]) < 1e-3 * np.abs(values[-1])
    return bool(agree.sum() > max(1, len(agree) / 2))


class Body:
    """Gathers the `chosen` columns. The `margins` must stay empty."""

    def __init__(
        self,
        names: Sequence[str],
        chosen: Sequence[int],
        margins: Sequence[int],
        separator: str,
        decimal: str | None,
    ) -> None:
        self.names = [names[j].strip() or str(j + 1) for j in chosen]
        self._width, self._chosen, self._margins, self._separator = len(names), chosen, margins, separator
        self._labels = sorted(set(range(len(names))) - set(chosen) - set(margins))[:1]
        self._marks, self._values = _Marks(separator, decimal), array("d")

    def add_row(self, line: int, cells: list[str]) -> None:
        if len(cells) <= max(self._chosen) or any(map(str.strip, cells[self._width :])):
            raise ValueError(f"line {line} has {len(cells)} cells but the table has {self._width} columns")
        cells += [""] * (self._width - len(cells))
        for j in self._margins:
            if cells[j].strip():
                raise ValueError(f"line {line}, column {j + 1}: the cells above it are empty")
        if any(TOTAL.fullmatch(plain(cells[j])) for j in self._labels):
            raise ValueError(f"line {line} is a summary of the rows above it: remove it")
        picked = [cells[j] for j in self._chosen]
        self._values.extend(_numbers(line, picked, self.names, self._marks.mark == ","))
        self._marks.see(line, picked, self.names)

    def add_block(self, lines: Sequence[str]) -> bool:
        """Do at once what `add_row` would, unless it might object or learn the decimal mark; then False."""
        mark = self._marks.mark or "."
        if not self._marks.settled and any(mark in line for line in lines):
            return False
        texts = [*self._labels, *self._margins]
        if not (parsed := parse_block(lines, self._separator, mark, self._width, self._chosen, texts)):
            return False
        for j, cells in zip(texts, parsed[1], strict=True):
            if any(cell.strip() if j in self._margins else TOTAL.fullmatch(plain(cell)) for cell in cells):
                return False
        self._values.frombytes(parsed[0].tobytes())
        return True

    def finish(self) -> np.ndarray:
        self._marks.finish()
        values = np.frombuffer(self._values).reshape(-1, len(self._chosen))
        if _ends_in_totals(values):
            raise ValueError(
                "the last row is the sum of the rows above it: if it holds totals, remove it; "
                "if it is data, move it from last place"
            )
        return values
