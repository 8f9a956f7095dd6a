"""The leading eigenvalues of one network, in CPU seconds on one core."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks import peer
from benchmarks.commands import compared, least_seconds, python, release
from mdlsweep.models.relu.fisher.eigenvalues import leading_eigenpairs
from mdlsweep.models.relu.hidden_layer import weights
from mdlsweep.theory.spectrum import directions
from mdlsweep.workflow.installation import ROOT

#: A cell of `spectrum` in either version. The narrow one before it loads the kernels.
CELL = """
import json, pathlib, sys, time
from mdlsweep.studies.spectrum.compute import prepare
from mdlsweep.studies.spectrum.spec import KIND

for m in (1000, 100_000):
    cell = {"d": 10, "m": m, "seed": 0}
    cell |= KIND.recipe(cell, KIND.settings(**json.loads(sys.argv[1]))).settings
    start = time.process_time()
    values = prepare([cell], {})(cell)
    seconds = time.process_time() - start
found = [seconds, values["eigenvalue"].tolist(), values["eigenvalue_error"].tolist()]
pathlib.Path("cell.json").write_text(json.dumps(found))
"""


def _cell(code: Path, settings: dict) -> Iterator[np.ndarray]:
    with tempfile.TemporaryDirectory() as scratch:
        python(Path(scratch), "-c", CELL, json.dumps(settings), code=code)
        return map(np.array, json.loads(Path(scratch, "cell.json").read_text()))


def wide() -> Iterator[dict]:
    ours, values, errors = _cell(ROOT, {"exact_width": 0})
    theirs, exact, _ = _cell(release(), {})
    np.testing.assert_array_less(np.abs(values - exact), errors)
    note = f"agree to {np.abs(values / exact - 1).max():.0e}, within the stated error"
    work = "leading eigenvalues at d = 10, m = 1e5, with `exact_width: 0`"
    yield compared(work, "0.1.0", float(ours), float(theirs), 3000, note)


def _proved(d: int, m: int) -> dict:
    W, D = weights(d, m, 0), directions(d)
    works = lambda: leading_eigenpairs(W, D).values, lambda: peer.top_eigenpairs(peer.fisher_matrix(W), D)[0]
    np.testing.assert_allclose(*(work() for work in works), rtol=1e-9)
    work = f"leading eigenvalues to 1e-9, d = {d}, m = {m:,}"
    return compared(work, "building J, then ARPACK", *least_seconds(*works, rounds=2), None, "agree to 1e-9")


def proved() -> Iterator[dict]:
    return (_proved(10, m) for m in (4000, 8000))
