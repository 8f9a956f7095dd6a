"""The axes, variables and cost of `gram`."""

import math

from mdlsweep.models.relu.cost import gram_matrix_seconds, gram_stream_cost
from mdlsweep.studies.axes import SEED, D, Grid, M
from mdlsweep.studies.frequency import frequency_variables
from mdlsweep.sweep.config.axes import Axis, real
from mdlsweep.sweep.protocol import Cost, Kind, Settings, Variable

DELTA = Axis("delta", real(0, 1e6), "threshold on each inner product", default=[0.02, 0.05, 0.1, 0.2, 0.5])
EPSILON = Axis("epsilon", real(0, 1e6), "threshold on ‖G − I‖₂", default=[0.05, 0.1, 0.2, 0.5, 0.9])

_CELL = ("d", "m", "seed")
_STORED = {
    "max_deviation": Variable(_CELL, "largest entry of |G − I|", "1", "Lemma 2"),
    "spectral_deviation": Variable(_CELL, "ε₁ = ‖G − I‖₂", "1", "Assumption 1"),
    "frobenius_deviation": Variable(_CELL, "‖G − I‖_F", "1", "proof of Lemma 3"),
    "lemma1_deviation": Variable(_CELL, "least δ at which Lemma 1's event holds", "1", "Lemma 1"),
    "trace": Variable(_CELL, "trace of J", "1", "Lemma 3, part 2"),
}


def _event(name: str, source: str, threshold: str, bound: str, bound_source: str) -> dict[str, Variable]:
    dims = ("d", "m", threshold)
    return frequency_variables(
        f"{name}_probability", f"share of seeds for which {source} holds", dims, source
    ) | {f"{name}_{bound}": Variable(dims, f"lower bound on the probability of {source}", "1", bound_source)}


def cost(grid: Grid, settings: Settings) -> Cost:
    """One pass up to the largest m, and an eigenvalue problem of size D for each."""
    d, widths = grid["d"][0], grid["m"]
    seconds, memory = gram_stream_cost(d, max((m for m in widths if m < math.inf), default=0))
    return Cost(seconds + len(widths) * gram_matrix_seconds(d), memory)


KIND = Kind(
    axes=(D, M, SEED),
    shared=("m",),
    scalars=tuple(_STORED),
    variables={
        **_STORED,
        "beta": Variable(_CELL, "β = 1 − Σμ̃ / tr J", "1", "Theorem 4; Lemma 3, part 3"),
        "seeds_used": Variable(("d", "m"), "number of seeds behind each probability", "1", "Lemmas 1 to 3"),
        **_event("lemma1", "Lemma 1", "delta", "bound", "Lemma 1, with the least C(d) and ξ(d)"),
        **_event("lemma2", "Lemma 2", "delta", "bound", "Lemma 2, with the least C̄(d)"),
        **_event("lemma3", "Lemma 3", "epsilon", "bound", "Lemma 3, with the least C̄(d)"),
        **_event("assumption1", "Assumption 1", "epsilon", "bound_sharp", "sharpens Lemma 3, part 1"),
    },
    cost=cost,
    thresholds=(DELTA, EPSILON),
    # G's products are float32, which another processor sums in another order.
    tolerances=dict.fromkeys(_STORED, (1e-4, 1e-8)) | {"trace": (1e-6, 0.0)},
)
