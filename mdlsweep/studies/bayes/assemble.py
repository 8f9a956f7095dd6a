"""The resolvability bounds, with the price of a target outside the model."""

import xarray as xr

from mdlsweep.sweep.protocol import Settings


def derive(stored: xr.Dataset, settings: Settings) -> xr.Dataset:
    # The misspecified part is orthogonal to every feature, so it adds the same to every KL.
    outside = stored.misspecification / (2 * stored.sigma**2)
    return stored.assign(
        bound_gaussian=stored.gaussian_resolvability + outside, bound_box=stored.box_resolvability + outside
    )
