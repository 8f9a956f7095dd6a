"""The closed-form bounds and the coverage, from stored values."""

import xarray as xr

from mdlsweep.studies.frequency import coverage
from mdlsweep.theory import bounds

#: A target that was normalised may be this much longer than 1.
_ROUNDING = 1e-9


def with_bounds(stored: xr.Dataset) -> xr.Dataset:
    """Every variable of `variables.variables` but `worst_null_risk`, which depends on the law of x."""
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
    floor = bounds.discrepancy_floor(alpha, stored["delta"])
    return stored.assign(
        discrepancy=discrepancy,
        bound=(code + tail + misspecification).where(in_ball),
        bound_code=code,
        bound_tail=tail,
        bound_misspecification=misspecification,
        bound_sharp=(sharp.fillna(stored["uniform_bound"]) + misspecification).where(in_ball),
    ).assign(coverage("coverage", floor, discrepancy, ("seed", "replicate")))
