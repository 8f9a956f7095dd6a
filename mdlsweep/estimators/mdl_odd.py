"""`mdl_odd`: the code of §IV-C with each q_i rounded up to odd, so that 0 is always a grid point."""

import numpy as np

from mdlsweep.estimators.codes.code import Code, two_stage_code
from mdlsweep.estimators.interface import TwoStage


def odd_code(mu: np.ndarray, radius: float, n: int, alpha: float, sigma: float) -> Code:
    code = two_stage_code(mu, radius, n, alpha, sigma)
    return Code(code.spacing, code.counts | 1, spare_points=2)


ESTIMATOR = TwoStage(odd_code)
