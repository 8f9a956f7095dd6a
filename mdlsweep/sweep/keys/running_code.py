"""Whether this process runs the code that a plan was made with."""

import sys
import threading
from collections.abc import Mapping

from mdlsweep import _STAMPS, _stamp
from mdlsweep.errors import SweepError
from mdlsweep.sweep.keys.draws import RANDOM, all_draws
from mdlsweep.sweep.keys.fingerprint import module_path, module_source

_parsing = threading.Lock()  # in Python 3.11, two threads in `ast.parse` can raise SystemError


def _running(module: str) -> str | None:
    """The fingerprint of a module as this process runs it, or would if it imported it now."""
    if module == RANDOM:
        return all_draws()
    path, source = module_path(module), module_source(module)
    if path is None or source is None:
        return None
    if module in sys.modules and _STAMPS.get(path) != _stamp(path):
        return None  # imported at some unknown time before or after an edit
    return source.fingerprint


def other_code(expected: Mapping[str, str]) -> list[str]:
    """The modules in which this process differs from the plan."""
    with _parsing:
        return [module for module, fingerprint in expected.items() if _running(module) != fingerprint]


def check_own_code(expected: Mapping[str, str]) -> None:
    if edited := other_code(expected):
        raise SweepError(f"{edited[0]} was edited while this Python was running; start it again")
