"""The one way that mdlsweep compiles a loop, and the processor that it compiles for."""

import hashlib
import os
import pickle
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from llvmlite import binding
from numba.core.caching import FunctionCache, IndexDataCacheFile

from mdlsweep.cells import setting_up

_FEATURES = binding.get_host_cpu_features()
#: The width of a vector register: that of AVX-512, of AVX, or else of Arm's NEON. LLVM can split or join
#: vectors, so any width is right on any processor, and the tests set each through the environment.
VECTOR_BITS = int(
    os.environ.get("MDLSWEEP_VECTOR_BITS")
    or (512 if _FEATURES.get("avx512f") else 256 if _FEATURES.get("avx") else 128)
)

#: The modules beside this one that any kernel may use. An edit to one of them recompiles every kernel.
SHARED = ("compiling", "vectors", "block_product")
_SHARED_SOURCE = [Path(__file__).with_name(f"{name}.py").read_bytes() for name in SHARED]


def processor() -> str:
    """What decides how a kernel rounds: LLVM's name for the processor, and the width of the vectors."""
    return f"{os.environ.get('NUMBA_CPU_NAME') or binding.get_host_cpu_name()}, {VECTOR_BITS} bits"


class _CheckedFiles(IndexDataCacheFile):
    """Compiled code in files that are named after all that it depends on, and start with a checksum.

    Numba numbers its files, and writes their index first. Workers that compile at once, or one that is
    killed, can leave the index pointing at code for other types, another processor or an older source.
    Numba would also run a damaged file, or fail on it for ever. Here it is compiled again and replaced.
    """

    def _path(self, key: Any) -> Path:
        identity = repr((key, self._source_stamp, self._version, _SHARED_SOURCE, VECTOR_BITS)).encode()
        return Path(self._data_path(self._data_name(int(hashlib.sha256(identity).hexdigest()[:16], 16))))

    def save(self, key: Any, data: Any) -> None:
        code = self._dump(data)
        # A full disk costs a compilation, not a cell.
        with suppress(OSError), self._open_for_write(self._path(key)) as file:
            file.write(hashlib.sha256(code).digest() + code)

    def load(self, key: Any) -> Any:
        with suppress(OSError):
            content = self._path(key).read_bytes()
            if content[:32] == hashlib.sha256(content[32:]).digest():
                return pickle.loads(content[32:])
        return None


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`numba.njit`, cached on disk and releasing the GIL.

    The cache notices edits to a kernel's own file and to `SHARED` only. A kernel must therefore take its
    helpers and constants from those files, or as arguments; a test holds this.
    """

    def decorate(function: Callable[..., Any]) -> Any:
        compiled: Any = numba.njit(nogil=True, error_model="numpy", **options)(function)
        compiled.compile = setting_up()(compiled.compile)
        with suppress(RuntimeError):  # no folder is writable, so each process compiles for itself
            compiled._cache = FunctionCache(function)
            compiled._cache._cache_file.__class__ = _CheckedFiles
        return compiled

    return decorate


def helper(function: Callable[..., Any]) -> Any:
    """A part of a kernel, inlined into it."""
    return numba.njit(forceinline=True, error_model="numpy")(function)
