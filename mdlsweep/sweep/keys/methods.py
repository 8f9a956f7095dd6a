"""A recipe as a key holds it: the version of each method, the users' code, and the settings.

A description is JSON with these parts:

`methods`   for each method, its version if its code is released, or else the fingerprint of each module
`sources`   the fingerprints of the plugins
`settings`  the recipe's own
`draws`     the samplers of NumPy that it uses and that no longer draw what they did; absent if none

A description by release 0.1.0 has `code`, the fingerprint of each module, in place of `methods`.
"""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

import mdlsweep
from mdlsweep.plugins.syntax import PACKAGE
from mdlsweep.sweep.keys.draws import RANDOM, all_draws, draws_digest
from mdlsweep.sweep.keys.fingerprint import closure, digest, module_source, plugin_source
from mdlsweep.sweep.keys.lock import Lock, released
from mdlsweep.sweep.protocol import Recipe

Description = Mapping[str, Any]

#: The packages whose results a plugin may put into a cell.
_COMPUTING = ("analysis", "estimators", "models", "numerics", "studies", "theory")


def _used_methods(uses: Iterable[str]) -> dict[str, tuple[str, ...]]:
    """A method for each public name that a plugin uses, and for each private one."""
    public = {name: name for name in mdlsweep._MODULES} | mdlsweep._HOMES
    found: dict[str, tuple[str, ...]] = {}
    for use in uses:
        path = use.removeprefix(PACKAGE).removeprefix(".")
        first = path.partition(".")[0]
        homes = public if not path else {first: public[first]} if first in public else {path: path}
        found |= {name: (f"{PACKAGE}.{home}",) for name, home in homes.items() if home.startswith(_COMPUTING)}
    return found


class Describer:
    """Describes the recipes of one kind under the code that is on disk, reading each method once."""

    def __init__(self, compute: str, lock: Lock) -> None:
        self._own = {compute.split(".")[-2]: (compute,)}
        self._lock = lock
        self._method = cache(self._read_method)
        #: The fingerprint of each module that a recipe so far has used.
        self.code: dict[str, str] = {}

    def _read_method(self, name: str, roots: tuple[str, ...]) -> tuple[int | dict[str, str], set[str]]:
        modules = closure(roots)
        self.code |= modules
        samplers = {each for source in map(module_source, modules) if source for each in source.samplers}
        version = self._lock.version(name, digest(modules))
        return modules if version is None else version, samplers

    def __call__(self, recipe: Recipe) -> dict[str, Any]:
        roots, sources, samplers = {**self._own, **recipe.methods}, set(), set[str]()
        for function in recipe.functions:
            function.check()
            roots |= _used_methods(function.plugin.uses)
            source = plugin_source(function.plugin)
            sources.add(source.fingerprint)
            samplers |= source.samplers
        methods = {}
        for name in sorted(roots):
            methods[name], used = self._method(name, tuple(roots[name]))
            samplers |= used
        draws = {name: draws_digest(name) for name in samplers}
        self.code |= {RANDOM: all_draws()} if samplers else {}
        changed = {name: mark for name, mark in draws.items() if mark != self._lock.draws[name]}
        description = {"methods": methods, "sources": sorted(sources), "settings": dict(recipe.settings)}
        return description | ({"draws": changed} if changed else {})


def is_first_release(description: Description) -> bool:
    """Whether 0.1.0 wrote this, with no edit to its code."""
    return "code" in description and description["code"].items() <= released().first_release.items()


def _methods(old: Description, new: Description) -> Mapping[str, Any]:
    """The methods of an old description. Release 0.1.0 had version 0 of whichever a cell uses."""
    if "methods" in old:
        return old["methods"]
    return dict.fromkeys(new["methods"], 0 if is_first_release(old) else None)


def same_inputs(old: Description, new: Description) -> bool:
    """Whether two recipes differ at most in their code."""
    return (digest(old["settings"]), old.get("draws")) == (digest(new["settings"]), new.get("draws"))


def difference(old: Description, new: Description) -> str:
    """Why a cell of an old recipe cannot stand for one of a new, in words. Empty if it can."""

    def changed(was: Mapping[str, Any], now: Mapping[str, Any]) -> list[str]:
        return [name for name in sorted({*was, *now}) if digest(was.get(name)) != digest(now.get(name))]

    if old == new:
        return ""
    if "methods" not in new:  # the plan of a folder that 0.1.0 ran last
        return "code changed"
    if settings := changed(old["settings"], new["settings"]):
        return f"settings changed: {', '.join(settings)}"
    if set(old["sources"]) != set(new["sources"]):
        return "code changed: your own file"
    was, now = _methods(old, new), new["methods"]
    names = set()
    for method in changed(was, now):
        unreleased = isinstance(was.get(method), dict) and isinstance(now.get(method), dict)
        names |= set(changed(was[method], now[method]) if unreleased else [method])
    if names:
        return f"code changed: {', '.join(sorted(names))}"
    samplers = changed(old.get("draws", {}), new.get("draws", {}))
    return f"NumPy's random draws changed: {', '.join(samplers)}" if samplers else ""


def outdated_code(description: Description, kind: str) -> list[str]:
    """The methods or modules for which no config of today can use a recipe, whatever its settings.

    Released code that a local edit hides is not outdated, and neither is that of a later release.
    """
    versions = {name: entry["version"] for name, entry in released().methods.items()}
    if "methods" not in description:
        return [kind] if versions.get(kind, 1) or not is_first_release(description) else []
    found = []
    for name, code in description["methods"].items():
        if isinstance(code, dict):
            today = {
                module: source and source.fingerprint for module in code for source in [module_source(module)]
            }
            found += [module for module in code if code[module] != today[module]]
        elif code < versions.get(name, 0):
            found.append(name)
    return sorted(set(found))
