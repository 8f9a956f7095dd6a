"""What all figures share: their calling convention, colours, curves with uncertainty, and labels.

Labels are plain Unicode. Mathtext, minor ticks and automatic layout would each double the time of a figure.
"""

import functools
import inspect
import math
import textwrap
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from mdlsweep.analysis.cubes import as_dataset
from mdlsweep.analysis.exponent import Exponent
from mdlsweep.analysis.summary import summarise
from mdlsweep.report.slices import SYMBOLS, describe

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

#: Okabe and Ito's palette, which people of every kind of colour vision can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = ("o", "s", "^", "D", "v", "P", "X")
GREY = "#666666"
SIZE = (7.6, 4.2)  # inches

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


class Plot:
    """A figure: `plot(cube, ax=None, **selectors)` draws it and returns the Axes. See `figure`."""

    def __init__(self, draw: Callable[..., None], along: str | None) -> None:
        functools.update_wrapper(self, draw, assigned=("__module__", "__name__", "__doc__"))
        self.__signature__ = inspect.signature(self.__call__)
        self.draw, self.along, self.name = draw, along, draw.__name__
        self.caption = " ".join((draw.__doc__ or "").split())

    def __call__(
        self,
        cube: xr.Dataset | xr.DataTree,
        ax: "Axes | None" = None,
        *,
        bare: bool = False,
        **selectors: Any,
    ) -> "Axes":
        if ax is not None:
            self.draw(as_dataset(cube), ax, **selectors)
            if bare:
                _strip(ax)
            return ax
        from matplotlib import pyplot  # so that a notebook shows it; the report passes its own Axes

        ax = add_axes(sheet := pyplot.figure(figsize=SIZE))
        try:
            legend_beside(self(cube, ax, bare=bare, **selectors))
        except BaseException:
            pyplot.close(sheet)
            raise
        return ax


def _strip(ax: "Axes") -> None:
    """Remove the title, the slice, the legend and its slopes, which a paper gives in its own caption."""
    ax.set_title("", loc="left")
    for artist in ax.findobj(lambda artist: artist.get_gid() == "slice"):
        artist.remove()
    if legend := ax.get_legend():
        legend.remove()
    for line in ax.lines:
        line.set_label(str(line.get_label()).partition(": slope")[0])


def figure(along: str | None = None) -> Callable[[Callable[..., None]], Plot]:
    """Make a `Plot` of `draw(cube, ax, **selectors)`, whose name is the file's and docstring the caption.

    The report leaves it out if `draw` raises `NothingToShow`, or the axis `along` has a single value.
    """
    return lambda draw: Plot(draw, along)


def add_axes(sheet: "Figure") -> "Axes":
    """Axes with room for a title above and a legend beside them."""
    return sheet.add_axes((0.115, 0.125, 0.6, 0.725))


def legend_beside(ax: "Axes") -> None:
    if legend := ax.get_legend():
        legend.set_loc("upper left")
        legend.set_bbox_to_anchor((1.01, 1.02))


def plain(text: object, width: int = 200) -> str:
    """Text that Matplotlib shows as it is, in lines of at most `width` characters."""
    return "\n".join(textwrap.fill(line, width) for line in str(text).splitlines()).replace("$", r"\$")


def style(index: int) -> dict[str, Any]:
    """The colour and marker of a figure's `index`th series."""
    return {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)]}


