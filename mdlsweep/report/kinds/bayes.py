"""The report on Bayes prediction: its resolvability bounds, and how it compares with MDL."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import xarray as xr

from mdlsweep.analysis.cubes import as_dataset
from mdlsweep.report.figures.drawing import curve, figure, finish, number, style
from mdlsweep.report.judging.verdicts import Claim, Judgement, always_at_most, mean_at_most
from mdlsweep.report.slices import NothingToShow, briefly, named, take

if TYPE_CHECKING:
    from matplotlib.axes import Axes

CONVEXITY = Claim("Time-averaged estimator", "averaged_kl ≤ time_average_kl, in every run")
GAUSSIAN = Claim("Bayes resolvability", "E time_average_risk ≤ bound_gaussian")
BOX = Claim("Bayes resolvability, by a box", "E time_average_risk ≤ bound_box")
ORDER = Claim("Order of the Bayes bounds", "bound_gaussian ≤ bound_box")


def claims(cube: xr.Dataset) -> list[Judgement]:
    """A bound is vacuous above the risk of the prior's own predictive, which has seen no data."""
    risk = cube.time_average_risk
    return [
        *always_at_most(CONVEXITY, cube.averaged_kl, cube.time_average_kl, tolerance=1e-14),
        *mean_at_most(GAUSSIAN, risk, cube.bound_gaussian, vacuous_above=cube.prior_kl),
        *mean_at_most(BOX, risk, cube.bound_box, vacuous_above=cube.prior_kl),
        *always_at_most(ORDER, cube.bound_gaussian, cube.bound_box),
    ]


def beside(cube: xr.Dataset, cubes: Iterable[xr.Dataset]) -> xr.Dataset:
    """`cube` with `mdl_kl`: the paper's estimator on the same data, at the α nearest 2.

    It comes from the `risk` cube that shares most cells with this one, if any does.
    """
    found = []
    for other in cubes:
        if other.attrs.get("kind") != "risk":
            continue
        kl = other.kl.expand_dims([name for name in other.kl.coords if name not in other.kl.dims])
        kl = kl.isel(estimator=(kl.estimator == "mdl").values, replicate=(kl.replicate == 0).values)
        if kl.size:
            kl = kl.squeeze(["estimator", "replicate"], drop=True).sel(alpha=2, method="nearest")
            shared = {dim: cube[dim].values.reshape(-1) for dim in kl.dims}
            matched = kl.drop_vars("alpha").reindex(shared).sel({dim: cube[dim] for dim in kl.dims})
            found.append(matched.where(cube.kl.notnull()).assign_attrs(alpha=kl.alpha.item()).compute())
    best = max(found, key=lambda kl: int(kl.count()), default=None)
    return cube if best is None else cube.assign(mdl_kl=best)


def findings(cube: xr.Dataset) -> list[str]:
    try:
        mean = take(cube, "kl", [], {}).mean("seed")
    except NothingToShow:
        return []

    def value(name: str) -> str:
        return number(mean[name].item(), digits=2)

    found = [
        f"At {briefly(mean)}, the predictive's KL risk is {value('kl')}, "
        f"and its average over time {value('time_average_risk')}."
    ]
    detail = f"The time-averaged estimator's is {value('averaged_kl')}."
    if mean.bound_box.notnull():
        found[0] += f" The talk bounds that by {value('bound_box')}."
        detail += f" The bound by the best Gaussian is {value('bound_gaussian')}."
    found.append(detail)
    if "mdl_kl" in cube and cube.mdl_kl.count():
        pair = take(cube, "mdl_kl", [], {})
        ratio = pair.mdl_kl.mean() / pair.kl.where(pair.mdl_kl.notnull()).mean()
        found.append(
            f"On the same data, MDL with {named('alpha', cube.mdl_kl.alpha)} has {ratio.item():,.2f} times "
            f"the predictive's KL at {briefly(pair)}; over the grid it has the lower KL in "
            f"{int((cube.mdl_kl < cube.kl).sum()):,} of {int(cube.mdl_kl.count()):,} cells."
        )
    return found


@figure()
def bayes_chain(cube: xr.Dataset, ax: "Axes", **selectors: Any) -> None:
    """In expectation, the time-averaged estimator's risk ≤ the time-average risk ≤ both bounds. The last
    predictive is not covered by the theorem; the average pays for the early steps.
    """
    part = take(cube, "kl", ["n"], selectors)
    for name, label, index in [
        ("bound_box", "the talk's bound, by a box", 1),
        ("bound_gaussian", "bound by the best Gaussian", 4),
        ("time_average_risk", "time-average risk", 2),
        ("averaged_kl", "time-averaged estimator", 3),
        ("kl", "last predictive", 0),
    ]:
        curve(ax, part[name], "n", label, **style(index))
    finish(ax, "How close is Bayes to its resolvability bounds?", part.kl, "n", "KL risk (nats)")


@figure()
def bayes_beside_mdl(cube: xr.Dataset, ax: "Axes", risk: Any = None, **selectors: Any) -> None:
    """Bayes and the paper's MDL estimator on the same networks, targets and training data. MDL and the
    posterior mean each give one function; the predictive also widens its variance where it is unsure.
    """
    if risk is not None:
        cube = beside(cube, [as_dataset(risk)])
    if "mdl_kl" not in cube:
        raise NothingToShow("pass risk=, a `risk` cube with the estimator mdl and replicate 0")
    part = take(cube, "mdl_kl", ["n"], selectors)
    part = part.isel(seed=part.mdl_kl.notnull().any("n").values, n=part.mdl_kl.notnull().any("seed").values)
    curve(ax, part.mdl_kl, "n", f"MDL, {named('alpha', cube.mdl_kl.alpha)}", **style(1))
    curve(ax, part.kl, "n", "Bayes predictive", **style(0))
    curve(ax, part.kl_of_mean, "n", "posterior mean", linestyle=":", **style(5))
    curve(ax, part.averaged_kl, "n", "time-averaged estimator", **style(3))
    finish(ax, "Is MDL as accurate as Bayes?", part.kl, "n", "KL risk (nats)")


FIGURES = (bayes_chain, bayes_beside_mdl)
