"""Refusing the files that a plugin uses without declaring them, since their contents are in no key.

This keeps honest code from giving stale cells. It is no defence against hostile code.
"""

# The hook sees every file that is opened, and pathlib would slow each.
# ruff: noqa: PTH100, PTH110, PTH112, PTH118, PTH119

import functools
import os
import sys
import threading
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from types import FrameType
from typing import Any

from mdlsweep.errors import SweepError
from mdlsweep.plugins.contents import Plugin, how_to_declare, is_library

_SYSTEM = ("/dev/", "/proc/", "/sys/", "/etc/", "/usr/lib", "/usr/share/", "/lib", "/System/")
#: Code that reads sources, caches and settings of its own, wherever they are.
_HOUSEKEEPING = ("importlib", "_frozen_importlib", "zipimport", "linecache", "numba.", "matplotlib.font")
#: Readers in compiled code, which raise no audit event, and the libraries that lead to them.
_READERS = {
    ("h5py", "h5netcdf", "xarray"): ("h5py:File.__init__",),
    ("pyarrow",): (
        "pyarrow:memory_map",
        "pyarrow.csv:read_csv",
        "pyarrow.dataset:dataset",
        "pyarrow.feather:read_table",
        "pyarrow.parquet:read_table",
        "pyarrow.parquet:ParquetFile.__init__",
    ),
}

_active: list["Guard"] = []
_thread = threading.local()


class Guard:
    """Watches the calls of one plugin, whose copy is in `root` and whose working directory is `home`."""

    def __init__(self, plugin: Plugin, root: str, home: str) -> None:
        self._root, self._home = f"{root}/", home
        self._declared = {os.path.normpath(os.path.join(home, name)) for name in plugin.files}
        self._undeclared = {os.path.normpath(os.path.join(home, name)) for name in plugin.undeclared}
        self._bystanders = {thread.ident for thread in threading.enumerate()}
        self._written: set[str] = set()
        self._kept: set[str] = set()
        self._refusal = ""
        _listen()
        for libraries, readers in _READERS.items():
            for reader in readers if plugin.libraries.intersection(libraries) else ():
                _announce(reader)

    def __enter__(self) -> None:
        self._caller, self._refusal = threading.get_ident(), ""
        self._written.clear()
        _active.append(self)

    def __exit__(self, kind: Any, error: BaseException | None, traceback: Any) -> None:
        _active.pop()
        if self._refusal and str(error) != self._refusal:  # the plugin caught it
            raise SweepError(self._refusal)

    def keep_written(self) -> None:
        """Let every later call read what the last one wrote."""
        self._kept |= self._written

    def _refuse(self, message: str) -> None:
        self._refusal = message
        raise SweepError(message)

    def _is_written(self, path: str) -> bool:
        return any(str(at) in self._written or str(at) in self._kept for at in (path, *Path(path).parents))

    def _is_housekeeping(self) -> bool:
        """Whether a library reads for its own purposes, not at the request of the nearest user's code."""
        frame: FrameType | None = sys._getframe()
        while frame and not frame.f_code.co_filename.startswith(self._root):
            if str(frame.f_globals.get("__name__")).startswith(_HOUSEKEEPING):
                return True
            frame = frame.f_back
        return False

    def _is_foreign(self, path: str) -> bool:
        if path.startswith(self._root):
            return path in self._undeclared and path not in self._written | self._kept
        if path.startswith(_SYSTEM) and not path.startswith("/dev/shm/"):
            return False
        return os.path.exists(path) and not self._is_written(path) and not is_library(path)

    def _read(self, path: str) -> None:
        if self._is_foreign(path) and not self._is_housekeeping():
            inside = path.startswith(self._root)
            self._refuse(how_to_declare(os.path.relpath(path, self._home) if inside else path))

    def _open(self, path: str, flags: int) -> None:
        if flags & os.O_ACCMODE != os.O_RDONLY and path in self._declared:
            self._refuse(f"the plugin writes to {os.path.basename(path)}, which would change later cells")
        if flags & os.O_TRUNC or (flags & os.O_CREAT and not os.path.exists(path)):
            self._written.add(path)
        elif flags & os.O_ACCMODE != os.O_WRONLY and not os.path.isdir(path):
            self._read(path)

    def see(self, event: str, args: tuple[Any, ...]) -> None:
        if (thread := threading.get_ident()) != self._caller and thread in self._bystanders:
            return
        named = getattr(args[0], "co_filename", None) if event == "exec" else args[0]
        if not isinstance(named, str | bytes | os.PathLike):
            return
        path = os.path.abspath(os.fsdecode(named))
        if event == "open":
            self._open(path, args[2])
        elif event == "os.mkdir":
            self._written.update(() if os.path.exists(path) else [path])
        elif event == "os.rename":
            self._read(path)
            self._written.add(os.path.abspath(os.fsdecode(args[1])))
        elif event == "exec":  # a module, even from its bytecode
            if self._is_foreign(path):
                self._refuse(how_to_declare(path))
        else:
            self._read(path)


_EVENTS = {
    "open",
    "exec",
    "os.listdir",
    "os.scandir",
    "os.mkdir",
    "os.rename",
    "sqlite3.connect",
    "ctypes.dlopen",
}


def _hear(event: str, args: tuple[Any, ...]) -> None:
    if _active and event in _EVENTS and not getattr(_thread, "is_judging", False):
        _thread.is_judging = True  # judging a path looks at folders too
        try:
            _active[-1].see(event, args)
        finally:
            _thread.is_judging = False


@functools.cache
def _listen() -> None:
    sys.addaudithook(_hear)


@functools.cache
def _announce(reader: str) -> None:
    """Make a reader tell the guard of its path, as Python's own `open` does."""
    module, _, dotted = reader.partition(":")
    *classes, name = dotted.split(".")
    owner = functools.reduce(getattr, classes, import_module(module))
    original: Callable[..., Any] = getattr(owner, name)

    @functools.wraps(original)
    def announced(*args: Any, **kwargs: Any) -> Any:
        path, *rest = [*args[len(classes) :], *kwargs.values(), None]
        mode = kwargs.get("mode", rest[0] if rest else None)
        _hear("open", (path, mode, os.O_RDWR | os.O_TRUNC if mode in ("w", "w-", "x") else os.O_RDONLY))
        return original(*args, **kwargs)

    setattr(owner, name, announced)
