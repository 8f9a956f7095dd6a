"""`python -m benchmarks [NAME ...]` prints a Markdown table. Each comparison checks that both sides agree."""

import math
import os
import sys
from pkgutil import resolve_name

#: The benchmarks that run by default, by name: the function that gives the rows of each.
MAIN = {
    "risk": "sweeps:risk",
    "gram": "sweeps:gram",
    "projection": "kernels:projection",
    "eigenvalues": "eigenvalues:wide",
    "studies": "sweeps:small_studies",
    "kernels": "kernels:against_blas",
}
ALL = MAIN | {
    "proved": "eigenvalues:proved",
    "width": "sweeps:width",
    "workers": "sweeps:workers",
    "first": "sweeps:first_runs",
    **{name: f"{name}:rows" for name in ("function", "search", "scale", "planning", "interfaces", "tools")},
}
COLUMNS = {"work": "", "against": "", "ours": " s", "peer": " s", "ratio": "×", "target": "×", "note": ""}


def _cell(value: object, unit: str) -> str:
    if isinstance(value, int | float):
        if math.isnan(value):
            return ""
        return f"{value:,.0f}{unit}" if value >= 1000 else f"{value:.3g}{unit}"
    return str(value or "")


def _machine() -> str:
    import threadpoolctl

    from mdlsweep.numerics.compiling import processor

    blas = {
        f"{each['internal_api']} {each.get('architecture', '')}" for each in threadpoolctl.threadpool_info()
    }
    return f"{len(os.sched_getaffinity(0))} cores of {processor()}; {', '.join(sorted(blas))}"


def main(names: list[str]) -> None:
    names = list(ALL) if names == ["all"] else names or list(MAIN)
    if not set(names) <= set(ALL):
        sys.exit(f"choose all, or from {', '.join(ALL)}")
    # Before NumPy is imported, here or in a child: BLAS runs on one thread, and chooses its own kernels.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "PYTHONDONTWRITEBYTECODE"):
        os.environ.pop(name, None)
    print(f"{_machine()}\n\n| {' | '.join(COLUMNS)} |\n{'|---' * len(COLUMNS)}|")
    for name in names:
        for row in resolve_name(f"benchmarks.{ALL[name]}")():
            print(f"| {' | '.join(_cell(row.get(key), unit) for key, unit in COLUMNS.items())} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
