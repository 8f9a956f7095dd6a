"""Numbers from CSV and TSV files, as programs and spreadsheets save them."""

import csv
import math
import re
import reprlib
from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

import numpy as np

from mdlsweep.models.columns import Wanted, choose, numbered, plain

#: The comma comes after the separators that are used when it is the decimal mark.
SEPARATORS = "\t;|, "
#: How many lines decide the separator, the header and the number of columns.
HEAD = 40
#: A number whose mark could separate thousands as well as decimals.
GROUPED = re.compile(r"\s*[-+]?[1-9]\d{0,2}[.,]\d{3}\s*")
TOTAL = re.compile(r"(grand )?(totals?|sum|mean|average):?")
TRUTH = {"false": 0.0, "true": 1.0}

Row = tuple[int, list[str]]  # a line's number, and its cells


def _rows(lines: Iterable[str], separator: str) -> Iterator[Row]:
    """The rows that hold something."""
    if separator == " ":
        lines = (line.strip() for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        yield from ((reader.line_num, cells) for cells in reader if any(map(str.strip, cells)))
    except csv.Error as error:
        raise ValueError(f"line {reader.line_num}: {error}; is a quote left open?") from None


def _number(cell: str) -> float | None:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return None


def _separator(lines: Sequence[str]) -> str:
    """The first separator that splits most of the later lines, and leaves a number in them."""
    filled = [line for line in lines if any(map(str.isdigit, line))]
    later = filled[len(filled) // 2 :]
    for separator in SEPARATORS:
        split = [line.strip(" \r\n").split(separator) for line in later]
        fits = [len(cells) > 1 and any(_number(c.strip('" ')) is not None for c in cells) for cells in split]
        if 2 * sum(fits) > len(fits):
            return separator
    return ","


def _is_title(cells: Sequence[str], width: int, filled: int) -> bool:
    """Whether a line above the header is prose, given a typical row's cells and how many are filled."""
    words = [cell for cell in cells if cell.strip()]
    if _number(words[0]) is not None or 2 * sum(_number(word) is not None for word in words) > len(words):
        return False
    return len(cells) < width - 1 or 2 * len(words) < filled or len(words) == 1 < filled - 1


def _is_header(row: Row, wanted: Wanted) -> bool:
    line, cells = row
    words = [cell.strip() for cell in cells if cell.strip()]
    numbers = [word for word in words if _number(word) is not None]
    texts = [word for word in words if _number(word) is None]
    if not numbers:
        return True
    # Columns may be named by counting, as pandas does from 0; but a short count could be data.
    from_zero = len(numbers) > 1 and numbers == [str(j) for j in range(len(numbers))]
    if from_zero and len(cells) == len(numbers) < 4:
        raise ValueError(f"line {line} could be a header or data: name the columns with words")
    if from_zero or (len(numbers) > 4 and numbers == numbered(len(numbers))):
        return True
    if not texts:
        return False
    if {plain(name) for name in (wanted.response or "", *wanted.ignore)} & set(map(plain, texts)):
        return True
    if any(name.isdigit() for name in wanted.ignore):
        return False
    raise ValueError(
        f"line {line} is neither a header nor a row of numbers: it has {reprlib.repr(texts[0])} in column "
        f"{[cell.strip() for cell in cells].index(texts[0]) + 1} and the number {numbers[0]}"
    )


def _layout(head: list[Row], wanted: Wanted) -> tuple[list[str], list[Row]]:
    """The columns' names, and the rows of `head` that are data."""
    later = sorted((cells for _, cells in head[len(head) // 2 :]), key=len)
    typical = later[len(later) // 2]
    width, filled = len(typical), sum(bool(cell.strip()) for cell in typical)

    while len(head) > 1 and (_is_title(head[0][1], width, filled) or _outranks(head[1][1], head[0][1])):
        head = head[1:]
    if not _is_header(head[0], wanted):
        return numbered(width), head
    line, names = head[0]
    names = [names[0].removeprefix("# "), *names[1:]]  # as numpy.savetxt writes a header
    if len(names) == width - 1 and not typical[-1].strip():
        names = [*names, ""]
    elif len(names) == width - 1 and _labels_rows(head[1:]):
        names = ["", *names]  # R writes no cell above its row names
    if len(names) < width or any(map(str.strip, names[width:])):
        raise ValueError(
            f"the header on line {line} has {len(names)} cells but the rows have {width}; "
            "if commas mark decimals, separate the cells with semicolons"
        )
    return names[:width], head[1:]


def _outranks(header: Sequence[str], title: Sequence[str]) -> bool:
    """Whether a line of words is the header, and the one above it a comment or a shorter title."""
    words = all(_number(cell) is None for cell in (title[0], *header))
    return words and (title[0].startswith("#") or sum(map(bool, title)) < sum(map(bool, header)))


def _labels_rows(rows: Sequence[Row]) -> bool:
    labels = [cells[0] for _, cells in rows]
    return labels == numbered(len(labels)) or all(_number(label) is None for label in labels)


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
        value = TRUTH.get(plain(cell), _number(cell.replace("\N{MINUS SIGN}", "-")))
        if value is None or not math.isfinite(value):
            fault = f"{reprlib.repr(cell)} is not a finite number" if cell.strip() else "the cell is empty"
            raise ValueError(f"line {line}, column {name!r}: {fault}; correct it, or `ignore` the column")
        values.append(value)
    return values


def _read(rows: Iterator[Row], wanted: Wanted, marks: _Marks) -> tuple[list[str], np.ndarray]:
    head = list(islice(rows, HEAD))
    if not head:
        raise ValueError("has no rows")
    names, body = _layout(head, wanted)
    width, anonymous = len(names), names == numbered(len(names))
    margins = [
        j
        for j, name in enumerate(names)
        if (anonymous or not name.strip()) and not any("".join(cells[j : j + 1]).strip() for _, cells in body)
    ]
    chosen = choose(names, wanted, margins)
    kept = [names[j].strip() or str(j + 1) for j in chosen]
    labels = sorted(set(range(width)) - set(chosen) - set(margins))[:1]
    values = array("d")
    for line, cells in chain(body, rows):
        if len(cells) <= max(chosen) or any(map(str.strip, cells[width:])):
            raise ValueError(f"line {line} has {len(cells)} cells but the table has {width} columns")
        cells += [""] * (width - len(cells))
        for j in margins:
            if cells[j].strip():
                raise ValueError(f"line {line}, column {j + 1}: the cells above it are empty")
        if any(TOTAL.fullmatch(plain(cells[j])) for j in labels):
            raise ValueError(f"line {line} is a summary of the rows above it: remove it")
        picked = [cells[j] for j in chosen]
        values.extend(_numbers(line, picked, kept, marks.mark == ","))
        marks.see(line, picked, kept)
    marks.finish()
    return kept, np.frombuffer(values).reshape(-1, len(chosen))


def read_delimited(path: Path, wanted: Wanted, decimal: str | None) -> tuple[list[str], np.ndarray]:
    """The names and values of the chosen columns. Only one line at a time is held as text."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            lines = list(islice(file, HEAD))
            separator = _separator(lines)
            return _read(_rows(chain(lines, file), separator), wanted, _Marks(separator, decimal))
    except UnicodeDecodeError:
        raise ValueError("is not UTF-8 text: save it as CSV UTF-8") from None
