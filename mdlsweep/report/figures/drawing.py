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

from mdlsweep.analysis.cubes import as_dataset, axis_of, labels_of
from mdlsweep.analysis.exponent import Exponent
from mdlsweep.analysis.summary import Estimate, estimate
from mdlsweep.report.wording import describe, number, symbol

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

#: Okabe and Ito's palette, then two of Tol's: people of every kind of colour vision can tell them apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#882255", "#999933")
MARKERS = ("o", "s", "^", "D", "v", "P", "X")
GREY = "#666666"
#: In inches: a sheet without its legend, and the Axes on it as left, bottom, width and height.
SHEET, PANEL = (5.6, 4.0), (0.88, 0.55, 4.52, 2.65)
MOST_MARKERS = 25
#: The legend explains these marks after its curves.
KEYS = DOUBTFUL, ASYMPTOTE = "interval not to be trusted", "a curve's value at m = ∞"


class Plot:
    """A figure: `plot(cube, ax=None, **selectors)` draws it and returns the Axes. See `figure`."""

    def __init__(self, draw: Callable[..., None], along: tuple[str, ...]) -> None:
        functools.update_wrapper(self, draw, assigned=("__module__", "__name__", "__doc__"))
        self.__signature__ = inspect.signature(self.__call__)
        self.draw, self.along, self.name = draw, along, draw.__name__
        self.caption = " ".join((draw.__doc__ or "").split())

    def __reduce__(self) -> str:
        return self.name  # another process finds it in its module, as it does a function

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
            return _strip(ax) if bare else _legend(ax)
        from matplotlib import pyplot  # so that a notebook shows it; the report has sheets of its own

        ax = add_axes(sheet := pyplot.figure())
        try:
            self.draw(as_dataset(cube), ax, **selectors)
        except BaseException:
            pyplot.close(sheet)
            raise
        return _strip(ax) if bare else legend_below(ax)

    def draw_on(self, cube: xr.Dataset, ax: "Axes", **selectors: Any) -> None:
        """Draw without a legend. Unlike `draw`, this method can be sent to another process."""
        self.draw(cube, ax, **selectors)

    def has_a_curve(self, cube: xr.Dataset) -> bool:
        return not self.along or any(cube.sizes.get(axis_of(cube, name), 0) > 1 for name in self.along)


def _strip(ax: "Axes") -> "Axes":
    """Remove the title, the slice and the labels' slopes, which a paper gives in its own caption."""
    ax.set_title("", loc="left")
    for artist in ax.findobj(lambda artist: artist.get_gid() == "slice"):
        artist.remove()
    for line in ax.lines:
        line.set_label(str(line.get_label()).partition(": slope")[0])
    return ax


def figure(*along: str) -> Callable[[Callable[..., None]], Plot]:
    """Make a `Plot` of `draw(cube, ax, **selectors)`, whose name is the file's and docstring the caption.

    The report leaves it out if `draw` raises `NothingToShow`, or each axis of `along` has a single value.
    """
    return lambda draw: Plot(draw, along)


def _place(ax: "Axes", below: float) -> None:
    """Size the sheet, with `below` more inches under the Axes."""
    sheet: Any = ax.figure
    (left, bottom, wide, high), (width, height) = PANEL, (SHEET[0], SHEET[1] + below)
    sheet.set_size_inches(width, height)
    ax.set_position((left / width, (bottom + below) / height, wide / width, high / height))


def add_axes(sheet: "Figure") -> "Axes":
    _place(ax := sheet.add_axes((0, 0, 1, 1)), 0)
    return ax


def _legend(ax: "Axes", width: int = 30, **placement: Any) -> "Axes":
    entries = sorted(zip(*ax.get_legend_handles_labels(), strict=True), key=lambda entry: entry[1] in KEYS)
    if entries:
        handles, labels = zip(*entries, strict=True)
        ax.legend(
            handles, [plain(label, width) for label in labels], fontsize=8.5, frameon=False, **placement
        )
    return ax


def legend_below(ax: "Axes") -> "Axes":
    """Lengthen the sheet by a legend in two columns. So it hides no curve, and a phone shows it whole."""
    sheet: Any = ax.figure
    anchor = {"loc": "lower left", "bbox_to_anchor": (0.01, 0), "bbox_transform": sheet.transFigure}
    if legend := _legend(ax, 36, ncols=2, columnspacing=1, **anchor).get_legend():
        lines = [text.get_text().count("\n") + 1 for text in legend.get_texts()]
        _place(ax, 0.06 + max(0.15 * sum(part) + 0.045 * len(part) for part in np.array_split(lines, 2)))
    return ax


def plain(text: object, width: int = 200) -> str:
    """Text that Matplotlib shows as it is, in lines of at most `width` characters."""
    lines = (textwrap.fill(line.replace(" = ", "\0=\0"), width) for line in str(text).splitlines())
    return "\n".join(lines).replace("\0", " ").replace("$", r"\$")


def style(index: int) -> dict[str, Any]:
    """The colour and marker of a figure's `index`th series."""
    return {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)]}


def key(ax: "Axes", label: str) -> str:
    """A label for the legend, unless it is there already."""
    return "" if any(line.get_label() == label for line in ax.lines) else label


