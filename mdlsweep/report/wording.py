"""Numbers, counts and coordinates as the report writes them."""

import math
from typing import Any

import xarray as xr

from mdlsweep.analysis.cubes import DRAWS, absolute, is_skip_mark, show, skipped
from mdlsweep.analysis.summary import Estimate

_SYMBOLS = {"alpha": "α", "sigma": "σ", "delta": "δ", "epsilon": "ε", "tau": "τ"}
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
#: More would pass the numerical error of some values.
MOST_DIGITS = 5
_ORDER = ("design", "directions", "d", "m", "n", "alpha", "sigma", "target", "estimator")


def digits_apart(value: float, threshold: float, digits: int) -> int:
    """At least `digits`, and enough that a rounded `value` shows on which side of `threshold` it is."""
    while digits < 12 and value != threshold and float(f"{value:.{digits}g}") == threshold:
        digits += 1
    return digits


def number(value: float, digits: int = 2) -> str:
    """0.02, 300, 10⁴ or 2.5×10⁻⁵."""
    if not math.isfinite(value):
        return show(value)
    if value == 0 or 1e-3 <= abs(value) < 1e4 or (1e4 < abs(value) < 1e6 and digits > 4 and value % 1000):
        return f"{float(f'{value:.{digits}g}'):z,.12g}".replace("-", "−")
    mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
    factor = "" if float(mantissa) == 1 else f"{float(mantissa):.12g}×".replace("-", "−")
    return f"{factor}10{str(int(exponent)).translate(_SUPERSCRIPTS)}"


def ratio(value: float, digits: int = 2) -> str:
    """A ratio, which shows whether it is above or below 1."""
    return number(value, digits_apart(value, 1, digits))


def with_interval(found: Estimate, times: bool = False, digits: int = 2) -> str:
    """One point's mean and its 95% interval, or why it has none. With `times` it is a ratio."""
    mean, low, high, count = (float(each) for each in found[:4])
    narrow = 0 < high - low < abs(mean) / 5
    digits = (
        max(digits, min(MOST_DIGITS, 3 + int(math.log10(abs(mean) / (high - low))))) if narrow else digits
    )
    write = ratio if times else number
    text = write(mean, digits) + "×" * times
    if math.isnan(low) or write(low, digits) == write(high, digits):  # no spread shows in these digits
        return text + " (one seed, so no interval)" * (count == 1)
    doubt = ", but too skewed to trust" if found.doubtful else ""
    return f"{text} (95%: {write(low, digits)} to {write(high, digits)}{doubt})"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def symbol(axis: str) -> str:
    """An axis as it stands in a formula: α, or m/D for `m_per_D`."""
    return _SYMBOLS.get(axis, axis.replace("_per_", "/"))


def named(axis: str, value: Any) -> str:
    """One coordinate, such as "α = 2"."""
    return f"{symbol(axis)} = {show(value)}"


def where(data: xr.DataArray | xr.Dataset) -> str:
    """The fixed coordinates of a slice, such as "d = 5, α = 2, target = principal"."""
    coordinates = data.coords.variables.items()
    fixed = {str(name): at.values for name, at in coordinates if not (at.ndim or is_skip_mark(name, at))}
    order = [*_ORDER, *(absolute(name) for name in fixed if name not in DRAWS), *DRAWS]
    names = sorted(fixed, key=lambda name: order.index(absolute(name)))
    return ", ".join(named(name, fixed[name]) for name in names)


def describe(data: xr.DataArray) -> str:
    """`where`, and the numbers of seeds and replicates."""
    draws = [counted(data.sizes[dim], dim) for dim in DRAWS if data.sizes.get(dim, 0) > (dim == "replicate")]
    if "seed" in (marks := skipped(data)).dims:
        seeds = (~marks).sum("seed")
        fewest, most = int(seeds.min()), int(seeds.max())
        draws[0] = f"{fewest:,} to " * (fewest < most) + counted(most, "seed")
    return "; ".join(filter(None, [where(data), " × ".join(draws)]))
