"""The axes and types of setting that several kinds of study have."""

from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any

from pydantic import BeforeValidator

from mdlsweep.sweep.config.axes import Axis, real, whole

#: The values on each axis, of cells whose cost is wanted.
Grid = Mapping[str, Sequence[Any]]
#: A setting that is a whole number from 0.
Whole = Annotated[int, BeforeValidator(whole(0))]


def not_negative(below: float) -> Callable[[Any], float]:
    """A reader of numbers from 0 up to a limit."""

    def read(raw: Any) -> float:
        if (value := real(-float("inf"), below)(raw)) < 0:
            raise ValueError(f"must be at least 0, not {raw}")
        return abs(value)

    return read


D = Axis("d", whole(2, 1000), "input dimension")
M = Axis("m", whole(1, infinite=True), "width of the hidden layer")
DIRECTIONS = Axis("directions", whole(1), "number of coded directions")
N = Axis("n", whole(1), "number of training examples")
ALPHA = Axis("alpha", real(1, 1e6), "weight of the code length")
SIGMA = Axis("sigma", real(1e-9, 1e9), "standard deviation of the noise", default=1)
SEED = Axis("seed", whole(0), "seed of the model and its target", count_key="seeds")
REPLICATE = Axis("replicate", whole(0), "draw of the training data", default=1, count_key="replicates")
DELTA = Axis("delta", real(0, 1), "probability that a confidence bound may fail", default=[0.01, 0.05, 0.2])
