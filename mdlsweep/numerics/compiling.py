"""The one way that this package compiles a loop."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile

#: The modules beside this one that any kernel may use. An edit to one of them recompiles every kernel.
SHARED = ("compiling", "vectors", "block_product")
_SHARED_SOURCE = [Path(__file__).with_name(f"{name}.py").read_bytes() for name in SHARED]


class _NamedFiles(IndexDataCacheFile):
    """Compiled code in files named after all that it depends on.

    Numba numbers its files, and writes their index first. Workers that compile at once, or one that is
    killed, can leave the index pointing at code for other types, another processor or an older source.
    """

    def _name(self, key: Any) -> str:
        identity = repr((key, self._source_stamp, self._version, _SHARED_SOURCE)).encode()
        return self._data_name(int(hashlib.sha256(identity).hexdigest()[:16], 16))

    def save(self, key: Any, data: Any) -> None:
        with suppress(OSError):  # a full disk costs a compilation, not a cell
            self._save_data(self._name(key), data)

    def load(self, key: Any) -> Any:
        with suppress(OSError):
            return self._load_data(self._name(key))


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`numba.njit`, cached on disk and releasing the GIL so that a busy worker still answers.

    The cache notices edits to a kernel's own file and to `SHARED` only. A kernel must therefore take its
    helpers and constants from those files, or as arguments; a test holds this.
    """

    def decorate(function: Callable[..., Any]) -> Any:
        compiled: Any = numba.njit(nogil=True, error_model="numpy", **options)(function)
        with suppress(RuntimeError):  # no folder is writable, so each process compiles for itself
            compiled._cache = FunctionCache(function)
            compiled._cache._cache_file.__class__ = _NamedFiles
        return compiled

    return decorate


def helper(function: Callable[..., Any]) -> Any:
    """A part of a kernel, inlined into it. It cannot allocate, and so counts no references to arrays."""
    options: dict[str, Any] = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return numba.njit(forceinline=True, error_model="numpy", **options)(function)
