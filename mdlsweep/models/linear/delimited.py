"""Numbers from CSV and TSV files, as programs and spreadsheets save them."""

import csv
import reprlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import TextIO

import numpy as np

from mdlsweep.models.linear.columns import Wanted, choose, numbered, plain
from mdlsweep.models.linear.table_body import Body, number

#: The comma comes after the separators that are used when it is the decimal mark.
SEPARATORS = "\t;|, "
#: How many lines decide the separator, the header and the number of columns.
HEAD = 40
#: The characters that are held as text at a time. The first block is read row by row.
FIRST_BLOCK, BLOCK = 1 << 18, 1 << 24

Row = tuple[int, list[str]]  # a line's number, and its cells


def _rows(block: list[str], rest: Iterable[str], separator: str, above: int) -> Iterator[Row]:
    """The rows that begin in a block, below `above` other lines. A quoted cell may run on in `rest`."""
    lines: Iterable[str] = chain(block, rest)
    if separator == " ":
        lines = (line.strip() for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        while reader.line_num < len(block):
            cells = next(reader)
            yield above + reader.line_num, cells
    except csv.Error as error:
        raise ValueError(f"line {above + reader.line_num}: {error}; is a quote left open?") from None


def _filled(row: Row) -> bool:
    return any(map(str.strip, row[1]))


def _separator(lines: Sequence[str]) -> str:
    """The first separator that splits most of the later lines, and leaves a number in them."""
    filled = [line for line in lines if any(map(str.isdigit, line))]
    later = filled[len(filled) // 2 :]
    for separator in SEPARATORS:
        split = [line.strip(" \r\n").split(separator) for line in later]
        fits = [len(cells) > 1 and any(number(c.strip('" ')) is not None for c in cells) for cells in split]
        if 2 * sum(fits) > len(fits):
            return separator
    return ","


def _is_title(cells: Sequence[str], width: int, filled: int) -> bool:
    """Whether a line above the header is prose, given a typical row's cells and how many are filled."""
    words = [cell for cell in cells if cell.strip()]
    if number(words[0]) is not None or 2 * sum(number(word) is not None for word in words) > len(words):
        return False
    return len(cells) < width - 1 or 2 * len(words) < filled or len(words) == 1 < filled - 1


def _is_header(row: Row, wanted: Wanted) -> bool:
    line, cells = row
    words = [cell.strip() for cell in cells if cell.strip()]
    numbers = [word for word in words if number(word) is not None]
    texts = [word for word in words if number(word) is None]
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


def _in_equal_steps(cells: Sequence[str]) -> bool:
    """Whether a row is like years or wavelengths that name the columns."""
    values = [value for value in map(number, cells) if value is not None]
    steps = [after - before for before, after in pairwise(values)]
    return len(steps) > 2 and all(abs(step - steps[0]) < 1e-6 * abs(steps[0]) for step in steps)


def _layout(head: list[Row], wanted: Wanted) -> tuple[list[str], list[Row]]:
    """The columns' names, and the rows of `head` that are data."""
    later = sorted((cells for _, cells in head[len(head) // 2 :]), key=len)
    typical = later[len(later) // 2]
    width, filled = len(typical), sum(bool(cell.strip()) for cell in typical)

    while len(head) > 1 and (_is_title(head[0][1], width, filled) or _outranks(head[1][1], head[0][1])):
        head = head[1:]
    if not _is_header(head[0], wanted):
        if len(head) > 1 and _in_equal_steps(head[0][1]) and not _in_equal_steps(head[1][1]):
            raise ValueError(
                f"line {head[0][0]} goes in equal steps, so it could be a header or data: "
                "name the columns with words"
            )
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
    words = all(number(cell) is None for cell in (title[0], *header))
    return words and (title[0].startswith("#") or sum(map(bool, title)) < sum(map(bool, header)))


def _labels_rows(rows: Sequence[Row]) -> bool:
    labels = [cells[0] for _, cells in rows]
    return labels == numbered(len(labels)) or all(number(label) is None for label in labels)


def _begin(head: list[Row], wanted: Wanted, separator: str, decimal: str | None) -> Body:
    if not head:
        raise ValueError("has no rows")
    names, rows = _layout(head, wanted)
    anonymous = names == numbered(len(names))
    margins = [
        j
        for j, name in enumerate(names)
        if (anonymous or not name.strip()) and not any("".join(cells[j : j + 1]).strip() for _, cells in rows)
    ]
    body = Body(names, choose(names, wanted, margins), margins, separator, decimal)
    for row in rows:
        body.add_row(*row)
    return body


def _read(file: TextIO, wanted: Wanted, decimal: str | None) -> Body:
    block = list(islice(file, HEAD))
    separator = _separator(block)
    rows = list(_rows(block + file.readlines(FIRST_BLOCK), file, separator, 0))
    filled, above = list(filter(_filled, rows)), rows[-1][0] if rows else 0
    body = _begin(filled[:HEAD], wanted, separator, decimal)
    for row in filled[HEAD:]:
        body.add_row(*row)
    while block := file.readlines(BLOCK):
        if body.add_block(block):
            above += len(block)
            continue
        for row in _rows(block, file, separator, above):
            if _filled(row):
                body.add_row(*row)
        above = row[0]
    return body


def read_delimited(path: Path, wanted: Wanted, decimal: str | None) -> tuple[list[str], np.ndarray]:
    """The names and values of the chosen columns."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            body = _read(file, wanted, decimal)
    except UnicodeDecodeError:
        raise ValueError("is not UTF-8 text: save it as CSV UTF-8") from None
    return body.names, body.finish()
