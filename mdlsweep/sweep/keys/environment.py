"""All that decides how a process rounds. It is stored with each cell, and is in no key."""

import hashlib
import platform
from functools import cache
from importlib import import_module
from importlib.metadata import version

import numpy as np
from threadpoolctl import threadpool_info

import mdlsweep
from mdlsweep.sweep.keys.fingerprint import digest
from mdlsweep.sweep.keys.lock import released

LIBRARIES = ("numpy", "scipy", "numba", "scikit-learn")


@cache
def environment() -> dict[str, str]:
    """Equal environments give equal bits for a key. Two releases may share a key and round differently."""
    from mdlsweep.numerics.compiling import processor  # a job that only feeds workers needs no Numba

    import_module("scipy.linalg")  # SciPy has a BLAS of its own
    kernels = {str(pool.get("architecture")) for pool in threadpool_info() if pool["user_api"] == "blas"}
    simd = str(np.show_config(mode="dicts")["SIMD Extensions"].get("found"))
    parts = [platform.machine(), processor(), *sorted(kernels), hashlib.sha256(simd.encode()).hexdigest()[:6]]
    return {
        "mdlsweep": f"{mdlsweep.__version__} {digest(released().methods)[:6]}",
        **{library: version(library) for library in LIBRARIES},
        "python": platform.python_version(),
        "system": " ".join([platform.system(), *platform.libc_ver()]).strip(),
        "processor": " ".join(parts),
    }
