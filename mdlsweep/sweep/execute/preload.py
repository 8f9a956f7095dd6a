"""Imported by the nursery alone: what every local worker would otherwise load for itself."""

import gc
from importlib import import_module

gc.disable()
for library in ("distributed", "scipy.linalg"):
    import_module(library)
import_module("numba.core.registry").cpu_target.target_context.refresh()
gc.freeze()  # so that workers never scan these objects, nor copy their pages
gc.enable()
