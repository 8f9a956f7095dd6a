"""The figures that any kind of study has: its variables against an axis, and the evidence on a claim."""

import itertools
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from mdlsweep.analysis.cubes import DRAWS, axis_of, derived_coordinates, select, show, variable_of
from mdlsweep.analysis.summary import estimate_of
from mdlsweep.errors import SweepError
from mdlsweep.report.figures.drawing import COLOURS, GREY, band, estimate_band, figure, finish, style, tick_at
from mdlsweep.report.judging.claims import Result
from mdlsweep.report.judging.verdicts import Verdict
from mdlsweep.report.slices import NothingToShow, abscissas, default_point, spaced
from mdlsweep.report.wording import named, symbol

if TYPE_CHECKING:
    from matplotlib.axes import Axes

DASHES = ("-", "--", ":", "-.")
MOST_LINES = 12
_VERDICTS: dict[Verdict, dict[str, Any]] = {
    Verdict.VIOLATED: {"marker": "X", "markersize": 10, "color": "#B00020"},
    Verdict.HELD: {"marker": "o", "markersize": 6, "color": COLOURS[0]},
    Verdict.UNDECIDED: {"marker": "D", "markersize": 6, "color": COLOURS[4]},
    Verdict.VACUOUS: {"marker": "o", "markersize": 6, "color": GREY, "markerfacecolor": "white"},
}


def suits_logarithm(values: Any) -> bool:
    """Whether the finite values are positive numbers that span a factor of 5 or more."""
    values = np.asarray(values)
    finite = values[np.isfinite(values)] if values.dtype.kind in "iuf" else np.empty(0)
    return bool(finite.size and finite.min() > 0 and finite.max() >= 5 * finite.min())


def _positions(ax: "Axes", labels: np.ndarray) -> np.ndarray:
    """Numbers stand at their values, and other labels in a row."""
    if labels.dtype.kind in "iuf":
        return labels
    texts = [show(label).replace("$", r"\$") for label in labels.tolist()]
    ax.set_xticks(range(len(texts)), texts, rotation=12 * (sum(map(len, texts)) > 50))
    ax.set_xlim(-0.5, len(texts) - 0.5)
    return np.arange(len(texts))


@figure()
def curves(
    cube: xr.Dataset,
    ax: "Axes",
    variables: str | Sequence[str],
    x: str | None = None,
    lines: str | None = None,
    at: Mapping[str, Any] | None = None,
    log: str | None = None,
) -> None:
    """Means over seeds with their 95% intervals. The explorer shows other slices."""
    names = [variables] if isinstance(variables, str) else list(variables)
    cube = select(cube, at or {})
    arrays = [variable_of(cube, name) for name in names]
    x = x or next((dim for array in arrays for dim in abscissas(array)), None)
    if x is None:
        raise NothingToShow(f"{', '.join(names)} has no axis with several values")
    kept = [axis_of(cube, name) for name in (x, lines) if name]
    if len({*kept} & {*cube.dims} - {*DRAWS}) < len(kept):
        choices = ", ".join(str(dim) for dim in cube.dims if dim not in DRAWS)
        raise SweepError(f"x and lines must be different axes among {choices}")
    for name in sorted(names, key=lambda name: not cube[name].notnull().any()):
        if {*cube[name].dims} - {*kept, *DRAWS}:
            cube = select(cube, default_point(cube[name], kept))
    labels = spaced(cube[kept[1]], MOST_LINES) if lines else [None]
    for (row, name), (column, label) in itertools.product(enumerate(names), enumerate(labels)):
        part = select(cube, {kept[1]: label}) if lines else cube
        look = style(column) | {"linestyle": DASHES[row % len(DASHES)]} if lines else style(row)
        if part[x].dtype.kind not in "iuf":
            look["linestyle"] = ""
        words = [name] * (len(names) > 1 or not lines) + ([named(kept[1], label)] if lines else [])
        estimate_band(ax, _positions(ax, part[x].values), estimate_of(part, name), ", ".join(words), **look)
    if log is None:
        heights = np.concatenate([[], *(line.get_ydata() for line in ax.lines)])
        log = "x" * suits_logarithm(cube[x]) + "y" * suits_logarithm(heights)
    units = {array.attrs.get("units", "1") for array in arrays} - {"1", ""}
    y = ", ".join(names) + (f" ({units.pop()})" if len(units) == 1 else "")
    shown = max((cube[name] for name in names), key=lambda array: array.ndim)
    finish(
        ax,
        f"How {'does' if len(names) == 1 else 'do'} {' and '.join(names)} vary with {symbol(x)}?",
        shown,
        x,
        y,
        log,
    )


