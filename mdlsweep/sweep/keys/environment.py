"""What decides how a process rounds."""

import hashlib
import platform
from functools import cache
from importlib import import_module
from importlib.metadata import version

import numpy as np
from threadpoolctl import ThreadpoolController

LIBRARIES = ("numpy", "scipy", "numba", "scikit-learn")


@cache
def _pools() -> ThreadpoolController:
    import_module("scipy.linalg")  # SciPy has a BLAS of its own, which must be loaded to be limited
    return ThreadpoolController()


@cache
def environment() -> dict[str, str]:
    """All that decides how this process rounds. Equal environments give equal bits."""
    kernels = sorted({str(pool.get("architecture")) for pool in _pools().select(user_api="blas").info()})
    simd = str(np.show_config(mode="dicts")["SIMD Extensions"].get("found"))
    processor = [platform.machine(), *kernels, hashlib.sha256(simd.encode()).hexdigest()[:6]]
    return {
        **{library: version(library) for library in LIBRARIES},
        "python": platform.python_version(),
        "system": " ".join([platform.system(), *platform.libc_ver()]).strip(),
        "processor": " ".join(processor),
    }
