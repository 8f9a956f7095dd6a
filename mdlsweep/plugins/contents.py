"""A plugin's contents: its file, the user's own modules that it imports, and the data that it declares."""

# Names in the copy are text, and no string of a user may make pathlib raise.
# ruff: noqa: PTH111, PTH112, PTH113, PTH117, PTH118, PTH119, PTH120, PTH207

import glob
import hashlib
import os
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.machinery import EXTENSION_SUFFIXES, ModuleSpec, PathFinder
from importlib.util import find_spec
from itertools import islice
from pathlib import Path

from mdlsweep.errors import SweepError
from mdlsweep.files import until_changed
from mdlsweep.plugins.syntax import PACKAGE, declared, mentions

MAX_SOURCE_BYTES = 1_000_000
MAX_BYTES = 1_000_000_000
MAX_FILES = 10_000
#: How a plugin file's name ends in a copy. No import can reach such a name, so it hides no library.
COPIED = ".plugin.py"
#: Formats that compiled code opens, where Python does not see it.
OPAQUE = (".h5", ".hdf5", ".hdf", ".nc", ".parquet", ".feather", ".arrow", ".duckdb", ".safetensors")


@dataclass(frozen=True)
class Plugin:
    """All that a plugin file needs, with no reference to where it was. Paths start at the file's folder."""

    identity: str  # a hash of the names and bytes of all its files
    main: str = field(compare=False, repr=False)
    files: Mapping[str, bytes] = field(compare=False, repr=False)
    hashes: Mapping[str, str] = field(compare=False, repr=False)
    libraries: frozenset[str] = field(compare=False, repr=False)  # the top-level names that it imports
    uses: frozenset[str] = field(compare=False, repr=False)  # dotted names of mdlsweep
    #: Files that its code names without declaring them. Its copy has them empty and refuses to read them,
    #: so that code which first asks whether they exist does not silently go on without them.
    undeclared: frozenset[str] = field(compare=False, repr=False)


def how_to_declare(path: str) -> str:
    """The message for a file that a plugin uses without declaring it."""
    if not os.path.isabs(path):
        return (
            f"the plugin uses {path}, which it does not declare. Write FILES = [{path!r}] at the top level "
            "of its file, so that an edit recomputes its cells and workers get a copy"
        )
    name = os.path.basename(path)
    return (
        f"the plugin uses {path}, which is outside its copy on a worker. Put that, or a link to it, beside "
        f"the plugin, write FILES = [{name!r}] at the top level of its file, and use the path {name!r}"
    )


@cache
def _installed_in(folder: Path) -> bool:
    """Whether a folder holds the standard library, or packages that an installer put there."""
    named = folder.name in ("site-packages", "dist-packages") or folder == Path(os.__file__).resolve().parent
    return named or (str(folder) in sys.path and any(folder.glob("*.dist-info")))


def is_library(path: str | Path) -> bool:
    """Whether a file belongs to mdlsweep, to Python or to an installed package."""
    real = Path(path).resolve()
    if real.is_relative_to(Path(__file__).resolve().parents[1]):
        return True
    return any(map(_installed_in, [real, *real.parents, *Path(path).absolute().parents]))


@until_changed
def _read(path: str) -> tuple[bytes, str]:
    content = Path(path).read_bytes()
    return content, hashlib.sha256(content).hexdigest()


def _tree(path: Path) -> Iterator[Path]:
    """A file, or the files below a folder without hidden ones and bytecode."""
    if not path.is_dir():
        yield path
        return
    for child in sorted(path.iterdir()):
        if not child.name.startswith(".") and child.name != "__pycache__":
            yield from _tree(child)


def _spec(name: str, folders: list[str]) -> ModuleSpec | None:
    """A module in one of these folders, as they are now: Python's own finders remember listings."""
    spaces = []
    for base in (Path(folder, name) for folder in folders):
        modules = [(base.with_name(name + suffix), None) for suffix in (*EXTENSION_SUFFIXES, ".py")]
        for file, inside in (base / "__init__.py", [str(base)]), *modules:
            if file.is_file():
                spec = ModuleSpec(name, None, origin=str(file))
                spec.submodule_search_locations = inside
                return spec
        spaces += [str(base)] if base.is_dir() else []
    if not spaces:
        return None
    spec = ModuleSpec(name, None)
    spec.submodule_search_locations = spaces
    return spec


