"""The axes, settings, variables and cost of `penalty`."""

import math
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from pydantic import BeforeValidator

from mdlsweep.numerics.rates import CALL, ELEMENT, FACTORISATION, FUNCTION, PRODUCT
from mdlsweep.studies.axes import DELTA, SEED, SIGMA, D, Grid, M, N, Whole
from mdlsweep.studies.barron import (
    CONFIDENCE,
    PER_EXAMPLE,
    TARGET,
    TAU,
    UNDEFINED_COST,
    check_condition,
    coverage_variables,
)
from mdlsweep.studies.penalty import NESTED, WITHOUT_TAU
from mdlsweep.sweep.config.axes import Axis, choice, real
from mdlsweep.sweep.protocol import Cost, Kind, Recipe, StudySettings, Variable
from mdlsweep.theory.spectrum import directions

PENALTY = Axis(
    "penalty", choice("l1", "ridge", "ridge_code", "bic", "fisher"), "penalty", default=["l1", "ridge"]
)


class PenaltySettings(StudySettings):
    #: The widest network whose `kl` is exact. That takes a pass over J for each cell.
    exact_width: Whole = 4096
    #: The half-width of the box within which `bic` looks.
    radius: Annotated[float, BeforeValidator(real(1e-9, 1e9))] = 10.0


def recipe(point: Mapping[str, Any], settings: PenaltySettings) -> Recipe:
    box = {"radius": settings.radius} if point["penalty"] == "bic" else {}
    m, D = point["m"], directions(point["d"])
    no_target = m < D + (point["target"] == "tail") and point["target"] != "sphere"
    no_penalty = (m < D and point["penalty"] in NESTED) or (point["n"] < D and point["penalty"] == "fisher")
    # A cell that lacks just one of the two still has the values of the other.
    partial = (
        {"half-defined penalty": ("mdlsweep.studies.penalty.compute",)} if no_target != no_penalty else {}
    )
    return Recipe({"exact": m <= settings.exact_width, **box}, partial)


def _sample_seconds(sizes: Sequence[int], p: int, per_row: float) -> float:
    """Making the sample of each size: its rows, or else their Gram matrix and its factor."""
    seconds = 60 * CALL * len(sizes) + per_row * sum(n for n in sizes if n <= p)
    if tall := [n for n in sizes if n > p]:
        seconds += (tall[-1] + 512 * len(tall)) * (per_row + p * p * PRODUCT)
        seconds += len(tall) * p * p * (12 * ELEMENT + p / 3 * FACTORISATION)
    return seconds


def _lasso_seconds(d: int, m: int, n: int, sigma: float) -> float:
    """A cell's three lassos. LARS takes a step for each weight that enters or leaves."""
    rows = min(n, m)
    steps = min(2 * rows, m, math.sqrt(d) * (n / sigma**2) ** 0.2)
    return 3 * (300 * CALL + 10 * rows * m * ELEMENT + steps * (40 * CALL + rows * m * ELEMENT / 2))


def cost(grid: Grid, settings: PenaltySettings) -> Cost:
    check_condition(grid)
    (d,), (m,), sizes, names = grid["d"], grid["m"], grid["n"], grid["penalty"]
    if m == math.inf:
        return UNDEFINED_COST
    D, targets, taus = directions(d), len(grid["target"]), len(grid["tau"])
    fits = {name: len(grid["sigma"]) * targets * (1 if name in WITHOUT_TAU else taus) for name in names}
    nested = sum(fits.get(name, 0) for name in NESTED)
    whole = sum(fits.values()) - nested
    # The features of some 4,000 test points, and then either a pass over J or as many again.
    integral = 400 * CALL + m * (4096 + 20 * D + (m if m <= settings.exact_width else 2048)) * ELEMENT
    per_row = d * FUNCTION + m * (ELEMENT + 2 * (d + 4) * PRODUCT)
    seconds = 10 * m * D * ELEMENT + sizes[-1] * per_row + len(sizes) * (whole + nested) * integral
    floats = 12.0 * m * D
    if nested:
        seconds += _sample_seconds(sizes, D, 2 * per_row + 2 * m * D * PRODUCT)
        seconds += len(sizes) * nested * (120 * CALL + 8 * D**3 * FACTORISATION)
        floats += 4096 * D + 16 * D * D
    if whole:
        seconds += _sample_seconds(sizes, m, 3 * per_row)
        for n in sizes:
            rows = min(n, m)
            seconds += rows * (m + rows) * (5 * rows * FACTORISATION + 100 * ELEMENT)  # the SVD
            seconds += whole * 4 * rows * m * ELEMENT
            if "l1" in fits:
                seconds += targets * sum(_lasso_seconds(d, m, n, sigma) for sigma in grid["sigma"])
        rows = min(sizes[-1], m)
        floats += 14 * rows * m + 8 * rows * rows + ((4096 * m + 3 * m * m) if sizes[-1] > m else 0)
    return Cost(seconds, 1.6e8 + 8 * floats)


