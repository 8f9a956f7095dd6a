"""The measured probability of each lemma's event, beside its bound."""

import numpy as np
import xarray as xr

from mdlsweep.studies.frequency import frequency
from mdlsweep.sweep.protocol import Settings
from mdlsweep.theory import concentration


def _at_most(statistic: xr.Variable, thresholds: xr.Variable) -> xr.Variable:
    """How many seeds have a statistic at most each of the sorted thresholds. NaN passes none."""
    by_seed = statistic.transpose(..., "seed")
    first_seed = by_seed.isel(seed=0)
    cells, places = first_seed.size, len(thresholds) + 1
    # A histogram of the first threshold that each seed passes needs no array of seeds × thresholds.
    first = np.searchsorted(thresholds.values, by_seed.values.reshape(cells, -1))
    counts = np.bincount((first + places * np.arange(cells)[:, None]).ravel(), minlength=cells * places)
    passed = counts.reshape(*first_seed.shape, places).cumsum(axis=-1)[..., :-1]
    return xr.Variable((*first_seed.dims, *thresholds.dims), passed)


def derive(stored: xr.Dataset, settings: Settings) -> xr.Dataset:
    values = stored.variables  # aligning coordinates would take longer than a small cube's arithmetic
    d, m, delta, epsilon = (values[axis].to_base_variable() for axis in ("d", "m", "delta", "epsilon"))
    trace, epsilon1 = values["trace"], values["spectral_deviation"]
    beta = concentration.beta(d, trace)
    excess = np.maximum(2 * trace / d - 1, beta - concentration.BETA_LIMIT)  # parts 2 and 3 of Lemma 3
    events = {
        "lemma1": (values["lemma1_deviation"], delta),
        "lemma2": (values["max_deviation"], delta),
        "lemma3": (np.maximum(epsilon1, excess * concentration.pairs(d)), epsilon),
        "assumption1": (epsilon1, epsilon),
    }
    seeds = epsilon1.count("seed")
    derived = {
        "beta": beta,
        "seeds_used": seeds,
        "lemma1_bound": concentration.lemma1_bound(d, m, delta),
        "lemma2_bound": concentration.lemma2_bound(d, m, delta),
        "lemma3_bound": concentration.lemma3_bound(d, m, epsilon),
        "assumption1_bound_sharp": concentration.assumption1_bound_sharp(d, m, epsilon),
    }
    for name, (statistic, thresholds) in events.items():
        derived |= frequency(f"{name}_probability", _at_most(statistic, thresholds), seeds)
    return stored.assign(derived)
