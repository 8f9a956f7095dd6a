"""The columns of a text table. Its first lines decide the layout, and Arrow parses every cell."""

import io
import json
import re
import reprlib
from array import array
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

SEPARATORS = "\t;|, "
NUMBER = r"[-+]?([0-9]+(\.[0-9]*|,[0-9]+)?|\.[0-9]+)([eE][-+]?[0-9]+)?"
MISSING = r"|na|#?n/a|<na>|nan|null|none|\?|-"
SPELLINGS = {"\N{MINUS SIGN}": "-", r"^\+": "", "^true$": "1", "^false$": "0", f"^({MISSING})$": "nan"}
#: The lines that decide the layout, and the cells that are held as text at a time.
HEAD, BLOCK = 200, 1 << 20

Line = tuple[int, str]  # its number in the file, and its text
Named = Callable[[str], bool]  # whether the design gives a column this name
_is_value = re.compile(f"(?i)\N{MINUS SIGN}?{NUMBER}|true|false").fullmatch


def _words(cells: Sequence[str]) -> list[str]:
    return [cell for cell in cells if not (_is_value(cell) or re.fullmatch(MISSING, cell.lower()))]


def numbered(count: int, start: int = 1) -> list[str]:
    """The names of columns that have none."""
    return [str(start + j) for j in range(count)]


def _lines(path: Path) -> Iterator[Line]:
    """The lines that are not blank. One that ends inside a quoted cell is joined to the next."""
    with io.BufferedReader(pa.input_stream(path)) as raw:
        # A byte that does not decode can spoil only a name, since a cell with one is no number.
        lines = enumerate(io.TextIOWrapper(raw, json.detect_encoding(raw.peek(4)), errors="replace"), 1)
        for number, text in lines:
            if "\0" in text:
                raise ValueError("is not text: save it as CSV, .parquet or .npy")
            if text.startswith("# "):
                text = text.replace('"', "")  # a comment need not close its quotes
            elif text.count('"') % 2 and re.search(f'(^|[{SEPARATORS}])"([^"]|"")*$', text):
                for _, more in lines:
                    text += more
                    if more.count('"') % 2:
                        break
                else:
                    raise ValueError(f"line {number}: a quote is left open")
            if text.strip(f'{SEPARATORS}"#\n'):
                yield number, text.removesuffix("\n").replace("\n", " ")


def _separator(lines: Sequence[Line]) -> str:
    """The separator that leaves the most numbers in these lines, and then the fewest other cells."""
    texts = [re.sub('"([^"]*)"', lambda m: "0" if _is_value(m[1]) else "x", text) for _, text in lines]
    scores = {",": (0, 1)}
    for separator in SEPARATORS:
        cells = [
            cell.strip() for text in texts if separator in text.strip() for cell in text.split(separator)
        ]
        if numbers := sum(map(bool, map(_is_value, cells))):
            scores[separator] = numbers, -sum(map(bool, cells))
    return max(SEPARATORS, key=lambda separator: scores.get(separator, (0, 0)))


def _parse(lines: Sequence[Line], separator: str, width: int = 0) -> pa.Table:
    """The cells of these lines, as text. Without a `width`, those of the first line name the columns."""
    text = "".join([(" ".join(text.split()) if separator == " " else text) + "\n" for _, text in lines])
    data = (re.sub(f'(?m)(^|[{separator}]) +"', r'\1"', text) if '"' in text else text).encode()
    return csv.read_csv(
        pa.py_buffer(data),
        csv.ReadOptions(column_names=numbered(width), use_threads=False, block_size=len(data)),
        csv.ParseOptions(delimiter=separator),
        csv.ConvertOptions(column_types=dict.fromkeys(numbered(width), pa.string())),
    )


