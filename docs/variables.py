"""Write docs/variables.md from the studies' specs: `python docs/variables.py`."""

import importlib
from collections.abc import Iterable, Mapping
from pathlib import Path

from mdlsweep import studies
from mdlsweep.sweep.maintain.comparison import TOLERANCE
from mdlsweep.sweep.protocol import Kind

#: The first sections. Kinds in one section have most of their variables in common.
FIRST = (("gram",), ("spectrum",), ("risk", "linear", "features"))
SUFFIXES = ("_low", "_high", "_mc_error")
UNITS = {"1": "", "nats per example": " †"}

INTRODUCTION = """\
# Variables

`python docs/variables.py` writes this page from the code.

A variable lies on the axes of its kind's cells, except those that it *lacks*, and on any axis marked +.
[Config](config.md#studies) defines the axes. `rank` counts eigenvalues from the largest, and `checkpoint`
counts points in training. A value that does not exist is NaN, † means nats per example, and brackets give
the source in the paper. In a cube, each variable's attributes give its meaning, units and source.

Each share of seeds has 95% Clopper–Pearson limits, with the suffixes `_low` and `_high`. The suffix
`_mc_error` gives the standard error of an integral over x. Every cube also has each cell's `status`
(0 missing, 1 ok, 2 undefined, 3 failed, 4 skipped) and its `reason`, which `mdlsweep.reasons` puts in words.
"""

AGREEMENT = """\
Between processor types or library versions, [`mdlsweep verify`](reproducibility.md#mdlsweep-verify) requires
`|new − old| ≤ absolute + relative·|old|` of each stored value."""


def _names(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _table(title: str, text: str, *rows: Iterable[str]) -> str:
    lines = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in rows]
    rule = "|---" * (lines[0].count("|") - 1) + "|"
    return "\n\n".join(filter(None, [f"## {title}", text, "\n".join([lines[0], rule, *lines[1:]])])) + "\n"


def _lacks(name: str, kinds: Mapping[str, Kind]) -> str:
    """The axes that a variable lacks or adds. One that only some kinds lack is given with those kinds."""
    found, axes = [], dict.fromkeys(axis.name for kind in kinds.values() for axis in kind.axes)
    for axis in axes:
        having = [key for key, kind in kinds.items() if any(each.name == axis for each in kind.axes)]
        if lacking := [key for key in having if axis not in kinds[key].variables[name].dims]:
            found.append(axis if lacking == having else f"{axis} ({', '.join(lacking)})")
    if set(found) <= set(axes) and 2 * len(found) > len(axes) + 2:
        found = ["all but " + ", ".join(axis for axis in axes if axis not in found)]
    variable = next(iter(kinds.values())).variables[name]
    found += [f"+{dim}" for dim in variable.dims if dim not in axes]
    return ", ".join(found) + ("; fewer with some codes" if variable.wider else "")


def _section(kinds: Mapping[str, Kind]) -> str:
    rows, variables = [], {}
    for kind in kinds.values():
        variables |= {name: variable for name, variable in kind.variables.items() if name not in variables}
    companions = {name + suffix for name in variables for suffix in SUFFIXES}
    for name, variable in variables.items():
        if name in companions:
            continue
        owners = {key: kind for key, kind in kinds.items() if name in kind.variables}
        meaning = variable.long_name + UNITS.get(variable.units, f", in {variable.units}")
        meaning += "" if "talk" in variable.source or variable.source in meaning else f" ({variable.source})"
        meaning += "" if len(owners) == len(kinds) else f"; only in {_names(owners)}"
        names = [each for each in (name, f"{name}_mc_error") if each in variables]
        rows.append((_names(names), meaning, _lacks(name, owners)))
    axes = [f"A cell of `{key}` has {', '.join(a.name for a in kind.axes)}." for key, kind in kinds.items()]
    return _table(_names(kinds), "\n".join(axes), ("variable", "meaning", "lacks"), *rows)


def _tolerances(kinds: Mapping[str, Kind]) -> str:
    owners: dict[tuple[str, ...], list[str]] = {}
    for name, kind in kinds.items():
        for method, tolerances in {"": kind.tolerances, **kind.method_tolerances}.items():
            groups: dict[tuple[float, float], list[str]] = {}
            for variable, tolerance in tolerances.items():
                groups.setdefault(tolerance, []).append(variable)
            rest = max(groups.values(), key=len) if set(kind.scalars) <= set(tolerances) else None
            for pair, group in sorted(groups.items(), key=lambda item: item[1] is rest):
                row = "all others" if group is rest else _names(group), *map("{:g}".format, pair)
                owners.setdefault(row, []).append(method or f"`{name}`")
    rows = [(", ".join(names), *row) for row, names in owners.items()]
    rows.append(("any", "all others", *map("{:g}".format, TOLERANCE)))
    return _table("Tolerances", AGREEMENT, ("kind or method", "variables", "relative", "absolute"), *rows)


def page() -> str:
    names = sorted(spec.parent.name for spec in Path(studies.__file__).parent.glob("*/spec.py"))
    specs = {name: importlib.import_module(f"mdlsweep.studies.{name}.spec") for name in names}
    kinds = {name: spec.KIND for name, spec in specs.items() if hasattr(spec, "KIND")}
    groups = [*FIRST, *((name,) for name in kinds if not any(name in group for group in FIRST))]
    kinds = {name: kinds[name] for group in groups for name in group}
    sections = [_section({name: kinds[name] for name in group}) for group in groups]
    return "\n".join([INTRODUCTION, *sections, _tolerances(kinds)])


if __name__ == "__main__":
    Path(__file__).with_suffix(".md").write_text(page(), encoding="utf-8")
