"""`mdl_exact`: the code of §III-B, on the D leading eigenpairs of J."""

import numpy as np

from mdlsweep.cells import Undefined
from mdlsweep.estimators.codes.code import two_stage_code
from mdlsweep.estimators.interface import TwoStage
from mdlsweep.models.relu.directions import Directions, basis
from mdlsweep.models.relu.fisher.eigenvalues import leading_eigenpairs
from mdlsweep.models.relu.shared_sums import seeded_eigenpairs
from mdlsweep.theory.spectrum import directions


def eigen_directions(W: np.ndarray, count: int, seed: int | None = None) -> Directions:
    """J's `count` leading eigenvectors, which are their own dual basis. A `seed` is for count = D."""
    if W.shape[1] < count:
        raise Undefined(f"m = {W.shape[1]} is less than the {count} directions that the estimator codes")
    pairs = leading_eigenpairs(W, count) if seed is None else seeded_eigenpairs(W, basis(W), seed)
    if pairs.values[-1] <= pairs.errors[-1]:
        raise Undefined(f"eigenvalue {count} of J is 0 to within its error, so it has no spacing")
    vectors = np.ascontiguousarray(pairs.vectors)
    return Directions(vectors, vectors, pairs.values, rest=pairs.rest)


ESTIMATOR = TwoStage(two_stage_code, lambda W, seed: eigen_directions(W, directions(len(W)), seed))
