"""Write docs/variables.md from the studies' specs: `python docs/variables.py`."""

import importlib
from pathlib import Path

from mdlsweep import studies
from mdlsweep.sweep.maintain.verify import TOLERANCE
from mdlsweep.sweep.protocol import Kind

FIRST = ("gram", "spectrum", "risk", "linear")

INTRODUCTION = """\
# Variables

Every axis and variable of every kind of cube. `python docs/variables.py` writes this page from the code.

A variable has only the dimensions that it depends on. A value that does not exist is NaN. Logarithms are
natural. Sources are in Takeishi and Takeuchi's paper, or in Barron's talk where they say so.

Every cube also has these, on the axes of a cell:

| variable | meaning |
|---|---|
| `status` | 0 missing, 1 ok, 2 undefined, 3 failed |
| `reason` | why the cell is undefined or failed, as a code that `mdlsweep.reasons(cube)` puts in words |
"""

AGREEMENT = """\
Between processor types or library versions, [`mdlsweep verify`](reproducibility.md#mdlsweep-verify) requires
`|new − old| ≤ absolute + relative·|old|` of each stored value."""


def _row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def _section(name: str, kind: Kind) -> list[str]:
    roles = [(axis, "a cell's axis") for axis in kind.axes]
    roles += [(axis, "threshold: a change recomputes nothing") for axis in kind.thresholds]
    roles += [(kind.vector_axis, "within a cell, from 1")] if kind.vector_axis else []
    cell = tuple(axis.name for axis in kind.axes)
    lines = ["", f"## `{name}`", "", _row("axis", "meaning", "role"), "|---|---|---|"]
    lines += [_row(f"`{axis.name}`", axis.long_name, role) for axis, role in roles]
    lines += ["", _row("variable", "meaning", "dimensions", "units", "source"), "|---|---|---|---|---|"]
    for key, variable in kind.variables.items():
        dims = "each cell" if variable.dims == cell else ", ".join(variable.dims)
        lines.append(_row(f"`{key}`", variable.long_name, dims, variable.units, variable.source))
    return lines


def _tolerances(kinds: dict[str, Kind]) -> list[str]:
    lines = ["", "## Tolerances", "", AGREEMENT, "", _row("kind", "variables", "relative", "absolute")]
    lines.append("|---|---|--:|--:|")
    for name, kind in kinds.items():
        groups: dict[tuple[float, float], list[str]] = {}
        for variable, tolerance in kind.tolerances.items():
            groups.setdefault(tolerance, []).append(f"`{variable}`")
        lines += [
            _row(f"`{name}`", ", ".join(group), *map("{:g}".format, pair)) for pair, group in groups.items()
        ]
    return [*lines, _row("any", "all others", *map("{:g}".format, TOLERANCE))]


def page() -> str:
    names = sorted(spec.parent.name for spec in Path(studies.__file__).parent.glob("*/spec.py"))
    kinds = {name: importlib.import_module(f"mdlsweep.studies.{name}.spec").KIND for name in [*FIRST, *names]}
    lines = [line for name, kind in kinds.items() for line in _section(name, kind)]
    return INTRODUCTION + "\n".join(lines + _tolerances(kinds)) + "\n"


if __name__ == "__main__":
    Path(__file__).with_suffix(".md").write_text(page(), encoding="utf-8")
