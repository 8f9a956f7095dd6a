"""All that a sweep knows of a kind of study.

A kind is a package `mdlsweep.studies.<kind>` of these modules:

`spec`
    `KIND`, a `Kind`. It is imported while Snakemake parses, so it may not import SciPy, Numba, pandas,
    xarray, Zarr or distributed at module level. It is in no cell's key.
`compute`
    `prepare(cells: Sequence[Cell], inputs: Mapping[str, Any]) -> Evaluate`. The cells agree on every axis
    outside `Kind.shared`, and come sorted by `Kind.shared`. The returned function is called once for each, in
    that order, with BLAS on one thread. It raises `Undefined` for a cell that does not exist; any other
    exception fails that cell alone, so shared work is best done lazily. A value may not depend, even in
    its last bit, on which other cells are present. With its imports, this module is in every cell's key.
`assemble`
    `derive(stored: xr.Dataset, settings: Settings) -> xr.Dataset`. `stored` has each stored value and
    `status` on all the cell axes (NaN where the cell has none), and the thresholds as coordinates. The
    result holds each of `Kind.variables`, and may hold more, which is dropped. An edit rebuilds cubes only.
    It must broadcast over dimensions that it does not know.
`replay`
    `replay(cell: Cell, inputs: Mapping[str, Any]) -> xr.Dataset`: what the cell was computed from.
"""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, BeforeValidator, ConfigDict

from mdlsweep.plugins import Function
from mdlsweep.sweep.config.axes import Axis

TOLERANCE = 1e-8, 1e-12


class Settings(BaseModel):
    """A study's keys other than its axes. A validator reports bad input by raising `ValueError`.

    A field named like an axis receives that key too: `design: {a: ..., b: ...}` gives the labels to the
    axis and the definitions to the settings. `model_dump(mode="json")` must validate to equal settings.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, validate_default=True)


def _paths(raw: Any) -> tuple[str, ...]:
    paths = raw if isinstance(raw, list | tuple) else [] if raw is None else [raw]
    if not all(isinstance(path, str) or hasattr(path, "__fspath__") for path in paths):
        raise ValueError("must be the path of a Python file, or a list of paths")
    return tuple(dict.fromkeys(map(str, paths)))


class StudySettings(Settings):
    """What a study of any kind may set. A plugin can hold claims, so no kind is without them."""

    #: Python files with functions of the user's own.
    plugins: Annotated[tuple[str, ...], BeforeValidator(_paths)] = ()


class Variable(NamedTuple):
    """A cube's variable. Along a cell axis that `dims` leaves out, the values that exist must be equal."""

    dims: tuple[str, ...]
    long_name: str
    units: str
    source: str  # its place in the paper or the talk
    #: A stored name, and the dimensions that replace `dims` in a cube where any cell has such a value.
    wider: tuple[str, tuple[str, ...]] | None = None


class Cost(NamedTuple):
    """CPU time on one core, and peak memory beyond that of an idle worker."""

    seconds: float
    bytes: float
    #: Parts of `seconds`, by name, that a batch of the same seed which follows need not spend again.
    reusable: Mapping[Hashable, float] = {}


@dataclass(frozen=True)
class Recipe:
    """What a cell's value depends on, besides its coordinates and the kind's compute module."""

    #: JSON values, merged into the cell. Nothing else of a study's settings reaches `compute`.
    settings: Mapping[str, Any] = field(default_factory=dict)
    #: The methods that this cell uses besides its kind's, such as its estimator, by name. Each lists the
    #: modules that hold its code. A method has a version of its own, so a change recomputes only its cells.
    methods: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    #: The users' own functions that this cell runs.
    functions: tuple[Function, ...] = ()


@dataclass(frozen=True)
class Kind:
    """A kind of study. Each callable takes the study's settings last, and may raise `SweepError`."""

    #: The axes of a cell, in the cube's order. `seed` and `replicate` repeat an experiment.
    axes: tuple[Axis, ...]
    #: The axes along which cells share work, the slowest to vary first. Never `seed`.
    shared: tuple[str, ...]
    #: The names of a cell's stored floats.
    scalars: tuple[str, ...]
    #: A kind with none, and no `scalars`, stores whatever its cells return, and its cube has all of that.
    variables: Mapping[str, Variable]
    #: The cost of one `prepare` and all its cells, given the values that they have on each axis but `seed`
    #: (sorted; one value for an axis that is not shared). Called only for cells that are still to do.
    cost: Callable[[Mapping[str, Sequence[Any]], Any], Cost]

    #: For such a kind, the names that its cells will return, if that is known beforehand.
    returns: Collection[str] | None = None
    #: The axis along which a batch extends the `reusable` work of a smaller one, through `mdlsweep.memo`.
    #: Such batches run in a row, the smallest first, with those of other kinds that have the same axes
    #: outside `shared`.
    growing_axis: str = ""

    #: CPU seconds that each worker spends once on a study, such as in decomposing a table.
    setup_seconds: Callable[[Any], float] = lambda settings: 0

    settings: type[StudySettings] = StudySettings
    #: Axes that are applied at assembly, so that changing them computes nothing.
    thresholds: tuple[Axis, ...] = ()

    #: The names of a cell's stored vectors, which are of one length and lie along `vector_axis`, from 1.
    vectors: tuple[str, ...] = ()
    vector_axis: Axis | None = None
    #: The length of `vector_axis` in the cube, given the grid. Shorter vectors are padded with NaN.
    vector_length: Callable[[Mapping[str, Sequence[Any]], Any], int] = lambda grid, settings: 0

    #: A cell's recipe, given its coordinates on `recipe_axes`. It refuses labels that it does not know.
    recipe: Callable[[Mapping[str, Any], Any], Recipe] = lambda point, settings: Recipe()
    recipe_axes: tuple[str, ...] = ()
    #: What a label of an axis stands for in a cell's key, as JSON: a design's definition, not its name.
    identity: Callable[[str, str, Any], Any] = lambda axis, label, settings: label
    #: Data that the driver reads once and sends to workers, which have no shared disk. Whatever is in it
    #: must be covered by a recipe or an identity.
    inputs: Callable[[Any], Mapping[str, Any]] = lambda settings: {}

    #: Relative and absolute tolerance of stored values between machines, by name; else `TOLERANCE`.
    tolerances: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    #: Tolerances that replace those in the cells of a method, by its name.
    method_tolerances: Mapping[str, Mapping[str, tuple[float, float]]] = field(default_factory=dict)
    #: The stored values that magnify rounding without limit, so that only their own machine can check them.
    chaotic: tuple[str, ...] = ()
