"""`python -m benchmarks [NAME ...]` prints a Markdown table. Each comparison checks that both sides agree."""

import math
import sys
from importlib import import_module

ALL = ("sweeps", "eigenvalues", "features", "search", "scale", "wide", "interfaces", "tools")
COLUMNS = {"work": "", "against": "", "ours": " s", "peer": " s", "ratio": "×", "target": "×", "note": ""}


def _cell(value: object, unit: str) -> str:
    if isinstance(value, int | float):
        if math.isnan(value):
            return ""
        return f"{value:,.0f}{unit}" if value >= 1000 else f"{value:.3g}{unit}"
    return str(value or "")


def main(names: list[str]) -> None:
    if not set(names) <= set(ALL):
        sys.exit(f"choose from {', '.join(ALL)}")
    print(f"| {' | '.join(COLUMNS)} |\n{'|---' * len(COLUMNS)}|")
    for name in names or ALL:
        for row in import_module(f"benchmarks.{name}").rows():
            print(f"| {' | '.join(_cell(row.get(key), unit) for key, unit in COLUMNS.items())} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
