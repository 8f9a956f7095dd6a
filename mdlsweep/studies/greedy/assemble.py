"""The approximation bounds, and the constants that the oracle inequalities imply."""

import xarray as xr

from mdlsweep.sweep.protocol import Settings
from mdlsweep.theory import barron


def derive(stored: xr.Dataset, settings: Settings) -> xr.Dataset:
    s = stored
    return s.assign(
        bound_variation=barron.variation_bound(s.variation, s.terms).where(s.target != "outside"),
        bound_comparison=barron.comparison_bound(
            s.target_square, s.comparison_product, s.comparison_square, s.variation, s.terms
        ),
        # At n = 1 the inequality's log n is 0, and no constant helps.
        constant_terms=barron.terms_constant(
            s.selected_risk, s.binding_error, s.binding_terms, s.d, s.n.where(s.n > 1)
        ),
        constant_variation=barron.variation_constant(s.selected_risk, 1, s.d, s.n),
    )
