"""What the specs of the studies of Barron's talk have in common."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from pydantic import BeforeValidator

from mdlsweep.errors import SweepError
from mdlsweep.models.relu import TARGETS
from mdlsweep.sweep.config.axes import Axis, choice, real, whole
from mdlsweep.sweep.protocol import Recipe, Settings, Variable

TAU = Axis("tau", real(1e-9, 1e9), "standard deviation of the prior on each weight", default=1)
TARGET = Axis("target", choice(*TARGETS), "true function", default="principal")

TestPoints = Annotated[int, BeforeValidator(whole(2, 10_000_000))]
Width = Annotated[int, BeforeValidator(whole(0))]

PER_EXAMPLE = "nats per example"
CONFIDENCE = "talk, confidence"

#: Beyond this n·(τ/σ)², the rounding of XᵀX in float64 is no longer small beside the prior's precision.
CONDITION_LIMIT = 1e13


def settings_recipe(point: Mapping[str, Any], settings: Settings) -> Recipe:
    """The recipe of a kind all of whose settings affect every cell."""
    return Recipe(settings.model_dump())


def check_condition(grid: Mapping[str, Sequence[Any]]) -> None:
    """Refuse a grid whose noise is too small for its values to be right."""
    n, sigma, tau = grid["n"][-1], grid["sigma"][0], grid["tau"][-1]
    if max(n, 1000) * (max(tau, 1) / sigma) ** 2 > 1.001 * CONDITION_LIMIT:
        raise SweepError(
            f"sigma = {sigma:g} is too small for float64 at n = {n:,} and tau = {tau:g}: "
            f"keep max(n, 1000)·(max(tau, 1)/sigma)² within {CONDITION_LIMIT:g}"
        )


def coverage_variables(cell: tuple[str, ...], events: Mapping[str, str]) -> dict[str, Variable]:
    """Each event's share of the seeds, with its interval, and the number of seeds that they count."""
    point = tuple(axis for axis in cell if axis != "seed")
    found = {"seeds_used": Variable(point, "number of seeds that coverages count", "1", CONFIDENCE)}
    for name, event in events.items():
        for suffix, text in {
            "": f"share of seeds in which {event}",
            "_low": f"lower 95% Clopper–Pearson limit of {name}",
            "_high": f"upper 95% Clopper–Pearson limit of {name}",
        }.items():
            found[name + suffix] = Variable((*point, "delta"), text, "1", CONFIDENCE)
    return found
