"""`mdl_degree4`: the code of §III-B, carried through the fourth group of J's eigenvalues (§IV-E)."""

from mdlsweep.estimators.codes.code import two_stage_code
from mdlsweep.estimators.interface import TwoStage
from mdlsweep.estimators.mdl_exact import eigen_directions
from mdlsweep.theory.spectrum import directions, multiplicity

ESTIMATOR = TwoStage(
    two_stage_code, lambda W, seed: eigen_directions(W, directions(len(W)) + multiplicity(len(W), 4))
)