def general_figures(cube: xr.Dataset, variables: Sequence[str], each: bool) -> dict[str, dict[str, Any]]:
    """The arguments of `curves` by the figure's name: against each ratio, with a line for each d.

    With `each`, every variable has such figures of its own, and one against the fittest axis.
    """
    found: dict[str, dict[str, Any]] = {}
    ratios = [axis_of(cube, name) for name in derived_coordinates(cube)]
    for name in variables if each else variables[:1]:
        axes = abscissas(cube[name])
        for x in [dim for dim in axes if dim in ratios] or axes[:each]:
            others = sorted((dim for dim in axes if dim != x), key=lambda dim: (dim != "d", cube.sizes[dim]))
            lines = next((dim for dim in others if each or dim == "d"), None)
            found[f"{name}_against_{x}"] = {"variables": name, "x": x, "lines": lines}
    return found


def evidence(ax: "Axes", result: Result) -> None:
    """The very numbers that a verdict compares, with the verdict at each point."""
    assert result.evidence
    shown, sides = result.evidence, result.claim.sides
    verdicts, labels = np.array(shown.verdicts), np.array(shown.labels)
    values = {name: np.where(verdicts > 0, each, np.nan) for name, each in shown.compared.items()}
    x, probability = _positions(ax, labels), result.slack_is.startswith("frequency")
    joined: dict[str, Any] = {} if x is labels else {"linestyle": "", "marker": "_", "markersize": 18}
    if limit := bool(np.isinf(x).any()):  # each point has a verdict, so the limit takes a place of its own
        x = _positions(ax, labels.astype(object))

    def line(name: str, label: str | None, **look: Any) -> None:
        ends = [values.get(f"{name}_{end}", np.nan) for end in ("low", "high")]
        band(ax, x, values.get(name, np.nan), ends[0], ends[1], label, **(look | joined))

    # The verdicts sit on the side that is measured. That is the left, unless it is a constant.
    words = dict(zip(("left", "right", "trivial"), sides, strict=False))
    constant = np.ptp(values["left"][verdicts > 0]) == 0 < np.ptp(values["right"][verdicts > 0])
    measured, bound = ("right", "left") if constant and not probability else ("left", "right")
    line(bound, words[bound], color=COLOURS[1])
    line("floor", None, color=COLOURS[1])
    line("trivial", f"{words.get('trivial')}: a bound above it is vacuous", color=GREY, linestyle="--")
    line(measured, words[measured], color=COLOURS[0])
    for verdict, look in _VERDICTS.items():
        if (here := verdicts == verdict).any():
            ax.plot(x[here], values[measured][here], linestyle="", label=verdict.name.lower(), **look)
    heights = np.concatenate([values[name] for name in values if "_" not in name])
    log = "x" * (suits_logarithm(labels) and not limit) + "y" * (suits_logarithm(heights) and not probability)
    case = f"the {'worst' if result.violated else 'closest'} case, in study {result.study}"
    at = "; ".join(filter(None, [case, shown.at, result.basis]))
    finish(ax, result.claim.heading, at, symbol(shown.axis), words[measured], log)
    if x is labels:
        tick_at(ax, x)
