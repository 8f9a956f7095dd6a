"""The product of two small matrices, read where they lie.

BLAS first copies each operand into a layout of its own. For a tile that is used once, against a few dozen
columns, that copy is a large part of the time. Here A has a multiple of ROWS rows, and the rows of B and C
are contiguous and fill whole blocks. The caller pads them; nothing is checked.
"""

from typing import Any

import numpy as np

from mdlsweep.numerics.compiling import helper
from mdlsweep.numerics.vectors import REGISTER_BYTES, REGISTERS, add_outer, load, store, zeros

#: A block of sums has ROWS rows of up to WIDE registers. That leaves a quarter of them for the operands.
ROWS, WIDE = REGISTERS // 4, 3


@helper
def _block(A: np.ndarray, B: np.ndarray, i: int, j: int, registers: int) -> Any:
    """The block of A @ B that starts at row i and column j."""
    sums = zeros(B, ROWS, registers)
    for k in range(len(B)):
        sums = add_outer(A, i, k, load(B, k, j, 1, registers), sums)
    return sums


@helper
def multiply(A: np.ndarray, B: np.ndarray, C: np.ndarray, j: int, floor: float) -> None:
    """C = max(A @ B, floor), in the WIDE registers of columns that start at j."""
    for i in range(0, len(A), ROWS):
        store(C, i, j, max(_block(A, B, i, j, WIDE), floor))


@helper
def _add_columns(A: np.ndarray, B: np.ndarray, C: np.ndarray, j: int, registers: int) -> None:
    for i in range(0, len(A), ROWS):
        sums = _block(A, B, i, j, registers)
        store(C, i, j, load(C, i, j, ROWS, registers) + sums)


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
