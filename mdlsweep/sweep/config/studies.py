"""A config, validated and resolved: each study with its own grid and settings."""

import math
import os
import pkgutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BeforeValidator, ValidationError

from mdlsweep.errors import SweepError
from mdlsweep.sweep.config import axes
from mdlsweep.sweep.config.yaml_file import read_yaml
from mdlsweep.sweep.protocol import Kind, Settings

STUDIES = "mdlsweep.studies"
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


def kind_names() -> list[str]:
    return [found.name for found in pkgutil.iter_modules(import_module(STUDIES).__path__) if found.ispkg]


def find_kind(name: str) -> Kind:
    kind: Kind = import_module(f"{STUDIES}.{name}.spec").KIND
    return kind


@dataclass(frozen=True)
class StudyConfig:
    name: str
    kind_name: str
    grid: Mapping[str, Sequence[Any]]
    thresholds: Mapping[str, Sequence[Any]]
    settings: Settings

    @property
    def kind(self) -> Kind:
        return find_kind(self.kind_name)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(values) for values in self.grid.values())

    @property
    def cells(self) -> int:
        return math.prod(self.shape)

    def module(self, role: str) -> str:
        """The name of this kind's `spec`, `compute`, `assemble` or `replay` module."""
        return f"{STUDIES}.{self.kind_name}.{role}"

    def resolved(self) -> dict[str, Any]:
        values = {**self.grid, **self.thresholds}
        spelt = {axis.key: axis.spell(values[axis.name]) for axis in self.kind.axes + self.kind.thresholds}
        return {"kind": self.kind_name, **spelt, **self.settings.model_dump(mode="json")}


@dataclass(frozen=True)
class Config:
    results: Path
    studies: tuple[StudyConfig, ...]
    run: Run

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


def _study(name: str, raw: Any, grid: Mapping[str, Any]) -> StudyConfig:
    where = f"studies.{name}"
    kind_name = _mapping(raw, where).get("kind", name)
    if kind_name not in kind_names():
        hint = axes.suggest(kind_name, kind_names())
        raise SweepError(f"{where}: unknown kind {str(kind_name)[:70]!r} (set `kind`); {hint}")
    kind = find_kind(kind_name)
    known = ["kind", *(axis.key for axis in kind.axes + kind.thresholds), *kind.settings.model_fields]
    own = _mapping(raw, where, known)
    given = {axis.key: grid[axis.key] for axis in kind.axes + kind.thresholds if axis.key in grid} | dict(own)

    def values(axis: axes.Axis) -> Sequence[Any]:
        if axis.key not in given and axis.default is None:
            raise SweepError(f"{where}: {axis.key!r} is missing; give it here or under `grid`")
        with naming(f"{where if axis.key in own else 'grid'}.{axis.key}"):
            return axis.values(given.get(axis.key, axis.default))

    study = StudyConfig(
        name,
        kind_name,
        grid={axis.name: values(axis) for axis in kind.axes},
        thresholds={axis.name: values(axis) for axis in kind.thresholds},
        settings=_settings(kind.settings, given, where),
    )
    if study.cells > MAX_CELLS:
        sizes = " × ".join(f"{len(values):,} {axis}" for axis, values in study.grid.items())
        raise SweepError(f"{where}: {study.cells:,} cells ({sizes}) are over the limit of {MAX_CELLS:,}")
    return study


def _check_grid(grid: Mapping[str, Any], listed: Sequence[str]) -> None:
    """A key that no listed study has may be meant for a study that is commented out, or be a slip."""

    def axes_of(kinds: Sequence[str]) -> dict[str, axes.Axis]:
        return {axis.key: axis for kind in map(find_kind, kinds) for axis in kind.axes + kind.thresholds}

    if not grid.keys() <= axes_of(listed).keys():
        _mapping(grid, "grid", list(axes_of(kind_names())))


def results_folder(raw: Mapping[str, Any]) -> Path:
    results = raw.get("results", "results/sweep")
    if not isinstance(results, str | os.PathLike) or not str(results).strip():
        raise SweepError("results: expected the path of a folder, in quotes if it reads as a number")
    if set(str(results)) & set("{}\n\0"):
        raise SweepError("results: Snakemake cannot take a path with braces or line breaks")
    return Path(os.path.normpath(os.path.expanduser(results)))  # noqa: PTH111 (Path's raises on ~typo)


def parse_config(raw: Mapping[str, Any]) -> Config:
    _mapping(raw, "config", ["results", "grid", "studies", "run"])
    listed = raw.get("studies")
    if isinstance(listed, list) and all(isinstance(name, str) for name in listed):
        listed = dict.fromkeys(listed)
    listed = _mapping(listed, "studies")
    if not 0 < len(listed) <= MAX_STUDIES:
        raise SweepError(f"studies: list from 1 to {MAX_STUDIES} of them, such as `gram: {{}}`")
    with naming("studies"):
        if len({axes.name(name).casefold() for name in listed}) < len(listed):
            raise ValueError("two names differ only in letter case, and would be one file on some disks")
    grid = _mapping(raw.get("grid"), "grid")
    kinds = [_mapping(study, f"studies.{name}").get("kind", name) for name, study in listed.items()]
    _check_grid(grid, [kind for kind in kinds if kind in kind_names()])
    studies = tuple(_study(name, study, grid) for name, study in listed.items())
    # --config reads a nested null as text.
    run = {k: v for k, v in _mapping(raw.get("run"), "run", list(Run.model_fields)).items() if v != "null"}
    return Config(results_folder(raw), studies, _settings(Run, run, "run"))


def with_results(raw: Mapping[str, Any], path: Path) -> dict[str, Any]:
    """A file's config, whose results go by default to a folder named after the file."""
    return {**raw, "results": raw.get("results") or f"results/{path.stem}"}


def read_config(path: str | os.PathLike[str]) -> dict[str, Any]:
    """A config file as a mapping, with `results` filled in."""
    return with_results(read_yaml(Path(path)), Path(path))
