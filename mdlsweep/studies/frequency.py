"""Measured probabilities, such as coverages, with 95% Clopper–Pearson intervals. Planning imports this."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from mdlsweep.sweep.protocol import Variable

if TYPE_CHECKING:
    from xarray import DataArray


def frequency_variables(name: str, meaning: str, dims: tuple[str, ...], source: str) -> dict[str, Variable]:
    """The variables that `frequency` gives."""
    return {
        name: Variable(dims, meaning, "1", source),
        f"{name}_low": Variable(dims, f"lower 95% Clopper–Pearson limit of {name}", "1", source),
        f"{name}_high": Variable(dims, f"upper 95% Clopper–Pearson limit of {name}", "1", source),
    }


def frequency(name: str, successes: Any, trials: Any) -> dict[str, Any]:
    """The variables `name`, `name_low` and `name_high`. They are NaN where there are no trials."""
    from scipy.special import betaincinv

    trials = trials.where(trials > 0)
    failures = trials - successes
    low = betaincinv(np.maximum(successes, 1), failures + 1, 0.025) * (successes > 0)
    high = 1 - betaincinv(np.maximum(failures, 1), successes + 1, 0.025) * (failures > 0)
    return {name: successes / trials, f"{name}_low": low, f"{name}_high": high}


def coverage(
    name: str, small: "DataArray", large: "DataArray", over: Sequence[str] = ("seed",)
) -> dict[str, "DataArray"]:
    """The `frequency` of small ≤ large, among the samples that have both."""
    return frequency(name, (small <= large).sum(over), (large - small).count(over))
