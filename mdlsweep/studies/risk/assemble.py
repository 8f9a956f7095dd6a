"""The closed-form bounds and the coverage, from stored values."""

import xarray as xr

from mdlsweep.studies.frequency import frequency
from mdlsweep.sweep.protocol import Settings
from mdlsweep.theory import bounds

#: A target that was normalised may be this much longer than 1.
_ROUNDING = 1e-9


def _coverage(discrepancy: xr.DataArray, floor: xr.DataArray) -> dict[str, xr.DataArray]:
    trials = discrepancy.notnull().sum(("seed", "replicate"))
    successes = (discrepancy >= floor).sum(("seed", "replicate"))
    return frequency("coverage", successes, trials)


def derive_chain(stored: xr.Dataset) -> xr.Dataset:
    """Every variable of `variables.variables` but `worst_null_risk`, for the network or a linear design."""
    n, alpha, sigma = stored["n"], stored["alpha"], stored["sigma"]
    D, epsilon1, distance = stored["coded_directions"], stored["code_epsilon1"], stored["misspecification"]
    code = bounds.bound_code(
        n,
        alpha,
        sigma,
        D,
        stored["sum_log_mu"],
        stored["sum_inverse_root_mu"],
        epsilon1,
        stored["spare_points"],
    )
    tail = bounds.bound_tail(sigma, stored["beta"], stored["trace"], epsilon1)
    sharp = bounds.bound_sharp(n, alpha, sigma, stored["code_length"], D, stored["stretch"], stored["rho"])
    misspecification = bounds.bound_misspecification(sigma, distance)
    # Theorems 2 and 4 need ‖v*‖ ≤ 1, and Theorem 5 needs ‖ṽ‖ < 1.
    in_ball = stored["target_norm"] < 1 + _ROUNDING * (distance == 0)
    discrepancy = n * (stored["redundancy"] - stored["risk"])
    return stored.assign(
        discrepancy=discrepancy,
        bound=(code + tail + misspecification).where(in_ball),
        bound_code=code,
        bound_tail=tail,
        bound_misspecification=misspecification,
        bound_sharp=(sharp + misspecification).where(in_ball),
    ).assign(_coverage(discrepancy, bounds.discrepancy_floor(alpha, stored["delta"])))


def derive(stored: xr.Dataset, settings: Settings) -> xr.Dataset:
    worst = bounds.worst_null_risk(stored["alpha"], stored["sigma"], stored["top_eigenvalue"], stored["d"])
    return derive_chain(stored).assign(worst_null_risk=worst)
