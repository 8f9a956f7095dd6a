"""`mdl`: the code of §IV-C, on Corollary 2's vectors with the approximate eigenvalues μ̃."""

from mdlsweep.estimators.codes.code import two_stage_code
from mdlsweep.estimators.interface import TwoStage

ESTIMATOR = TwoStage(two_stage_code)
