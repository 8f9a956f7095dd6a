"""Drawing a study's figures to PNG and PDF files."""

import io
import json
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest.mock import patch

import matplotlib
import xarray as xr
from fontTools import subset
from matplotlib.figure import Figure

from mdlsweep.files import replacing
from mdlsweep.report.figures.drawing import SIZE, Plot, add_axes, legend_beside
from mdlsweep.report.slices import NothingToShow

DPI = 160
#: In the folder of figures: the files that the last report wrote, which alone the next may remove.
INDEX = ".written.json"


@dataclass(frozen=True)
class Picture:
    name: str
    title: str
    caption: str
    files: Mapping[str, bytes]  # by suffix


class _GlyphsOnly(subset.Options):
    """A PDF places its own glyphs, and subsetting a font's layout tables is slower than the figure."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.drop_tables += ["GDEF", "GPOS", "GSUB", "MATH"]


@contextmanager
def _house_style() -> Iterator[None]:
    """The same figures whatever the user's matplotlibrc, in TrueType: journals refuse Type 3 fonts."""
    with matplotlib.rc_context(), warnings.catch_warnings(), patch.object(subset, "Options", _GlyphsOnly):
        matplotlib.rcdefaults()
        matplotlib.rcParams["pdf.fonttype"] = 42
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a name in a script that the font lacks
        yield


def _render(sheet: Figure) -> dict[str, bytes]:
    png, pdf = io.BytesIO(), io.BytesIO()
    sheet.savefig(png, format="png", dpi=DPI, pil_kwargs={"compress_level": 3})
    sheet.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return {"png": png.getvalue(), "pdf": pdf.getvalue()}


def draw_all(cube: xr.Dataset, plots: Sequence[Plot]) -> list[Picture]:
    """Those of the figures that have something to show."""
    pictures = []
    for plot in plots:
        if plot.along and cube.sizes.get(plot.along, 0) < 2:
            continue
        with _house_style(), suppress(NothingToShow):
            sheet = Figure(SIZE)
            ax = plot(cube, add_axes(sheet))
            if ax.has_data():
                legend_beside(ax)
                pictures.append(Picture(plot.name, ax.get_title("left"), plot.caption, _render(sheet)))
    return pictures


def save_all(pictures: Mapping[str, Sequence[Picture]], folder: Path) -> None:
    """Write `<study>/<name>.png` and `.pdf`, and remove the figures of earlier reports that are now stale."""
    files = {
        f"{study}/{picture.name}.{suffix}": content
        for study, group in pictures.items()
        for picture in group
        for suffix, content in picture.files.items()
    }
    try:
        earlier = set(json.loads((folder / INDEX).read_text()))
    except (OSError, ValueError):
        earlier = set()
    for name in earlier - files.keys():
        if re.fullmatch(r"[\w-]+/\w+\.(png|pdf)", name):  # a folder from elsewhere may list any path
            (folder / name).unlink(missing_ok=True)
            with suppress(OSError):
                (folder / name).parent.rmdir()
    for name, content in {INDEX: json.dumps(list(files)).encode(), **files}.items():
        with replacing(folder / name) as aside:
            aside.write_bytes(content)
