"""The quick way through a large text table: Arrow parses a block of lines, if there is nothing odd in it."""

from collections.abc import Sequence

import numpy as np


def parse_block(
    lines: Sequence[str], separator: str, mark: str, width: int, numbers: Sequence[int], texts: Sequence[int]
) -> tuple[np.ndarray, list[list[str]]] | None:
    """The columns `numbers` as a matrix, and the distinct cells of each column of `texts`.

    None unless each line is one row of `width` cells, and each of those numbers is finite.
    """
    import pyarrow as pa
    from pyarrow import csv

    # Such a quote may run on into the next line, or follow padding that Arrow would not skip.
    if any('"' in line and (line.count('"') % 2 or ' "' in line) for line in lines):
        return None
    data = "".join(lines).encode()
    types = {str(j): pa.float64() for j in numbers} | {str(j): pa.string() for j in texts}
    try:
        table = csv.read_csv(
            pa.py_buffer(data),
            csv.ReadOptions(
                column_names=list(map(str, range(width))), use_threads=False, block_size=len(data)
            ),
            csv.ParseOptions(delimiter=separator),
            csv.ConvertOptions(
                column_types=types, include_columns=list(types), null_values=[], decimal_point=mark
            ),
        )
    except pa.ArrowInvalid:
        return None
    if not table.num_rows:
        return None
    (batch,) = table.select(range(len(numbers))).combine_chunks().to_batches()
    values = batch.to_tensor().to_numpy()
    if not np.isfinite(values).all():
        return None
    return values, [list(set(table[str(j)].to_pylist())) for j in texts]