def estimate(data: xr.DataArray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean and its 95% interval, over seeds or else a single seed's replicates. NaN if any is absent."""
    if "seed" not in data.dims:
        return data.values, np.full(data.shape, np.nan), np.full(data.shape, np.nan)
    if data.sizes["seed"] == 1 and "replicate" in data.dims:
        summary = summarise(data.squeeze("seed"), over="replicate")
    else:
        summary = summarise(data)
    mean, _, low, high, _ = summary.values
    return mean, low, high


def band(
    ax: "Axes",
    x: Any,
    middle: Any,
    low: Any = np.nan,
    high: Any = np.nan,
    label: str | None = None,
    **line: Any,
) -> None:
    """A line with its interval: bars at a few points, and a shaded band for many. Nothing if all is NaN."""
    x, middle, low, high = np.broadcast_arrays(x, middle, low, high)
    if not np.isfinite(middle).any():
        return
    if len(x) > 25:
        line["marker"] = ""
    if np.isfinite(middle).sum() == 1 and not line.get("marker"):
        line.update(marker="_", markersize=14)
    (drawn,) = ax.plot(x, middle, label=label, **{"markersize": 4, "linewidth": 1.4, **line})
    if len(x) > 25:
        ax.fill_between(x, low, high, color=drawn.get_color(), alpha=0.15, linewidth=0)
    elif np.isfinite(high).any():
        ax.vlines(x, low, high, color=drawn.get_color(), linewidth=1)


def curve(ax: "Axes", data: xr.DataArray, along: str, label: str | None, **line: Any) -> None:
    """The mean of `data` against the axis `along`, with its interval. `line` is passed to `Axes.plot`."""
    if along not in data.dims:
        raise ValueError(f"{data.name} has no axis {along}; broadcast it first")
    mean, low, high = estimate(data)
    some = data.notnull().transpose(along, ...).values.reshape(len(mean), -1).any(axis=1)
    if label and (some & np.isnan(mean)).any():
        label += "\n(not drawn where some seeds lack it)"
        if np.isnan(mean).all():
            ax.plot([], [], label=label, **line)
    band(ax, data[along], mean, low, high, label, **line)


def with_slope(label: str, exponent: Exponent | None) -> str:
    """A legend's entry, with the fitted exponent, its interval and its window."""
    return (
        label if exponent is None else f"{label}: slope {exponent}".replace(" (", "\n(").replace("; ", ";\n")
    )


def number(value: float, _position: Any = None, digits: int = 4) -> str:
    """A tick's label: 0.02, 300, 10⁴ or 2×10⁻⁵."""
    if value == 0 or 1e-3 <= abs(value) < 1e4 or (1e4 < abs(value) < 1e6 and digits > 4 and value % 1000):
        return f"{float(f'{value:.{digits}g}'):g}".replace("-", "−")
    mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
    factor = "" if float(mantissa) == 1 else f"{float(mantissa):g}×".replace("-", "−")
    return f"{factor}10{str(int(exponent)).translate(_SUPERSCRIPTS)}"


def _logarithmic(ax: "Axes", name: str) -> None:
    from matplotlib import ticker

    axis = getattr(ax, f"{name}axis")
    # The limits apply to every panel that shares the axis, so they must cover the data of all.
    sharing = [
        getattr(each, f"{name}axis") for each in getattr(ax, f"get_shared_{name}_axes")().get_siblings(ax)
    ]
    least, most = (
        min(each.get_minpos() for each in sharing),
        max(each.get_data_interval()[1] for each in sharing),
    )
    if not 0 < least <= most < math.inf:
        return
    ax.set(**{f"{name}scale": "log"})
    decades = math.log10(most / least)
    margin = 10 ** max(0.05 * decades, 0.15 - decades / 2)
    ax.set(**{f"{name}lim": (least / margin, most * margin)})
    if decades < 0.7:
        axis.set_major_locator(ticker.MaxNLocator(5, steps=[1, 2, 5, 10]))
    else:
        axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5) if decades < 2.2 else (1,), numticks=9))
    axis.set_minor_locator(ticker.NullLocator())
    axis.set_major_formatter(number)


def _tick_at(ax: "Axes", grid: np.ndarray) -> None:
    """Put the ticks at the grid's own values, if they fill a logarithmic axis and leave room for labels."""
    if ax.get_xscale() == "log" and grid.dtype.kind in "if" and grid.min() > 0:
        start, stop = np.log(ax.get_xlim())
        places = (np.log(grid) - start) / (stop - start)
        if len(grid) == 1 or (np.all(np.diff(places) > 0.1) and places[-1] > 0.6):
            ax.set_xticks(grid, [number(value, digits=6) for value in grid])


def finish(ax: "Axes", title: str, shown: xr.DataArray | xr.Dataset, x: str, y: str, log: str = "xy") -> None:
    """Add the question that the figure answers, the slice `shown`, the axes' labels and a legend.

    `log` names the logarithmic axes. `x` may be the name of an axis of `shown`, to use its long name.
    """
    for name in log:
        _logarithmic(ax, name)
    if x in shown.coords:
        _tick_at(ax, np.atleast_1d(shown[x].values))
        words = shown[x].attrs.get("long_name", x)
        x = words if x in words.split() else f"{words}, {SYMBOLS.get(x, x)}"
    subtitle = plain(describe(shown), 105)
    ax.set_title(plain(title), loc="left", fontsize=11, y=1, pad=11 + 10 * len(subtitle.splitlines()))
    ax.annotate(
        subtitle,
        (0, 1),
        (0, 6),
        "axes fraction",
        "offset points",
        size=8,
        color=GREY,
        va="bottom",
        gid="slice",
    )
    ax.set_xlabel(plain(x))
    ax.set_ylabel(plain(y))
    ax.spines[["top", "right"]].set_visible(False)
    ax.tick_params(labelsize=9)
    ax.grid(color="#e8e8e8", linewidth=0.6)
    ax.set_axisbelow(True)
    handles, labels = ax.get_legend_handles_labels()
    if handles:
        ax.legend(handles, [plain(label, 27) for label in labels], fontsize=8, frameon=False)
