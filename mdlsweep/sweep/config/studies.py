"""A config, validated and resolved: each study with its own grid and settings."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any, TypeVar

import numpy as np
from pydantic import BeforeValidator, ValidationError

from mdlsweep.errors import SweepError
from mdlsweep.sweep.config import axes
from mdlsweep.sweep.config.grid import Grid
from mdlsweep.sweep.config.until import Until
from mdlsweep.sweep.protocol import Kind, Settings, StudySettings

STUDIES = "mdlsweep.studies"
#: The keys of a config. `read_config` adds one more, `config_file`.
KEYS = ("results", "grid", "studies", "run")
#: The package that makes a kind of each of a user's functions `study_<name>`.
FUNCTION = "function"
MAX_CELLS = 10_000_000
MAX_STUDIES = 100

Model = TypeVar("Model", bound=Settings)


class Run(Settings):
    """How a sweep runs. Nothing here changes a value."""

    shards: Annotated[int, BeforeValidator(axes.whole(1, 1000))] = 1
    scheduler: str | None = None
    cpus: Annotated[int, BeforeValidator(axes.whole(1, 4096))] | None = None
    memory_gb: Annotated[float, BeforeValidator(axes.real(0, 1e6))] | None = None
    minutes: Annotated[int, BeforeValidator(axes.whole(1, 10**6))] | None = None


@cache
def kind_names() -> list[str]:
    """The built-in kinds."""
    folder = Path(import_module(STUDIES).__path__[0])
    return sorted(
        path.name for path in folder.iterdir() if (path / "spec.py").is_file() and path.name != FUNCTION
    )


def find_kind(name: str) -> Kind:
    kind: Kind = import_module(f"{STUDIES}.{name}.spec").KIND
    return kind


@dataclass(frozen=True)
class StudyConfig(Grid):
    name: str
    kind_name: str
    kind: Kind = field(compare=False)
    thresholds: Mapping[str, Sequence[Any]]
    settings: StudySettings
    until: Until | None = None

    def index(self, coordinates: Mapping[str, Any]) -> list[int]:
        """Where a named cell is. A relative axis goes by either name; one of length 1 may be left out."""
        known = [*self.grid, *map(self.dim, self.ratios)]
        for name in coordinates.keys() - set(known):
            raise SweepError(f"{self.name} has no axis {name!r}; {axes.suggest(name, known)}")
        given = _plain(coordinates)
        index = dict.fromkeys(self.grid, 0)
        for axis in sorted(self.kind.axes, key=lambda axis: len(self.span([axis.name]))):
            name, dim, values = axis.name, self.dim(axis.name), self.grid[axis.name]
            if not given.keys() & {name, dim} and len(values) > 1:
                raise SweepError(f"give {dim}: {self.name} has {len(values):,} values of it")
            if name != dim and dim in given:
                with naming(dim):
                    index[name] = _place(axes.ratio(given[dim]), values)
            if name in given:
                if name != dim:
                    places = [index[name]] if dim in given else range(len(values))
                    values = [self.point([*(index | {name: i}).values()])[name] for i in places]
                with naming(name):
                    index[name] += _place(axis.read(given[name]), values)
        return list(index.values())

    def module(self, role: str) -> str:
        """The name of this kind's `spec`, `compute`, `assemble` or `replay` module."""
        return f"{STUDIES}.{self.kind_name if self.kind.variables else FUNCTION}.{role}"

    def resolved(self) -> dict[str, Any]:
        values = {**self.grid, **self.thresholds}
        spelt = {axis.key: axis.spell(values[axis.name]) for axis in self.kind.axes + self.kind.thresholds}
        spelt |= {"seeds": self.until.model_dump()} if self.until else {}
        return {"kind": self.kind_name, **spelt, **self.settings.model_dump(mode="json")}


@dataclass(frozen=True)
class Config:
    results: Path
    studies: tuple[StudyConfig, ...]
    run: Run
    file: Path | None = None

    def resolved(self) -> dict[str, Any]:
        """What is computed, with every default written out. It is a valid config itself."""
        return {"studies": {study.name: study.resolved() for study in self.studies}}


@contextmanager
def naming(where: str) -> Iterator[None]:
    """Say where in the config a problem lies."""
    try:
        yield
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join([where, *map(str, first["loc"])])
        message = "unknown key" if first["type"] == "extra_forbidden" else first["msg"]
        raise SweepError(f"{place}: {message.removeprefix('Value error, ')}") from None
    except (ValueError, SweepError) as error:
        raise SweepError(f"{where}: {error}") from None


