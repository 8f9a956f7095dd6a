"""The axes, settings, variables and cost of `greedy`."""

from typing import Annotated

from pydantic import BeforeValidator

from mdlsweep.numerics.rates import CALL, ELEMENT, FUNCTION, PRODUCT
from mdlsweep.studies.axes import SEED, D, Grid, N
from mdlsweep.studies.barron import TestPoints, settings_recipe
from mdlsweep.sweep.config.axes import Axis, choice, real, whole
from mdlsweep.sweep.protocol import Cost, Kind, StudySettings, Variable

TARGET = Axis("target", choice("sparse", "dense", "outside"), "function to fit", default="sparse")
METHOD = Axis("method", choice("relaxed", "stepwise", "omp"), "greedy algorithm", default="omp")
TERMS = Axis("terms", whole(1, 100_000), "number of greedy steps", default={"from": 1, "to": 64, "factor": 2})


class GreedySettings(StudySettings):
    #: The dictionary must hold the 256 atoms of the target `dense`.
    atoms: Annotated[int, BeforeValidator(whole(256))] = 1024
    noise: Annotated[float, BeforeValidator(real(1e-9, 1e9))] = 0.05
    test_points: TestPoints = 4096


def cost(grid: Grid, settings: GreedySettings) -> Cost:
    (d,), (n,), terms = grid["d"], grid["n"], grid["terms"][-1]
    p, points, entries = settings.atoms, settings.test_points, settings.atoms * n
    # A step reads the dictionary once, and puts its atom on the test points.
    step = 30 * CALL + (entries / 2 + 10 * (p + n + points)) * ELEMENT + 2 * d * points * PRODUCT
    seconds = 1000 * CALL + 5 * entries * ELEMENT + 4 * (p + n + points) * d * FUNCTION
    for target in grid["target"]:
        seconds += 5 * (n + 2 * points) * (256 if target == "dense" else 8) * ELEMENT
        for method in grid["method"]:
            noisy = terms if method == "relaxed" else min(terms, n, p)
            # Forward stepwise stops soon after it has found the few atoms of `sparse`.
            exact = min(noisy, 40) if (target, method) == ("sparse", "stepwise") else noisy
            for k in (exact, noisy):
                seconds += k * step + 2 * k * k * points * PRODUCT
                if method != "relaxed":
                    seconds += k * (25 * CALL + k * (n + k) * ELEMENT)
            seconds += len(grid["terms"]) * (10 * CALL + 5 * terms * ELEMENT)
    rank = min(terms, n, p)
    floats = entries + (terms + 350) * points + (2 * rank + 300) * n + 3 * rank**2 + 100 * terms
    return Cost(seconds, 4e6 + 8.0 * (floats + (p + n + points) * (4 * d + 20)))


CELL = ("d", "n", "target", "method", "terms", "seed")
SAMPLE = ("d", "n", "target", "seed")
APPROXIMATION, ORACLE = "talk, approximation bounds", "talk, oracle inequalities"
MEASURED = {
    "error": Variable(CELL, "mean squared error on the inputs, without noise", "1", APPROXIMATION),
    "test_error": Variable(CELL, "mean squared error on new inputs, without noise", "1", ORACLE),
    "target_square": Variable(SAMPLE, "mean square of the target on the inputs", "1", APPROXIMATION),
    "variation": Variable(SAMPLE, "variation of the comparison function, in unit atoms", "1", APPROXIMATION),
    "comparison_square": Variable(SAMPLE, "mean square of the comparison function", "1", APPROXIMATION),
    "comparison_product": Variable(SAMPLE, "mean of target times comparison function", "1", APPROXIMATION),
    "training_error": Variable(CELL, "mean squared residual of the fit to noisy data", "1", ORACLE),
    "test_risk": Variable(CELL, "mean squared error on new inputs of the fit to noisy data", "1", ORACLE),
    "test_risk_mc_error": Variable(CELL, "standard error of test_risk over the test points", "1", ORACLE),
    "null_risk": Variable(("d", "target", "seed"), "test_risk of predicting 0", "1", ORACLE),
    "selected_terms": Variable(CELL, "steps, up to terms, with the shortest two-stage code", "1", ORACLE),
    "selected_risk": Variable(CELL, "test_risk at selected_terms", "1", ORACLE),
    "binding_terms": Variable(CELL, "steps, up to terms, that decide constant_terms", "1", ORACLE),
    "binding_error": Variable(CELL, "test_error at binding_terms", "1", ORACLE),
}
DERIVED = {
    "bound_variation": Variable(CELL, "bound on error by the target's variation, V²/k", "1", APPROXIMATION),
    "bound_comparison": Variable(CELL, "bound on error by ‖f − g‖² + 4V²/(k + 3)", "1", APPROXIMATION),
    "constant_terms": Variable(CELL, "constant implied by the inequality in k(d + 1) log(n)/n", "1", ORACLE),
    "constant_variation": Variable(CELL, "constant implied by the inequality in √(log(d)/n)", "1", ORACLE),
}

KIND = Kind(
    axes=(D, N, TARGET, METHOD, TERMS, SEED),
    shared=("target", "method", "terms"),
    scalars=tuple(MEASURED),
    variables=MEASURED | DERIVED,
    cost=cost,
    settings=GreedySettings,
    recipe=settings_recipe,
    tolerances=dict.fromkeys(MEASURED, (1e-6, 1e-12)),
)
