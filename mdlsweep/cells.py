"""What a study's compute module receives and returns. This file is part of every cell's key."""

from collections.abc import Callable, Mapping
from typing import Any

#: A cell's coordinates by axis name, and the settings of its recipe.
Cell = Mapping[str, Any]

#: A cell's stored values: a float for each scalar, a 1-D array for each vector. One left out is NaN.
Values = Mapping[str, Any]

Evaluate = Callable[[Cell], Values]


class Undefined(Exception):
    """The cell does not exist mathematically. The message becomes the cube's `reason`."""
