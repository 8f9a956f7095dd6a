"""Integrals over x of a network's error Δ(x), by Monte Carlo with control variates."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from mdlsweep.models.integrals import FEWEST_POINTS, MOST_POINTS, Error, Integral, renyi_rate
from mdlsweep.models.relu.directions import basis
from mdlsweep.models.relu.fisher.matrix import FisherSummary, fisher_summary, fisher_times
from mdlsweep.models.relu.fisher.regimes import nearly_orthonormal, single_is_enough
from mdlsweep.models.relu.hidden_layer import predict
from mdlsweep.models.relu.network import Network, Seeded, Target
from mdlsweep.models.relu.shared_sums import CarriedLayers, CarriedRows
from mdlsweep.models.relu.wide import CarriedSpan, WideLayers
from mdlsweep.numerics.projection import Projection
from mdlsweep.numerics.streams import normals
from mdlsweep.theory.spectrum import limit_eigenvalues

#: Test points are doubled until the standard error is at most this share of the value.
TOLERANCE = 0.01
_SQUARE_TOLERANCE = 0.9 * TOLERANCE  # the risk inherits the error of E Δ², so leave room for its own

_CHUNK = 4096


class _HeldLayers:
    """The functions relu(xW) Vᵀ, for output layers V of length m."""

    def __init__(self, network: Network, V: np.ndarray, carried: bool) -> None:
        self._network, self._V = network, V
        self._projection = (
            CarriedLayers(CarriedRows(network.W, network.directions.U, network.seed), V)
            if carried and nearly_orthonormal(network.d, network.m)
            else Projection(network.W, V)
        )

    def __call__(self, x: np.ndarray) -> np.ndarray:
        """Their values, with the accuracy of float32."""
        return self._projection(x)

    def precise(self, x: np.ndarray) -> np.ndarray:
        """Their values, with that of float64."""
        return predict(self._network.W, self._V, x)

    def summary(self) -> FisherSummary:
        if isinstance(self._projection, CarriedLayers) and single_is_enough(self._network.d, self._network.m):
            return FisherSummary(*self._projection.summary())
        return FisherSummary(*fisher_summary(self._network.W, self._V))


class Columns:
    """Functions of x, each relu(xW)·v + extra(x), side by side."""

    def __init__(
        self,
        network: Network | CarriedSpan,
        rows: np.ndarray,
        functions: Sequence[Target],
        carried: bool = False,
    ) -> None:
        """The columns of the output layers `rows`, followed by those of `functions`.

        `carried` says that all those layers are combinations of the carried rows.
        """
        self.network = network
        self.V = V = np.vstack([rows, *(f.v for f in functions)])
        self._extras = {len(rows) + i: f.extra for i, f in enumerate(functions) if f.extra}
        #: E extra² by column; NaN where it is unknown.
        self.extra_squares = np.concatenate((np.zeros(len(rows)), [f.misspecification for f in functions]))
        self.layers = (
            WideLayers(network, V) if isinstance(network, CarriedSpan) else _HeldLayers(network, V, carried)
        )

    def with_extras(self, table: np.ndarray, x: np.ndarray) -> np.ndarray:
        for column, extra in self._extras.items():
            table[:, column] += extra(x)
        return table

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return self.with_extras(self.layers(x), x)


class _Table:
    """Columns at the network's test points, computed when first needed and kept for all cells."""

    def __init__(self, columns: Callable[[np.ndarray], np.ndarray], network: Seeded, sphere: bool) -> None:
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


class NetworkIntegrals:
    """E Δ² and the Rényi risk of Δ = e·columns, for any e.

    Homogeneity integrates the radius: E exp(−aΔ²) = E (1 + 2aΔ(s)²/d)^(−d/2), over s on the sphere of
    radius √d. Columns that may not be homogeneous are sampled at Gaussian points instead.
    """

    def __init__(
        self, columns: Columns, moments: np.ndarray | None, errors: np.ndarray | None = None
    ) -> None:
        """`moments` is V J Vᵀ, or None to estimate E Δ² too. `errors` is as in `FisherSummary`."""
        self._columns, self._errors = columns, errors
        self._sphere = not np.isnan(columns.extra_squares).any()
        self._half_d = columns.network.d / 2
        self._table = _Table(columns, columns.network, self._sphere)
        self._last: tuple[bytes, Integral] | None = None
        self._extra = np.diag(np.nan_to_num(columns.extra_squares))
        #: The second moments of the columns, if they are known.
        self.moments = moments + self._extra if moments is not None and self._sphere else None

    @cached_property
    def _control(self) -> tuple[_Table, np.ndarray]:
        """A control variate for each column, and their second moments.

        At infinite width, u_i gives the function √μ∞_i ψ_i(x), and the ψ_i are orthonormal.
        """
        columns, network, sphere = self._columns, self._columns.network, self._sphere
        limit = np.sqrt(limit_eigenvalues(network.d))[:, None] * (network.directions.U @ columns.V.T)

        def control(x: np.ndarray) -> np.ndarray:
            table = basis(x.T).T @ limit
            return columns.with_extras(table, x) if sphere else table

        return _Table(control, network, sphere), limit.T @ limit + self._extra

    def mean_square(self, e: np.ndarray) -> Integral:
        """E Δ², from the moments if they are accurate enough, and else from test points."""
        if self.moments is not None:
            value = max(float(e @ self.moments @ e), 0.0)
            error = 0.0 if self._errors is None else float(e @ self._errors @ e)
            if error <= _SQUARE_TOLERANCE * value:
                return Integral(value, error)
        if self._last is None or self._last[0] != e.tobytes():
            (controls, moments), count = self._control, FEWEST_POINTS
            known = max(float(e @ moments @ e), 0.0)
            while True:
                squares, control = self._table.squares(e, count), controls.squares(e, count)
                mean, correction, error, _ = _regress(squares, control, known)
                if error <= _SQUARE_TOLERANCE * (mean + correction) or count == MOST_POINTS:
                    break
                count *= 2
            self._last = e.tobytes(), Integral(mean + correction, error)
        return self._last[1]

    def _exponent(self, squares: np.ndarray, known: Integral, rate: float) -> tuple[Integral, bool]:
        """−log E exp(−aΔ²) with Δ² as control variate, and whether enough points carry the integral."""
        h = self._half_d
        exponent = h * np.log1p(rate / h * squares) if self._sphere else rate * squares
        least = exponent.min()
        mean, correction, error, slope = _regress(np.expm1(least - exponent), squares, known.value)
        # Correcting the logarithm, not the mean, keeps the estimate finite however small the mean is.
        value = least - math.log1p(mean) - correction / (1 + mean)
        return Integral(value, math.hypot(error, slope * known.error) / (1 + mean)), error <= 0.1 * (1 + mean)

    def risk(self, e: np.ndarray, alpha: float, sigma: float) -> Integral:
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
        return Integral(alpha * value, alpha * error)

    def _extrapolate(self, squares: np.ndarray, known: Integral, rate: float) -> Integral:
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
        return Integral(value + distance / 2, math.hypot(error, (slope - 0.5) * distance))


def layer_error(network: Network, target: Target, v: np.ndarray, exact: bool) -> Error:
    """The error of one output layer. Its integrals have one column, f* − f_v, so that e = (−1)."""
    difference = Target(target.v - v, target.extra, target.misspecification)
    columns = Columns(network, np.empty((0, network.m)), [difference])
    moments = fisher_times(network.W, columns.V) @ columns.V.T if exact else None
    return Error(NetworkIntegrals(columns, moments), np.array([-1.0]))
