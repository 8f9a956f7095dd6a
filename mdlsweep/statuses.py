"""A cell's `status`, and the `reason` why it is not ok.

A cube holds both as numbers, since a variable of text would break `where` and arithmetic. Workers import
this module too, and so it loads xarray only when asked.
"""

import json
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    import xarray as xr

MISSING, OK, UNDEFINED, FAILED, SKIPPED = range(5)
STATUSES = ("missing", "ok", "undefined", "failed", "skipped")
MOST_REASONS = 1000


def encode_reasons(texts: "xr.Variable") -> "xr.Variable":
    """Positions in the JSON list `meanings`, whose first entry is the empty text of a cell that is ok."""
    import pandas as pd
    import xarray as xr

    codes, meanings = pd.factorize(np.append(np.array([""], dtype=object), texts.values))
    known = [*meanings[:MOST_REASONS], "one of many other reasons"][: len(meanings)]
    attributes = {
        "long_name": "why the cell is undefined or failed, as a position in `meanings`",
        "meanings": json.dumps(known),
    }
    return xr.Variable(
        texts.dims, codes[1:].clip(max=MOST_REASONS).astype(np.int16).reshape(texts.shape), attributes
    )


def reasons(cube: "xr.Dataset | xr.DataTree") -> "xr.DataArray":
    """In words, why each cell is undefined or how it failed; empty for the others."""
    import xarray as xr

    codes = xr.DataArray(cube["reason"])
    meanings = np.array(json.loads(codes.attrs["meanings"]), dtype=object)
    return xr.DataArray(
        meanings[codes.values.ravel()].reshape(codes.shape), codes.coords, codes.dims, "reason"
    )