CELL = ("d", "m", "n", "sigma", "tau", "target", "penalty", "seed")
BOUND, CODE = (*CELL, "delta"), tuple(axis for axis in CELL if axis != "target")
RISK, KRAFT = "talk, risk bounds", "talk, valid penalties"
ON_SAMPLE = {
    "loss": Variable(CELL, "Bhattacharyya loss on the training inputs", PER_EXAMPLE, RISK),
    "likelihood_ratio": Variable(CELL, "log of true over fitted density", "nats", RISK),
    "penalty_value": Variable(CELL, "penalty at the estimate", "nats", RISK),
    "rss": Variable(CELL, "residual sum of squares", "1", CONFIDENCE),
    "size": Variable(CELL, "number of weights or directions in use", "1", KRAFT),
    "null_loss": Variable(
        ("d", "m", "n", "sigma", "target", "seed"), "loss of predicting 0", PER_EXAMPLE, RISK
    ),
    "resolvability": Variable(CELL, "index of resolvability", PER_EXAMPLE, "talk, index of resolvability"),
    "least_discrepancy": Variable(CELL, "least penalised discrepancy of any estimate", "nats", RISK),
    "duality_gap": Variable(CELL, "largest duality gap of the cell's minimisations", "nats", RISK),
    "log_kraft": Variable(
        CODE, "log Kraft integral, of the largest model if there are several", "nats", KRAFT
    ),
    "log_kraft_bound": Variable(CODE, "upper bound on the log Kraft integral over all models", "nats", KRAFT),
}
OVERFIT = {
    f"{name}_overfit": Variable(CELL, f"{name} of least squares", ON_SAMPLE[name].units, CONFIDENCE)
    for name in ("loss", "likelihood_ratio", "penalty_value")
}
POPULATION = {
    "risk": Variable(CELL, "Bhattacharyya divergence on new inputs: Rényi risk at α = 2", PER_EXAMPLE, RISK),
    "risk_mc_error": Variable(CELL, "standard error of risk's integral over x", PER_EXAMPLE, RISK),
    "kl": Variable(CELL, "Kullback–Leibler loss on new inputs", PER_EXAMPLE, RISK),
    "kl_mc_error": Variable(CELL, "standard error of kl's integral over x", PER_EXAMPLE, RISK),
}
DERIVED = {
    "redundancy": Variable(CELL, "(likelihood_ratio + penalty_value)/n", PER_EXAMPLE, RISK),
    "discrepancy": Variable(CELL, "penalised discrepancy, n (redundancy − loss)", "nats", RISK),
    "bound": Variable(BOUND, "bound on loss at confidence 1 − δ", PER_EXAMPLE, CONFIDENCE),
    "bound_observable": Variable(BOUND, "bound on loss from the data alone", PER_EXAMPLE, CONFIDENCE),
    "bound_overfit": Variable(BOUND, "bound on loss_overfit", PER_EXAMPLE, CONFIDENCE),
}
EVENTS = {
    "coverage": "loss ≤ bound",
    "coverage_observable": "loss ≤ bound_observable",
    "coverage_overfit": "loss_overfit ≤ bound_overfit",
    "coverage_uniform": "the bound holds for every estimate at once",
    "coverage_printed": "it does so with the talk's log(1/δ) for 2 log(1/δ)",
}
STORED = ON_SAMPLE | OVERFIT | POPULATION

KIND = Kind(
    axes=(D, M, N, SIGMA, TAU, TARGET, PENALTY, SEED),
    shared=("n", "sigma", "tau", "target", "penalty"),
    scalars=tuple(STORED),
    variables=STORED | DERIVED | coverage_variables(CELL, EVENTS),
    cost=cost,
    settings=PenaltySettings,
    thresholds=(DELTA,),
    recipe=recipe,
    recipe_axes=("d", "m", "n", "target", "penalty"),
    # Least squares is ill-conditioned, and the integrals over x use features in float32.
    tolerances=dict.fromkeys(ON_SAMPLE, (1e-5, 1e-5))
    | dict.fromkeys(OVERFIT, (1e-2, 1e-5))
    | dict.fromkeys(POPULATION, (1e-3, 1e-9)),
)
