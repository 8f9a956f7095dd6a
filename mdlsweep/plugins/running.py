"""Running a plugin in a temporary copy of its contents, apart from the modules of every other plugin."""

import os
import sys
import tempfile
import threading
from collections.abc import Callable, Sequence
from functools import partial
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from mdlsweep.cells import setting_up
from mdlsweep.errors import SweepError
from mdlsweep.files import SCRATCH
from mdlsweep.plugins.contents import Plugin, how_to_declare, write_plugin
from mdlsweep.plugins.guard import Guard

_turn = threading.RLock()  # the working directory and `sys.modules` belong to the whole process
_copies: dict[str, "Copy"] = {}


class Copy:
    """A plugin's files on this machine, and its modules once they have run."""

    def __init__(self, plugin: Plugin) -> None:
        self._temporary = tempfile.TemporaryDirectory(prefix=SCRATCH, ignore_cleanup_errors=True)
        self._root = Path(self._temporary.name).resolve()
        self._home = str(write_plugin(plugin, self._root).parent)
        self._undeclared = plugin.undeclared
        self._guard = Guard(plugin, str(self._root), self._home)
        helpers = (name for name in plugin.files if name.endswith((".py", ".so")) and name != plugin.main)
        self._names = {Path(name).parts[0].partition(".")[0] for name in helpers} - plugin.libraries
        self._path = [self._home]  # with whatever the plugin adds to `sys.path`
        self._modules: dict[str, ModuleType] = {}

        self.module = ModuleType(f"mdlsweep_plugin_{plugin.identity[:16]}")
        self.module.__file__ = str(Path(self._home, plugin.main))
        sys.modules[self.module.__name__] = self.module  # dataclasses and pickle look it up
        self.call(exec, compile(plugin.files[plugin.main], self.module.__file__, "exec"), vars(self.module))
        self._guard.keep_written()

    def find_spec(self, name: str, path: Sequence[str] | None, target: Any = None) -> ModuleSpec | None:
        """As an import hook: the copy of a helper comes first, whatever the plugin does to `sys.path`."""
        return PathFinder.find_spec(name, [self._home]) if name in self._names else None

    def _hide_namesakes(self) -> dict[str, ModuleType]:
        """Take out of `sys.modules` whatever else has the name of one of the plugin's modules."""
        if sys.modules.keys().isdisjoint(self._names):
            return {}
        names = [name for name in sys.modules if name.partition(".")[0] in self._names]
        return {name: sys.modules.pop(name) for name in names}

    def _holds(self, module: ModuleType) -> bool:
        spec = getattr(module, "__dict__", {}).get("__spec__")  # lazy modules act on any other access
        places = ([spec.origin] if spec.origin else spec.submodule_search_locations or []) if spec else []
        return any(place.startswith(str(self._root)) for place in places)

    def call(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        with _turn:
            directory, path, hidden = os.getcwd(), sys.path, self._hide_namesakes()  # noqa: PTH109
            sys.modules.update(self._modules)
            count = len(sys.modules)
            sys.path = [*self._path, *path]
            sys.meta_path.insert(0, self)
            os.chdir(self._home)
            try:
                with self._guard:
                    result = function(*args, **kwargs)
            except Exception as error:
                self._explain(error)
                raise
            finally:
                if len(sys.modules) != count:
                    self._modules = {name: it for name, it in list(sys.modules.items()) if self._holds(it)}
                    self._names |= {name.partition(".")[0] for name in self._modules}
                if len(sys.path) != len(self._path) + len(path):
                    self._path = [entry for entry in sys.path if entry not in path]
                for name in self._modules:
                    sys.modules.pop(name, None)
                sys.modules.update(hidden)
                sys.meta_path.remove(self)
                sys.path = path
                os.chdir(directory)
        return partial(self.call, result) if callable(result) else result

    def _explain(self, error: Exception) -> None:
        """Say how to declare what was missing from the copy."""
        if isinstance(error, SweepError):
            return
        if named := [name for name in self._undeclared if name in str(error)]:
            raise SweepError(how_to_declare(named[0])) from error
        if isinstance(error, FileNotFoundError | ModuleNotFoundError):
            said = str(error).replace(f"{self._home}/", "").rstrip(".")
            raise SweepError(
                f"{said}. A plugin sees only libraries, the modules that it imports by name, and the files "
                'that it declares at its top level, as in FILES = ["prior.npy", "helper.py"]'
            ) from error


def loaded(plugin: Plugin) -> Copy:
    with _turn:
        if plugin.identity not in _copies:
            with setting_up():
                _copies[plugin.identity] = Copy(plugin)
        return _copies[plugin.identity]