def _is_header(line: int, row: list[str], below: list[str], named: Named) -> bool:
    """Whether a row names the columns, given the row below. One that could also be data is refused."""

    def in_equal_steps(cells: list[str]) -> bool:  # as years and wavelengths are
        steps = np.diff([float(cell.replace(",", ".")) for cell in cells if re.fullmatch(NUMBER, cell)])
        return len(steps) > 2 and np.ptp(steps) < 1e-6 * abs(steps[0])

    words, numbers = _words(row), [*filter(_is_value, row)]
    from_zero, from_one = (len(numbers) > 1 and numbers == numbered(len(numbers), first) for first in (0, 1))
    counts = (from_zero and len(row) > min(3, len(numbers))) or (from_one and len(numbers) > 4)
    if counts or (words and not numbers) or any(map(named, words)):
        return True
    mixed = _words([cell for cell, under in zip(row, below, strict=False) if _is_value(under)])
    if from_zero or mixed or (below and in_equal_steps(row) and not in_equal_steps(below)):
        raise ValueError(f"line {line} could be a header or data: name the columns with words, or correct it")
    return False


class Text:
    """A text table, read as far as its columns' `names`."""

    def __init__(self, path: Path, named: Named) -> None:
        lines = _lines(path)
        head = list(islice(lines, HEAD))
        while head and head[-1][1].startswith("# ") and (more := list(islice(lines, HEAD))):
            head += more
        if not (sample := [line for line in head if re.match("(?i)(?!# ).*([0-9]|true|false)", line[1])]):
            raise ValueError("has no rows of numbers")
        sample = sample[len(sample) // 2 :][-5:]
        self.separator = _separator(sample)
        typical = sorted(map(self._cells, sample), key=len)[len(sample) // 2]
        thousands = all(re.search(rf"[0-9][{self.separator}][0-9]{{3}}\b", text) for _, text in sample)
        decimal_commas = self.separator == "," and not any("." in text for _, text in sample)
        # Whether the separator may be cutting numbers in two, which makes rows longer than their header.
        self._cuts = decimal_commas or (thousands and self.separator in ", ")
        self.names, start = self._header(head, typical, named)
        self._lines, first = chain(head[start:], lines), self._cells(head[0])
        bare = all(re.fullmatch(f"[-+.0-9eE {self.separator}]*", text) for _, text in head[min(start, 1) :])
        #: Whether the layout is evident: one full line of names at most, and then only numbers.
        self.evident = bare and len(first) == len(self.names) and first.count("") < 2

    def _cells(self, line: Line) -> list[str]:
        return [name.strip() for name in _parse([line], self.separator).column_names]

    def _header(self, head: list[Line], typical: list[str], named: Named) -> tuple[list[str], int]:
        """The columns' names, and the position in `head` of the first row of data."""
        width, fits = len(typical), {}
        for at, (number, text) in enumerate(head):
            row = self._cells((number, text.removeprefix("# ")))  # as numpy.savetxt writes a header
            words, comment = _words(row), text.startswith("#")
            labels = _words([cell for cell, under in zip(row, typical, strict=False) if not _is_value(under)])
            labelled = words == labels and len(row) >= width and any(map(_is_value, row))
            if (labelled or not words) and not text.startswith("# "):
                break  # the data begin: a row whose only words are where later rows have no number
            alone = sum(map(bool, row)) == 1 < sum(map(bool, typical)) - 1
            misfit = len(row) != width if comment else len(row) < width - 1 and not self._cuts
            if not alone and not misfit:  # either makes it a title
                fits[at] = (not comment, len(row) in (width, width - 1), len(words), -at), row
        if fits:  # of the lines above the data, the first that best fits the columns
            at = max(fits, key=fits.__getitem__)
            row = fits[at][1]
        below = head[at + 1 :][:40]
        if not _is_header(head[at][0], row, self._cells(below[0]) if below else [], named):
            return numbered(width), at
        if len(row) == width - 1 and not typical[-1]:
            row = [*row, ""]
        elif len(row) == width - 1:  # R writes no cell above its row names
            firsts = [self._cells(line)[0] for line in below]
            quoted = all(text.startswith('"') for _, text in below)
            if quoted or (firsts in (numbered(len(firsts)), _words(firsts)) and not self._cuts):
                row = ["", *row]
        if len(row) < width or any(row[width:]):
            raise ValueError(
                f"the header on line {head[at][0]} has {len(row)} cells but the rows have {width}; "
                "look for separators of thousands, decimal commas, or a column with no name"
            )
        return row[:width], at + 1

    def _padded(self, line: Line, chosen: Sequence[int]) -> list[str]:
        """A row's cells. At its end it may have more that are empty, or lack some that are not wanted."""
        cells, width = self._cells(line), len(self.names)
        if any(cells[width:]) or any(self.names[j] for j in chosen if j >= len(cells)):
            raise ValueError(f"line {line[0]} has {len(cells)} cells but the table has {width}")
        return (cells + [""] * width)[:width]

    def read(self, chosen: Sequence[int], decimal: str | None) -> tuple[np.ndarray, np.ndarray]:
        """The values of these columns, NaN where they are missing, and the line of each row."""
        values, numbers, width = array("d"), array("q"), len(self.names)
        # Where each decimal mark first stands, and whether it surely separates no thousands.
        marks, sure = {decimal: f"the design's `decimal: {decimal!r}`"} if decimal else {}, bool(decimal)

        def first(found: pa.Array) -> str:
            i, j = divmod(int(np.asarray(found).reshape(len(chosen), -1).T.argmax()), len(chosen))
            name, cell = self.names[chosen[j]] or str(chosen[j] + 1), cells[j * len(block) + i].as_py()
            return f"line {block[i][0]}, column {name!r}: {reprlib.repr(cell)}"

        while block := list(islice(self._lines, 1 + BLOCK // width)):
            try:
                table = _parse(block, self.separator, width)
            except pa.ArrowInvalid:
                table = pa.table(
                    [*zip(*(self._padded(line, chosen) for line in block), strict=True)], numbered(width)
                )
            for labels in table.select(sorted({*range(width)} - {*chosen})[:1]):
                total = pc.match_substring_regex(labels, r"(?i)^ *(grand )?(totals?|sum|mean|average):? *$")
                if (i := pc.index(total, True).as_py()) >= 0:
                    raise ValueError(f"line {block[i][0]} is a summary of the rows above it: remove it")
            cells = pa.concat_arrays([part for j in chosen for part in table[j].chunks])
            cells = text = pc.utf8_trim_whitespace(cells)
            for mark in ".,":
                if not pc.any(marked := pc.match_substring(cells, mark)).as_py():
                    continue
                marks.setdefault(mark, first(marked))
                if len(marks) > 1:
                    both = " differs from ".join(marks.values())
                    raise ValueError(f"{both}; use one decimal mark, and no separator of thousands")
                sure = sure or (mark == "." and self.separator != ";")
                grouped = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
                sure = sure or not pc.all(pc.match_substring_regex(cells.filter(marked), grouped)).as_py()
                text = pc.replace_substring(cells, ",", ".") if mark == "," else cells
            try:
                parsed = text.cast(pa.float64())
            except pa.ArrowInvalid:
                for spelling, number in SPELLINGS.items():
                    text = pc.replace_substring_regex(text, f"(?i){spelling}", number)
                if pc.any(bad := pc.invert(pc.match_substring_regex(text, f"^({NUMBER}|nan)$"))).as_py():
                    raise ValueError(
                        f"{first(bad)} is not a number; correct it, or `ignore` the column"
                    ) from None
                parsed = text.cast(pa.float64())
            values.frombytes(parsed.to_numpy().reshape(len(chosen), -1).T.tobytes())
            numbers.extend(number for number, _ in block)
        if marks and not sure:
            mark, place = marks.popitem()
            raise ValueError(
                f"{place} could be a decimal or thousands; add `decimal: {mark!r}` to the design, "
                "or save the table with no separator of thousands"
            )
        return np.frombuffer(values).reshape(-1, len(chosen)), np.array(numbers)
