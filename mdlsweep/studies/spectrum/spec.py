"""The axes, settings, variables and cost of `spectrum`."""

import math
import reprlib
from collections.abc import Mapping
from typing import Any

from pydantic import field_validator

from mdlsweep.errors import SweepError
from mdlsweep.models.relu.cost import (
    dense_eigenvalues_cost,
    eigenpairs_cost,
    gram_matrix_seconds,
    gram_stream_cost,
    rows_seconds,
    shared_eigenpairs,
)
from mdlsweep.models.relu.fisher.regimes import rank_count
from mdlsweep.numerics.rates import CALL
from mdlsweep.studies.axes import SEED, D, Grid, M, Whole
from mdlsweep.sweep.config.axes import Axis, whole
from mdlsweep.sweep.protocol import Cost, Kind, Recipe, StudySettings, Variable
from mdlsweep.theory.spectrum import directions

_WIDE = "mdlsweep.models.relu.fisher.wide"


class SpectrumSettings(StudySettings):
    ranks: int | str = "leading"
    #: The widest network whose leading eigenvalues are proved. That takes time in proportion to m².
    exact_width: Whole = 262_144

    @field_validator("ranks", mode="before")
    @classmethod
    def _read_ranks(cls, raw: Any) -> int | str:
        try:
            return raw if raw in ("leading", "all") else whole(1)(raw)
        except ValueError:
            raise ValueError(f"must be leading, all or a count from 1, not {reprlib.repr(raw)}") from None

    def wide(self, d: int, m: int) -> bool:
        """Whether the eigenvalues come from G. Further ranks need J itself, which gives the first D too."""
        return self.exact_width < m < math.inf and rank_count(d, m, self.ranks) <= directions(d)


def recipe(point: Mapping[str, Any], settings: SpectrumSettings) -> Recipe:
    if point["m"] == math.inf and settings.ranks == "all":
        raise SweepError("at m = inf there is no last eigenvalue, so ranks cannot be all: give a count")
    if settings.wide(point["d"], point["m"]):
        return Recipe({"ranks": settings.ranks, "wide": True}, {"wide spectrum": (_WIDE,)})
    return Recipe({"ranks": settings.ranks})


def cost(grid: Grid, settings: SpectrumSettings) -> Cost:
    d, m = grid["d"][0], grid["m"][0]
    size = directions(d)
    if m < size:
        return Cost(10 * CALL, 0)
    if m == math.inf:
        count = max(size, rank_count(d, m, settings.ranks))
        return Cost((20 + 2 * count) * CALL, 200.0 * count)
    if settings.wide(d, m):
        seconds, memory = gram_stream_cost(d, m)
        return Cost(seconds + gram_matrix_seconds(d), memory, {"gram": seconds})
    seconds, memory = eigenpairs_cost(d, m, size)
    seconds += rows_seconds(m, size, 5)  # the angle
    if rank_count(d, m, settings.ranks) > size:
        more_seconds, dense_memory = dense_eigenvalues_cost(m)
        seconds, memory = seconds + more_seconds, memory + dense_memory
    return Cost(seconds, memory, shared_eigenpairs(d, m))


_CELL, _RANKED = ("d", "m", "seed"), ("d", "m", "seed", "rank")
_SCALARS = {
    "trace": Variable(_CELL, "trace of J", "1", "Lemma 3, part 2"),
    "leading_share": Variable(_CELL, "share of tr J in the D largest eigenvalues", "1", "Lemma 3, part 3"),
    "remainder_trace": Variable(_CELL, "trace of R", "1", "Theorem 3"),
    "subspace_angle": Variable(
        _CELL, "largest angle between span U and the top D eigenvectors", "radians", "Corollary 2"
    ),
}
_VECTORS = {
    "eigenvalue": Variable(_RANKED, "eigenvalue of J", "1", "§III-B"),
    "eigenvalue_error": Variable(_RANKED, "bound on the eigenvalue's absolute error", "1", "§III-B"),
}

KIND = Kind(
    axes=(D, M, SEED),
    shared=(),
    scalars=tuple(_SCALARS),
    variables={
        **_VECTORS,
        "error_proven": Variable(
            _CELL, "1 if eigenvalue_error is proven, 0 if it is statistical", "1", "§III-B"
        ),
        "approx_eigenvalue": Variable(("d", "rank"), "approximate eigenvalue μ̃", "1", "eq. (12)"),
        "limit_eigenvalue": Variable(("d", "rank"), "eigenvalue at infinite width", "1", "sharpens eq. (12)"),
        "degree": Variable(("d", "rank"), "degree of the harmonics at infinite width", "1", "Theorem 3"),
        **_SCALARS,
    },
    cost=cost,
    growing_axis="m",
    settings=SpectrumSettings,
    vectors=tuple(_VECTORS),
    vector_axis=Axis("rank", whole(1), "rank of the eigenvalue, from the largest"),
    vector_length=lambda grid, settings: rank_count(grid["d"][-1], grid["m"][-1], settings.ranks),
    recipe=recipe,
    recipe_axes=("d", "m"),
    # Another machine may round its float32 passes otherwise, and so prove another error.
    tolerances={"eigenvalue_error": (0.5, 1e-9), "subspace_angle": (1e-4, 1e-7)},
    method_tolerances={
        "wide spectrum": dict.fromkeys(
            ("eigenvalue", "trace", "leading_share", "remainder_trace"), (1e-5, 0.0)
        )
    },
)
