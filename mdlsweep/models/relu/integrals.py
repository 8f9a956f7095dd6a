"""Integrals over x of a network's error Δ(x), by Monte Carlo with control variates."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from mdlsweep.models.estimate import FEWEST_POINTS, MOST_POINTS, Estimate, renyi_rate
from mdlsweep.models.relu.directions import basis
from mdlsweep.models.relu.fisher.matrix import fisher_summary, fisher_times
from mdlsweep.models.relu.fisher.methods import single_is_enough, wide
from mdlsweep.models.relu.shared_sums import Nested, Span
from mdlsweep.models.relu.targets import Network, Target
from mdlsweep.numerics.projection import Projection
from mdlsweep.numerics.streams import normals
from mdlsweep.theory.spectrum import limit_eigenvalue, multiplicity

#: Test points are doubled until the standard error is at most this share of the value.
TOLERANCE = 0.01

_CHUNK = 4096


class Columns:
    """Functions of x, each relu(xW)·v + extra(x), side by side."""

    def __init__(
        self, network: Network, rows: np.ndarray, functions: Sequence[Target], carried: bool = False
    ) -> None:
        """The columns of the output layers `rows`, followed by those of `functions`.

        `carried` says that all those layers are combinations of the rows that `Nested` carries.
        """
        self.network = network
        self.V = np.vstack([rows, *(f.v for f in functions)])
        self._extras = {len(rows) + i: f.extra for i, f in enumerate(functions) if f.extra}
        #: E extra² by column; NaN where it is unknown.
        self.extra_squares = np.concatenate((np.zeros(len(rows)), [f.misspecification for f in functions]))
        self._projection = (
            Span(Nested(network.W, network.directions.U, network.seed), self.V)
            if carried and wide(network.d, network.m)
            else Projection(network.W, self.V)
        )

    def summary(self) -> tuple[np.ndarray, float]:
        """V J Vᵀ and ρ, as from `fisher_summary`."""
        if isinstance(self._projection, Span) and single_is_enough(self.network.d, self.network.m):
            return self._projection.summary()
        return fisher_summary(self.network.W, self.V)

    def with_extras(self, table: np.ndarray, x: np.ndarray) -> np.ndarray:
        for column, extra in self._extras.items():
            table[:, column] += extra(x)
        return table

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return self.with_extras(self._projection(x), x)


class _Table:
    """Columns at the network's test points, computed when first needed and kept for all cells."""

    def __init__(self, columns: Callable[[np.ndarray], np.ndarray], network: Network, sphere: bool) -> None:
        self._columns, self._network, self._sphere = columns, network, sphere
        self._chunks: dict[int, np.ndarray] = {}

    def _chunk(self, start: int, stop: int) -> np.ndarray:
        if start not in self._chunks:
            d = self._network.d
            x = normals("test", (self._network.seed,), start, stop, d)
            if self._sphere:
                x *= np.sqrt(d / np.einsum("ij,ij->i", x, x))[:, None]
            self._chunks[start] = self._columns(x).astype(np.float32)
        return self._chunks[start]

    def squares(self, e: np.ndarray, count: int) -> np.ndarray:
        """(e·columns)² at the first `count` points, which is `FEWEST_POINTS` times a power of 2."""
        values, start, weights = np.empty(count), 0, e.astype(np.float32)
        while start < count:
            stop = start + min(max(start, FEWEST_POINTS), _CHUNK)
            values[start:stop] = self._chunk(start, stop) @ weights
            start = stop
        return np.square(values, out=values)


def _regress(
    values: np.ndarray, control: np.ndarray, control_mean: float
) -> tuple[float, float, float, float]:
    """The mean of `values`, its correction by a control variate, the standard error and the slope.

    The error is the jackknife's, which allows for the slope's resting on a few large values of the control.
    """
    count = len(values)
    mean, sample_mean = values.sum() / count, control.sum() / count
    centred, offset = control - sample_mean, control_mean - sample_mean
    spread = centred @ centred
    lever = centred / spread if spread > 0 else centred
    residual = values - mean
    slope = residual @ lever
    residual -= slope * centred
    influence = residual * (1 / count + offset * lever) / np.maximum(1 - 1 / count - centred * lever, 1e-9)
    return mean, slope * offset, math.sqrt(influence @ influence), slope


