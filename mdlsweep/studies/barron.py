"""The axes, limits and confidence bounds that the studies of Barron's talk share. Planning imports this."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import BeforeValidator

from mdlsweep.errors import SweepError
from mdlsweep.models.relu import TARGETS
from mdlsweep.numerics.rates import CALL
from mdlsweep.studies.axes import Grid
from mdlsweep.studies.frequency import coverage, frequency_variables
from mdlsweep.sweep.config.axes import Axis, choice, real, whole
from mdlsweep.sweep.protocol import Cost, Recipe, Settings, Variable
from mdlsweep.theory import barron

if TYPE_CHECKING:
    from xarray import DataArray, Dataset

TAU = Axis("tau", real(1e-9, 1e9), "standard deviation of the prior on each weight", default=1)
TARGET = Axis("target", choice(*TARGETS), "true function", default="principal")

TestPoints = Annotated[int, BeforeValidator(whole(2, 10_000_000))]

PER_EXAMPLE = "nats per example"
CONFIDENCE = "talk, confidence"

#: The cost of cells at m = ∞, which are undefined.
UNDEFINED_COST = Cost(10 * CALL, 0)

#: Beyond this n·(τ/σ)², the rounding of XᵀX in float64 is no longer small beside the prior's precision.
CONDITION_LIMIT = 1e13


def settings_recipe(point: Mapping[str, Any], settings: Settings) -> Recipe:
    """The recipe of a kind all of whose settings affect every cell."""
    return Recipe(settings.model_dump(exclude={"plugins"}))


def check_condition(grid: Grid) -> None:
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
        found |= frequency_variables(name, f"share of seeds in which {event}", (*point, "delta"), CONFIDENCE)
    return found


def confidence(stored: "Dataset", penalty: Callable[["DataArray"], "DataArray"]) -> dict[str, "DataArray"]:
    """An estimate's two bounds at confidence 1 − δ, given its penalty at each δ, and their coverage.

    The observable one spends half of δ on the bound and half on the size of the noise.
    """
    s = stored
    bound = barron.confidence_bound(s.likelihood_ratio, penalty(s.delta), s.n, s.delta)
    ratio = barron.observable_ratio(s.rss, s.sigma, s.n, s.delta / 2)
    observable = barron.confidence_bound(ratio, penalty(s.delta / 2), s.n, s.delta / 2)
    return {
        "bound": bound,
        "bound_observable": observable,
        "seeds_used": s.loss.count("seed"),
        **coverage("coverage", s.loss, bound),
        **coverage("coverage_observable", s.loss, observable),
    }
