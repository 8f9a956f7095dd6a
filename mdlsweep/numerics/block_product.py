"""The product of two small matrices, read where they lie.

BLAS first copies each operand into a layout of its own. For a tile that is used once, against a few dozen
columns, that copy is a large part of the time. Here A has a multiple of ROWS rows, and the rows of B and C
are contiguous and fill whole blocks. The caller pads them; nothing is checked.
"""

from typing import Any

import numpy as np

from mdlsweep.numerics.compiling import helper
from mdlsweep.numerics.vectors import REGISTER_BYTES, item, load, store, zeros

#: A block of sums has ROWS rows of up to WIDE registers. With its operands it fills the 16 of AVX2.
ROWS, WIDE = 4, 3


@helper
def _block(A: np.ndarray, B: np.ndarray, i: int, j: int, registers: int) -> tuple[Any, ...]:
    """ROWS rows of A @ B from row i, each as a vector that starts at column j."""
    first = second = third = fourth = zeros(B, registers)
    for k in range(len(B)):
        b = load(B, k, j, registers)
        first = first + item(A, i, k) * b
        second = second + item(A, i + 1, k) * b
        third = third + item(A, i + 2, k) * b
        fourth = fourth + item(A, i + 3, k) * b
    return first, second, third, fourth


@helper
def multiply(A: np.ndarray, B: np.ndarray, C: np.ndarray, j: int, floor: float) -> None:
    """C = max(A @ B, floor), in the WIDE registers of columns that start at j."""
    for i in range(0, len(A), ROWS):
        sums = _block(A, B, i, j, WIDE)
        for row in range(ROWS):
            store(C, i + row, j, max(sums[row], floor))


@helper
def _add_columns(A: np.ndarray, B: np.ndarray, C: np.ndarray, j: int, registers: int) -> None:
    for i in range(0, len(A), ROWS):
        sums = _block(A, B, i, j, registers)
        for row in range(ROWS):
            store(C, i + row, j, load(C, i + row, j, registers) + sums[row])


@helper
def add_product(A: np.ndarray, B: np.ndarray, C: np.ndarray) -> None:
    """C += A @ B, for rows of B that fill two registers or more. One would leave the processor waiting."""
    lanes, j = REGISTER_BYTES // B.itemsize, np.intp(0)
    while j < B.shape[1]:
        if (B.shape[1] - j) % (WIDE * lanes):
            _add_columns(A, B, C, j, 2)
            j += 2 * lanes
        else:
            _add_columns(A, B, C, j, WIDE)
            j += WIDE * lanes
