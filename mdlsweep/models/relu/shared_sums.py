"""Sums over hidden units that the networks of one d and seed share, whatever their width.

A wider network extends a narrower one, apart from the scale 1/√m. So do the *carried rows*: those of U, and
the two from which the targets `sphere` and `tail` are made. So a sum over units of unit variance can go on
from where a narrower network left it in the memo. Whole blocks are added in order, and the last partial
one to a copy, so no bit depends on which widths came before.
"""

import math
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from mdlsweep.memo import MEMO_BYTES, remembered
from mdlsweep.models.relu.directions import basis
from mdlsweep.models.relu.fisher.eigenvalues import Eigenpairs, leading_eigenpairs
from mdlsweep.models.relu.fisher.matrix import projected_norm, summarise, whitening, with_diagonal
from mdlsweep.models.relu.hidden_layer import quartic, sphere_draws, units
from mdlsweep.numerics.arc_cosine import TILE, Pass, polar
from mdlsweep.numerics.projection import UNITS, Projection

_BLOCK = 1024  # units whose rows are made together, so that BLAS always sees one shape


@dataclass
class _Memory:
    #: The bytes left for `projected`.
    room: float
    #: The norms, directions and carried rows of each block of units.
    blocks: list[tuple[np.ndarray, ...]] = field(default_factory=list)
    #: A count of units and the pass's sums over them: for whole tiles, and for the last network.
    passes: dict[str, tuple[int, np.ndarray, float]] = field(default_factory=dict)
    #: A count of units and the projection's sums over them, by its type and the bytes of its inputs.
    projected: dict[tuple[type, bytes], tuple[int, np.ndarray]] = field(default_factory=dict)


def _memory(d: int, seed: int) -> _Memory:
    return remembered((__name__, d, seed), lambda: _Memory(MEMO_BYTES))


def _carried(W: np.ndarray, U: np.ndarray, draws: np.ndarray) -> np.ndarray:
    return np.vstack([U, draws, quartic(W)], dtype=W.dtype)


def carried_units(
    d: int, seed: int, start: int, stop: int, precision: type = np.float64
) -> tuple[np.ndarray, np.ndarray]:
    """These columns of W and of the carried rows, both times √m."""
    Z: np.ndarray = np.ascontiguousarray(units(d, seed, start, stop).T, precision)
    return Z, _carried(Z, basis(Z), sphere_draws(d, seed, start, stop))


class CarriedRows:
    """The carried rows B of one network, and their sums."""

    def __init__(self, W: np.ndarray, U: np.ndarray, seed: int) -> None:
        d, m = W.shape
        self.W, self.seed = W, seed
        self.rows = _carried(W, U, sphere_draws(d, seed, 0, m) / math.sqrt(m))
        self.memory = _memory(d, seed)

    def unscaled(self) -> list[np.ndarray]:
        """The norms of the units, their directions, and their columns of B, in float32 and times √m."""
        (d, m), blocks = self.W.shape, self.memory.blocks
        for start in range(len(blocks) * _BLOCK, m, _BLOCK):
            Z, rows = carried_units(d, self.seed, start, start + _BLOCK)
            blocks.append(tuple(each.astype(np.float32, order="C") for each in (*polar(Z), rows.T)))
        return [np.concatenate(parts)[:m] for parts in zip(*blocks[: -(-m // _BLOCK)], strict=True)]

    def remainder_times(self) -> tuple[np.ndarray, float]:
        """B R and ‖R‖_F², as from `fisher.matrix.remainder_times` in float32."""
        m, passes = self.W.shape[1], self.memory.passes
        if "last" not in passes or passes["last"][0] != m:
            norms, unit, columns = self.unscaled()
            one_pass = Pass(norms, unit, columns, np.float32)
            product, start, squares, whole = one_pass.zeros(), 0, 0.0, m - m % TILE
            if "whole" in passes and passes["whole"][0] <= whole:
                start, earlier, squares = passes["whole"]
                product[:start] = earlier
            squares = one_pass.add(product, squares, start, whole)
            passes["whole"] = whole, product[:whole].copy(), squares
            passes["last"] = m, product, one_pass.add(product, squares, whole, m)
        _, product, squares = passes["last"]
        scaled = np.multiply(product[:m, : len(self.rows)].T, m**-1.5, dtype=float)
        return with_diagonal(self.W, self.rows, scaled, squares / m**2)


class CarriedLayers:
    """Output layers V in the span of a network's carried rows, which must be far from dependent."""

    def __init__(self, carried: CarriedRows, V: np.ndarray) -> None:
        W, B = carried.W, carried.rows
        self._rows, self._gram = carried, B @ B.T
        self._coordinates = np.linalg.solve(self._gram, B @ V.T).T
        self._projection = Projection(units(len(W), carried.seed, 0, W.shape[1]).T, carried.unscaled()[2].T)

    def summary(self) -> tuple[np.ndarray, float]:
        """As `fisher_summary`."""
        W, B, C = self._rows.W, self._rows.rows, self._coordinates
        product, squares = self._rows.remainder_times()
        moments, D = product @ B.T, len(B) - 2
        rho = projected_norm(squares, product[:D], moments[:D, :D], whitening(self._gram[:D, :D]), np.float32)
        return summarise(len(W), C @ self._gram[:, :D], C, moments), rho

    def __call__(self, x: np.ndarray) -> np.ndarray:
        """relu(xW) Vᵀ, as from `Projection`."""
        d, m = self._rows.W.shape
        return project_carried(self._projection, d, m, self._rows.seed, self._coordinates, x)


class _Summing(Protocol):
    """A `Projection` on the carried rows times √m, or one that acts like it."""

    def zeros(self, n: int) -> np.ndarray: ...

    def add(self, x: np.ndarray, sums: np.ndarray, start: int, stop: int) -> None: ...


def project_carried(
    projection: _Summing, d: int, m: int, seed: int, C: np.ndarray, x: np.ndarray
) -> np.ndarray:
    """relu(xW) Vᵀ for V = C B, with B the carried rows."""
    memory, key = _memory(d, seed), (type(projection), x.tobytes())
    # Out of the memo while they change, so that a failure leaves no sums under the wrong count.
    whole, known = m - m % UNITS, memory.projected.pop(key, None)
    start, sums = known if known and known[0] <= whole else (0, projection.zeros(len(x)))
    projection.add(x, sums, start, whole)
    if known or sums.nbytes + x.nbytes <= memory.room:
        memory.room -= 0 if known else sums.nbytes + x.nbytes
        memory.projected[key], sums = (whole, sums), sums.copy()
    projection.add(x, sums, whole, m)
    # One product for each group of inputs, so that its shape does not depend on their number.
    table = sums[:, : C.shape[1]].transpose(0, 2, 1) @ (C.T / m)
    return table.reshape(-1, len(C))[: len(x)]


def seeded_eigenpairs(W: np.ndarray, U: np.ndarray, seed: int) -> Eigenpairs:
    """`leading_eigenpairs` for W = `weights(d, m, seed)` and its basis U. Do not write to them."""
    (d, m), D = W.shape, len(U)

    def start() -> tuple[np.ndarray, np.ndarray, float]:
        product, squares = CarriedRows(W, U, seed).remainder_times()  # the pass that `risk` makes too
        return U, product[:D], squares

    latest: dict[int, Eigenpairs] = remembered((__name__, "eigenpairs", d, seed), dict)
    if m not in latest:
        latest.clear()
        latest[m] = leading_eigenpairs(W, D, start)
    return latest[m]