def _place(value: Any, values: Sequence[Any]) -> int:
    if value not in values:
        raise ValueError(f"{value} is not on the grid, which goes from {values[0]} to {values[-1]}")
    return values.index(value)


def _plain(raw: Any) -> Any:
    """What a caller built from arrays, ranges and the like, as the lists and numbers that YAML gives."""
    if isinstance(raw, Mapping):
        return {_plain(key): _plain(value) for key, value in raw.items()}
    if isinstance(raw, np.generic):
        return float(str(raw)) if isinstance(raw, np.floating) else raw.item()  # float32's 0.1 is 0.1
    if hasattr(raw, "__array__"):
        array = np.asarray(raw)
        return _plain(list(array) if array.ndim else array[()])
    if isinstance(raw, range) and raw[MAX_CELLS:]:
        raise SweepError(f"{raw} has more than {MAX_CELLS:,} values")
    return list(map(_plain, raw)) if isinstance(raw, list | tuple | range | set | frozenset) else raw


def _mapping(raw: Any, where: str, known: Sequence[str] | None = None) -> Mapping[Any, Any]:
    if raw is None:
        return {}
    if not isinstance(raw, Mapping):
        raise SweepError(f"{where}: expected `key: value` pairs, not {type(raw).__name__}")
    for key in raw:
        if known is not None and key not in known:
            raise SweepError(f"{where}: unknown key {str(key)[:70]!r}; {axes.suggest(key, known)}")
    return raw


def _settings(model: type[Model], raw: Mapping[str, Any], where: str) -> Model:
    with naming(where):
        return model.model_validate({key: raw[key] for key in model.model_fields if key in raw})


def _check_relative(study: StudyConfig, axis: axes.Axis, ratios: axes.Ratios) -> None:
    key, base = f"per_{ratios.unit}", ratios.base
    if axis.count_key or axis.name not in study.grid or isinstance(axis.read, axes.real):
        raise ValueError(f"{key} is for sizes such as m and n, and {axis.key} is none")
    if base == axis.name:
        raise ValueError(f"{key} would make {base} relative to itself")
    if base not in study.grid or isinstance(study.grid[base][0], str):
        raise ValueError(f"{key} needs the axis {base}, of numbers, which {study.name} does not have")
    if axis.name in study.span([base]):
        raise ValueError(f"{axis.name} and {base} are each relative to the other")
    if study.dim(axis.name) in study.grid:
        raise ValueError(f"{key} would give a second axis {study.dim(axis.name)}")


def _check_multiples(study: StudyConfig, axis: axes.Axis) -> None:
    """The smallest and the largest value of a relative axis must be values of that axis."""
    numbers = study.numbers(axis.name)
    for at in (numbers.argmin(), numbers.argmax()):
        index = np.unravel_index(at, numbers.shape)
        point, ratios = study.point([int(i) for i in index]), study.ratios[axis.name]
        ratio = ratios[index[list(study.grid).index(axis.name)]]
        with naming(f"per_{ratios.unit}={ratio:g} at {ratios.base}={point[ratios.base]}"):
            axis.read(axes.whole(1, infinite=True)(point[axis.name]))


def _kind(name: str, own: Mapping[str, Any], grid: Mapping[str, Any], resolved: bool) -> tuple[str, Kind]:
    """A built-in kind, or one that a function in the study's `plugins` defines."""
    label, functions = own.get("kind", name), import_module(f"{STUDIES}.{FUNCTION}.spec")
    with naming(f"studies.{name}"):
        theirs = {} if resolved else functions.labels(own.get("plugins"))
        if label in kind_names():
            if label in theirs:
                raise ValueError(
                    f"{theirs[label].path} defines study_{label}, but {label!r} is built in; rename it"
                )
            return label, find_kind(label)
        if resolved:
            return axes.name(label), functions.resolved_kind(label, own)
        if not isinstance(label, str) or label not in theirs:
            hint = axes.suggest(label, [*kind_names(), *theirs])
            raise ValueError(f"unknown kind {str(label)[:70]!r} (set `kind`); {hint}")
        return axes.name(label), functions.kind_of(theirs[label], {**grid, **own})