class Integrals:
    """E Δ² and the Rényi risk of Δ = e·columns, for any e.

    Homogeneity integrates the radius: E exp(−aΔ²) = E (1 + 2aΔ(s)²/d)^(−d/2), over s on the sphere of
    radius √d. Columns that may not be homogeneous are sampled at Gaussian points instead.
    """

    def __init__(self, columns: Columns, moments: np.ndarray | None) -> None:
        """`moments` is V J Vᵀ, or None to estimate E Δ² too."""
        network = columns.network
        self._sphere = not np.isnan(columns.extra_squares).any()
        self._half_d = network.d / 2
        self._table = _Table(columns, network, self._sphere)
        self._control: _Table | None = None
        self._last: tuple[bytes, Estimate] | None = None
        if moments is None or not self._sphere:
            # At infinite width, u_i gives the function √μ∞_i ψ_i(x), and the ψ_i are orthonormal.
            degrees = np.repeat(range(3), [multiplicity(network.d, degree) for degree in range(3)])
            limit = np.sqrt(limit_eigenvalue(network.d, degrees))[:, None] * (
                network.directions.U @ columns.V.T
            )
            moments = limit.T @ limit

            def control(x: np.ndarray) -> np.ndarray:
                table = basis(x.T).T @ limit
                return columns.with_extras(table, x) if sphere else table

            sphere = self._sphere
            self._control = _Table(control, network, sphere)
        #: The exact second moments of the columns, or else of their control variates.
        self.moments = moments + np.diag(np.nan_to_num(columns.extra_squares))

    def mean_square(self, e: np.ndarray) -> Estimate:
        """E Δ²."""
        known = max(float(e @ self.moments @ e), 0.0)
        if self._control is None:
            return Estimate(known)
        if self._last is None or self._last[0] != e.tobytes():
            count = FEWEST_POINTS
            while True:
                squares, control = self._table.squares(e, count), self._control.squares(e, count)
                mean, correction, error, _ = _regress(squares, control, known)
                # The risk inherits this error, so leave room for its own.
                if error <= 0.9 * TOLERANCE * (mean + correction) or count == MOST_POINTS:
                    break
                count *= 2
            self._last = e.tobytes(), Estimate(mean + correction, error)
        return self._last[1]

    def _exponent(self, squares: np.ndarray, known: Estimate, rate: float) -> tuple[Estimate, bool]:
        """−log E exp(−aΔ²) with Δ² as control variate, and whether enough points carry the integral."""
        h = self._half_d
        exponent = h * np.log1p(rate / h * squares) if self._sphere else rate * squares
        least = exponent.min()
        mean, correction, error, slope = _regress(np.expm1(least - exponent), squares, known.value)
        # Correcting the logarithm, not the mean, keeps the estimate finite however small the mean is.
        value = least - math.log1p(mean) - correction / (1 + mean)
        return Estimate(value, math.hypot(error, slope * known.error) / (1 + mean)), error <= 0.1 * (1 + mean)

    def risk(self, e: np.ndarray, alpha: float, sigma: float) -> Estimate:
        """−α log E exp(−aΔ²)."""
        rate, known, count = renyi_rate(alpha, sigma), self.mean_square(e), FEWEST_POINTS
        while True:
            squares = self._table.squares(e, count)
            (value, error), resolved = self._exponent(squares, known, rate)
            if (resolved and error <= TOLERANCE * value) or count == MOST_POINTS:
                break
            count *= 2
        if not resolved:
            value, error = self._extrapolate(squares, known, rate)
        return Estimate(alpha * value, alpha * error)

    def _extrapolate(self, squares: np.ndarray, known: Estimate, rate: float) -> Estimate:
        """The exponent at a rate so high that too few points are near Δ = 0, where all the integral lies.

        There E exp(−aΔ²) tends to the density of Δ at 0 times √(π/a). So continue from the highest rate that
        is resolved with slope ½ in log a, and count the measured slope's distance from ½ as error.
        """
        if not np.isfinite(squares.sum() + known.value):
            raise OverflowError("the error of the estimate is too large for float32")
        lower, resolved = rate, False
        while not resolved:
            lower /= 4
            (value, error), resolved = self._exponent(squares, known, lower)
        slope = (value - self._exponent(squares, known, lower / 256)[0].value) / math.log(256)
        distance = math.log(rate / lower)
        return Estimate(value + distance / 2, math.hypot(error, (slope - 0.5) * distance))


def layer_integrals(network: Network, target: Target, v: np.ndarray, exact: bool) -> Integrals:
    """The integrals of one output layer's error. They have one column, f* − f_v, so that e = (−1)."""
    difference = Target(target.v - v, target.extra, target.misspecification)
    columns = Columns(network, np.empty((0, network.m)), [difference])
    return Integrals(columns, fisher_times(network.W, columns.V) @ columns.V.T if exact else None)
