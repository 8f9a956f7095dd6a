"""Figures as PNG and PDF files."""

import io
import json
import os
import re
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from mdlsweep.files import replacing
from mdlsweep.report.figures.drawing import add_axes, legend_below
from mdlsweep.report.slices import NothingToShow

if TYPE_CHECKING:
    from matplotlib.axes import Axes

DPI = 150
#: In the folder of figures: the files that the last report wrote, which alone the next may remove.
INDEX = ".written.json"
FONT = "mdlsweep Sans"
#: Latin, Greek, accents, punctuation, scripts, letter-like symbols, arrows and mathematics.
_CHARACTERS = (
    *range(0x100),
    *range(0x300, 0x310),
    *range(0x391, 0x3CA),
    *range(0x2000, 0x2095),
    0x2113,
    0x2192,
    *range(0x2212, 0x2266),
)


@dataclass(frozen=True)
class Picture:
    path: str  # under the folder of figures, without a suffix
    title: str
    caption: str
    files: Mapping[str, bytes]  # by suffix


def _small_font(folder: Path, whole: Path) -> Path:
    """DejaVu Sans with the usual characters alone. Each PDF cuts its font down, which takes longer than
    drawing the figure if it starts from the whole one."""
    from fontTools import subset, ttLib

    path = folder / f"{FONT} {len(_CHARACTERS)}.ttf"
    with suppress(OSError, ttLib.TTLibError), ttLib.TTFont(path):
        return path
    subsetter = subset.Subsetter(
        subset.Options(drop_tables=["FFTM", "GDEF", "GPOS", "GSUB", "MATH"], hinting=False)
    )
    subsetter.populate(unicodes=_CHARACTERS)
    with ttLib.TTFont(whole) as font, replacing(path) as aside:
        subsetter.subset(font)
        names = {1: FONT, 2: "Regular", 3: FONT, 4: FONT, 6: FONT.replace(" ", "")}  # by their TrueType IDs
        for record in font["name"].names:
            record.string = names.get(record.nameID, record.string)
        font.save(aside)
    return path


@cache
def _load_matplotlib() -> None:
    """Files need no backend, but Matplotlib refuses to load if the environment names one that it lacks."""
    backend = os.environ.pop("MPLBACKEND", None)
    import matplotlib
    from matplotlib import font_manager

    if backend:
        os.environ["MPLBACKEND"] = backend
        with suppress(ValueError):
            matplotlib.rcParams["backend"] = matplotlib.get_backend(auto_select=False) or backend
    whole = Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf")
    font_manager.fontManager.addfont(_small_font(Path(matplotlib.get_cachedir()), whole))


@contextmanager
def _house_style() -> Iterator[None]:
    """The same figures whatever the user's matplotlibrc, in TrueType: journals refuse Type 3 fonts."""
    _load_matplotlib()
    from matplotlib import style

    ours = {"pdf.fonttype": 42, "font.family": [FONT, "DejaVu Sans"], "text.hinting": "no_hinting"}
    with style.context(["default", ours]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a name in a script that the font lacks
        yield


def file_name(text: str) -> str:
    return re.sub(r"\W+", "_", text).strip("_")[:60]


def render(draw: Callable[["Axes"], None], path: str, caption: str) -> Picture | None:
    """The figure that `draw(ax)` makes, unless it has nothing to show."""
    with _house_style(), suppress(NothingToShow):
        from matplotlib.figure import Figure

        draw(ax := add_axes(sheet := Figure()))
        if ax.has_data():
            legend_below(ax)
            png, pdf = io.BytesIO(), io.BytesIO()
            sheet.savefig(png, format="png", dpi=DPI, pil_kwargs={"compress_level": 2})
            sheet.savefig(pdf, format="pdf", metadata={"CreationDate": None})
            title = ax.get_title("left").replace(r"\$", "$")
            return Picture(path, title, caption, {"png": png.getvalue(), "pdf": pdf.getvalue()})
    return None


def save_all(pictures: list[Picture], folder: Path) -> None:
    """Write the pictures' files, and remove those of earlier reports that are not among them."""
    files = {f"{each.path}.{suffix}": content for each in pictures for suffix, content in each.files.items()}
    try:
        earlier = set(map(str, json.loads((folder / INDEX).read_bytes())))
    except (OSError, ValueError, TypeError):
        earlier = set()
    for name in earlier - files.keys():
        # A folder from elsewhere may list any path.
        if re.fullmatch(r"[\w-]+/\w+\.(png|pdf)", name) and not (folder / name).parent.is_symlink():
            (folder / name).unlink(missing_ok=True)
            with suppress(OSError):
                (folder / name).parent.rmdir()
    if files or earlier:
        for name, content in {INDEX: json.dumps(list(files)).encode(), **files}.items():
            with replacing(folder / name) as aside:
                aside.write_bytes(content)