class _Gathering:
    def __init__(self, file: Path) -> None:
        self.file = file
        self.files: dict[str, bytes] = {}
        self.hashes: dict[str, str] = {}
        self.origins: dict[str, Path] = {}
        self.libraries: set[str] = set()
        self.uses: set[str] = set()
        self.strings: set[str] = set()
        self.start = file.parent if file.name.endswith(COPIED) else Path.cwd()  # a copy holds all it needs
        self.search = [str(self.start)]
        self.size = 0

    def add(self, name: str, path: Path, is_helper: bool = True) -> None:
        if name in self.origins:
            if not path.samefile(self.origins[name]):
                raise ValueError(f"it would hold both {self.origins[name]} and {path} as {name}; rename one")
            return
        if not path.is_file():
            raise ValueError(f"{path} is not a regular file")
        is_source, size = name.endswith(".py"), path.stat().st_size
        self.size += size
        if is_source and size > MAX_SOURCE_BYTES:
            raise ValueError(f"{path.name} is larger than {MAX_SOURCE_BYTES:,} bytes")
        if self.size > MAX_BYTES or len(self.files) >= MAX_FILES:
            raise ValueError(f"with {path} it passes the limit of {MAX_FILES:,} files or {MAX_BYTES:,} bytes")
        self.origins[name] = path
        self.files[name], self.hashes[name] = _read(str(path))
        if is_source:
            self._follow(name, path, is_helper)

    def _follow(self, name: str, path: Path, is_helper: bool) -> None:
        folder = os.path.dirname(name)
        try:
            found = mentions(self.files[name], folder.replace("/", "."), is_helper)
        except (SyntaxError, ValueError, RecursionError) as error:
            line = f", line {error.lineno}" if isinstance(error, SyntaxError) and error.lineno else ""
            shown = os.path.relpath(path)
            raise SweepError(f"plugins: {shown}{line} is not valid Python: {error.args[0]}") from None
        self.uses |= found.uses
        self.strings |= found.strings
        try:
            entries = declared(self.files[name])
        except ValueError as error:
            raise ValueError(f'write FILES in {path.name} out, as in ["prior.npy"]: {error}') from None
        for entry in entries:
            self._declare(entry, folder, path.parent)
        # Such as a folder that it puts on sys.path.
        self.search += sorted(text for text in found.strings if os.path.isabs(text) and os.path.isdir(text))
        for dotted in sorted(found.imports):
            self._import(dotted.split("."))

    def _declare(self, entry: str, folder: str, beside: Path) -> None:
        if os.path.isabs(os.path.expanduser(entry)):
            raise ValueError(how_to_declare(os.path.expanduser(entry)))
        if os.path.basename(os.path.normpath(entry)) in (".", ".."):
            raise ValueError(f"FILES holds {entry!r}; name the files or folders in it that the plugin reads")
        places = [(to, start / entry) for to, start in ((folder, beside), ("", self.start))]
        if not (present := [(to, path) for to, path in places if path.exists()]):
            raise ValueError(f"FILES holds {entry!r}, which is neither in {beside} nor in {self.start}")
        for to, path in present:
            for file in _tree(path):
                self.add(os.path.normpath(os.path.join(to, entry, file.relative_to(path))), file)

    def _own(self, name: str) -> ModuleSpec | None:
        """A top-level module of the user's: beside the plugin, or else wherever Python finds no library."""
        beside = _spec(name, [str(self.file.parent)])
        shadows = beside is not None and beside.origin not in (None, str(self.file))
        if name in sys.stdlib_module_names or name in (PACKAGE, "__main__"):
            if shadows and name in sys.stdlib_module_names:
                raise ValueError(f"it imports {name}, which is both Python's and beside it; rename yours")
            return None
        if shadows:
            return beside
        # A module that is already imported may have come from a folder that is no longer searched.
        spec = PathFinder.find_spec(name) or (None if name in sys.modules else find_spec(name))
        spec = spec or getattr(sys.modules.get(name), "__spec__", None)
        places = [spec.origin] if spec and spec.origin else spec and spec.submodule_search_locations
        if places and any(map(is_library, places)):
            return None
        return spec if spec and spec.origin else _spec(name, [str(self.file.parent), *self.search, *sys.path])

    def _import(self, parts: list[str]) -> None:
        spec = self._own(parts[0]) if parts[0].isidentifier() else None
        if spec is None:
            self.libraries.add(parts[0])
        for depth in range(1, len(parts) + 1):
            if spec is None:
                return
            inside = list(spec.submodule_search_locations or ())
            if spec.origin:
                file = Path(spec.origin)
                self.add("/".join([*parts[: depth if inside else depth - 1], file.name]), file)
            spec = _spec(parts[depth], inside) if depth < len(parts) else None

    def undeclared(self) -> Iterator[str]:
        for text in self.strings:
            if not text.strip(". /") or len(text) > 255 or not text.isprintable():
                continue
            if os.path.isabs(path := os.path.expanduser(text)):
                if path.endswith(OPAQUE) and os.path.isfile(path) and not is_library(path):
                    raise ValueError(how_to_declare(path))
                continue
            for start in {self.file.parent, self.start}:
                for pattern in glob.escape(text), text, f"{glob.escape(text)}/*":
                    for name in map(os.path.normpath, islice(glob.iglob(pattern, root_dir=start), 100)):
                        if name not in self.files and not name.endswith(".py") and (start / name).is_file():
                            yield name


def read_plugin(path: str) -> Plugin:
    file = Path(os.path.expanduser(path)).absolute()
    main = file.name if file.name.endswith(COPIED) else file.stem + COPIED
    found = _Gathering(file)
    try:
        if not file.is_file():
            raise SweepError(f"plugins: there is no file {file}")
        found.add(main, file, is_helper=False)
        undeclared = frozenset(found.undeclared())
    except ValueError as error:
        raise SweepError(f"plugins: {path}: {error}") from None
    except OSError as error:
        raise SweepError(f"plugins: cannot read {error.filename or path}: {error.strerror}") from None
    identity = hashlib.sha256(ascii([sorted(found.hashes.items()), sorted(undeclared)]).encode()).hexdigest()
    libraries, uses = frozenset(found.libraries), frozenset(found.uses)
    return Plugin(identity, main, found.files, found.hashes, libraries, uses, undeclared)


def write_plugin(plugin: Plugin, root: Path) -> Path:
    """Make a copy below `root`, deep enough for any `..` in its paths, and give the plugin file's place."""
    contents = dict.fromkeys(plugin.undeclared, b"") | dict(plugin.files)
    home = root.joinpath(*["_"] * max(Path(name).parts.count("..") for name in contents))
    for name, content in contents.items():
        path = Path(os.path.normpath(home / name))
        if not path.is_file() or path.read_bytes() != content:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
    return home / plugin.main