def band(
    ax: "Axes",
    x: Any,
    middle: Any,
    low: Any = np.nan,
    high: Any = np.nan,
    label: str | None = None,
    **line: Any,
) -> None:
    """A line with its interval: bars at a few points, and a shaded band for many. Nothing if all is NaN.

    The value at x = ∞ is drawn as an asymptote.
    """
    x, middle, low, high = np.broadcast_arrays(
        *(np.asarray(each, dtype=float) for each in (x, middle, low, high))
    )
    if not np.isfinite(middle).any():
        return
    finite = x < np.inf
    if len(x) > MOST_MARKERS:
        line["marker"] = ""
    if np.isfinite(middle[finite]).sum() == 1 and not line.get("marker"):
        line.update(marker="_", markersize=14)
    (drawn,) = ax.plot(x[finite], middle[finite], label=label, **{"markersize": 4, "linewidth": 1.4, **line})
    colour = drawn.get_color()
    if len(x) > MOST_MARKERS:
        ax.fill_between(x[finite], low[finite], high[finite], color=colour, alpha=0.15, linewidth=0)
    elif np.isfinite(high).any():
        ax.vlines(x[finite], low[finite], high[finite], color=colour, linewidth=1)
    for limit in np.flatnonzero(~finite & np.isfinite(middle)):
        ax.axhline(middle[limit], color=colour, linewidth=0.9, linestyle="-.", gid="asymptote")
        ax.plot([], [], color="black", linewidth=0.9, linestyle="-.", label=key(ax, ASYMPTOTE))
        if np.isfinite(high[limit]):
            across = ax.get_yaxis_transform()
            ax.fill_between(
                [0, 1], low[limit], high[limit], transform=across, color=colour, alpha=0.1, linewidth=0
            )


def estimate_band(ax: "Axes", x: Any, found: Estimate, label: str | None, **line: Any) -> None:
    """`band` of an estimate, which says where it is withheld or doubtful."""
    x, mean, low, high, count, doubtful = np.broadcast_arrays(np.asarray(x), *(each.values for each in found))
    if label and ((count > 0) & np.isnan(mean)).any():
        label += " (not drawn where some seeds lack it)"
        if np.isnan(mean).all():
            ax.plot([], [], label=label, **line)
    band(ax, x, mean, low, high, label, **line)
    if (doubtful := doubtful & (x < np.inf)).any():
        look: dict[str, Any] = {"linestyle": "", "marker": "o", "markersize": 5, "markerfacecolor": "white"}
        ax.plot(x[doubtful], mean[doubtful], color=line.get("color"), **look)
        ax.plot([], [], color="black", label=key(ax, DOUBTFUL), **look)


def curve(ax: "Axes", data: xr.DataArray, along: str, label: str | None, **line: Any) -> None:
    """The mean of `data` against the axis `along`, with its interval. `line` is passed to `Axes.plot`."""
    estimate_band(ax, labels_of(data, along).values, estimate(data), label, **line)


def with_slope(label: str, exponent: Exponent | None) -> str:
    """A legend's entry, with the fitted exponent, its interval and its window."""
    return label if exponent is None else f"{label}: slope {exponent}"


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
        axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5) if decades < 2.2 else (1,), numticks=7))
    axis.set_minor_locator(ticker.NullLocator())
    axis.set_major_formatter(lambda value, _: number(value, 4))


def tick_at(ax: "Axes", grid: np.ndarray) -> None:
    """Put the ticks at the grid's own values, if they fill the axis and leave room for labels."""
    grid = np.unique(grid[grid < np.inf])
    start, stop, *ticks = ax.xaxis.get_transform().transform(np.append(ax.get_xlim(), grid))
    places = (np.array(ticks) - start) / (stop - start)
    if (
        grid.size
        and places[0] >= 0
        and (grid.size == 1 or (np.all(np.diff(places) > 0.12) and places[-1] > 0.6))
    ):
        ax.set_xticks(grid, [number(value, 6) for value in grid])


def axis_label(axis: xr.DataArray) -> str:
    name = str(axis.name)
    words = axis.attrs.get("long_name", name)
    return (
        words if {name, symbol(name)} & {*words.replace(" / ", "/").split()} else f"{words}, {symbol(name)}"
    )


def finish(ax: "Axes", title: str, shown: xr.DataArray | str, x: str, y: str, log: str = "xy") -> None:
    """Add the question that the figure answers, the slice `shown` and the axes' labels.

    `log` names the logarithmic axes. `x` may be the name of an axis of `shown`, to use its long name.
    """
    for name in log:
        _logarithmic(ax, name)
    if isinstance(shown, xr.DataArray):
        if x in shown.coords:
            if shown[x].dtype.kind in "if":
                tick_at(ax, np.ravel(shown[x].values))
            x = axis_label(shown[x])
        shown = describe(shown)
    subtitle, left = plain(textwrap.shorten(shown, 200, placeholder=" …"), 84), -0.16
    pad = 10 + 10 * len(subtitle.splitlines())
    title = plain(title if len(title) < 64 else title[:62] + "…")
    ax.set_title(title, loc="left", fontsize=10.5, x=left, y=1, pad=pad)
    ax.annotate(
        subtitle,
        (left, 1),
        (0, 6),
        "axes fraction",
        "offset points",
        size=8,
        color=GREY,
        va="bottom",
        gid="slice",
    )
    ax.set_xlabel(plain(x))
    ax.set_ylabel(plain(y, 40))
    ax.spines[["top", "right"]].set_visible(False)
    ax.tick_params(labelsize=9)
    ax.grid(color="#e8e8e8", linewidth=0.6)
    ax.set_axisbelow(True)