def _study(name: str, raw: Any, grid: Mapping[str, Any], kind_name: str, kind: Kind) -> StudyConfig:
    where = f"studies.{name}"
    known = ["kind", *(axis.key for axis in kind.axes + kind.thresholds), *kind.settings.model_fields]
    own = _mapping(raw, where, known)
    given = {axis.key: grid[axis.key] for axis in kind.axes + kind.thresholds if axis.key in grid} | dict(own)

    def at(axis: axes.Axis) -> AbstractContextManager[None]:
        return naming(f"{where if axis.key in own else 'grid'}.{axis.key}")

    def values(axis: axes.Axis) -> Sequence[Any]:
        if axis.key not in given and axis.default is None:
            raise SweepError(f"{where}: {axis.key!r} is missing; give it here or under `grid`")
        with at(axis):
            return axis.values(given.get(axis.key, axis.default))

    until = None
    if Until.is_written(given.get("seeds")):
        with naming(f"{where}.seeds"):
            until = Until.model_validate(given["seeds"])
            until.check(kind)
        given["seeds"] = until.max
    study = StudyConfig(
        name,
        kind_name,
        kind,
        until=until,
        grid={axis.name: values(axis) for axis in kind.axes},
        thresholds={axis.name: values(axis) for axis in kind.thresholds},
        settings=_settings(kind.settings, given, where),
    )
    if study.cells > MAX_CELLS:
        sizes = " × ".join(f"{len(values):,} {axis}" for axis, values in study.grid.items())
        raise SweepError(f"{where}: {study.cells:,} cells ({sizes}) are over the limit of {MAX_CELLS:,}")
    for axis in kind.axes + kind.thresholds:
        if isinstance(ratios := {**study.grid, **study.thresholds}[axis.name], axes.Ratios):
            with at(axis):
                _check_relative(study, axis, ratios)
    for axis in (axis for axis in kind.axes if axis.name in study.ratios):
        with at(axis):
            _check_multiples(study, axis)
    return study


def _check_grid(grid: Mapping[str, Any], listed: Sequence[Kind]) -> None:
    """A key that no listed study has may be meant for a study that is commented out, or be a slip."""

    def keys_of(kinds: Iterable[Kind]) -> list[str]:
        return list({axis.key: None for kind in kinds for axis in kind.axes + kind.thresholds})

    if not grid.keys() <= set(keys_of(listed)):
        _mapping(grid, "grid", keys_of([*listed, *map(find_kind, kind_names())]))


def _check_path(path: str | os.PathLike[str]) -> None:
    with suppress(UnicodeError):
        if b"\0" not in os.fsencode(path):
            return
    raise ValueError(
        f"{str(path)!a} cannot be in a path here: it has a NUL, or a letter that the locale lacks"
    )


def results_folder(raw: Mapping[str, Any]) -> Path:
    results = raw.get("results", "results/sweep")
    if not isinstance(results, str | os.PathLike) or not str(results).strip():
        raise SweepError("results: expected the path of a folder, in quotes if it reads as a number")
    with naming("results"):
        _check_path(results)
    path = os.path.expanduser(results)  # noqa: PTH111 (Path's raises on ~typo)
    short, real = os.path.normpath(path), os.path.realpath(path)
    return Path(short if os.path.realpath(short) == real else real)  # `link/..` need not be `.`


def parse_config(raw: Mapping[str, Any], resolved: bool = False) -> Config:
    """`resolved` says that this is what `Config.resolved` gave, so that no plugin need be read."""
    raw = _mapping(_plain(raw), "config", [*KEYS, "config_file"])
    listed = raw.get("studies")
    if isinstance(listed, list) and all(isinstance(name, str) for name in listed):
        listed = dict.fromkeys(listed)
    listed = _mapping(listed, "studies")
    if not 0 < len(listed) <= MAX_STUDIES:
        raise SweepError(f"studies: list from 1 to {MAX_STUDIES} of them, such as `gram: {{}}`")
    with naming("studies"):
        if len({axes.name(name).casefold() for name in listed}) < len(listed):
            raise ValueError("two names differ only in letter case, and would be one file on some disks")
        for name in listed:
            _check_path(name)
    grid = _mapping(raw.get("grid"), "grid")
    kinds = {
        name: _kind(name, _mapping(own, f"studies.{name}"), grid, resolved) for name, own in listed.items()
    }
    _check_grid(grid, [kind for _, kind in kinds.values()])
    studies = tuple(_study(name, own, grid, *kinds[name]) for name, own in listed.items())
    given = _mapping(raw.get("run"), "run", list(Run.model_fields))
    run = {k: v for k, v in given.items() if v not in (None, "null")}  # --config reads a nested null as text
    file = Path(str(raw["config_file"])) if "config_file" in raw else None
    return Config(results_folder(raw), studies, _settings(Run, run, "run"), file)
