"""The report on the risk of estimators in a ReLU network."""

import xarray as xr

from mdlsweep.report.judging.verdicts import Judgement
from mdlsweep.report.kinds.regression import bound_terms, chain_claims, chain_findings, risk_chain
from mdlsweep.report.kinds.risk import estimators, figures
from mdlsweep.report.kinds.risk.width import CODES, width_claims, width_findings

FIGURES = (
    figures.risk_against_m,
    risk_chain,
    bound_terms,
    figures.kl_against_alpha,
    figures.risk_against_d,
    *estimators.FIGURES,
)


def claims(cube: xr.Dataset) -> list[Judgement]:
    return chain_claims(cube) + width_claims(cube)


def findings(cube: xr.Dataset) -> list[str]:
    own, compared = chain_findings(cube) + width_findings(cube), estimators.findings(cube)
    # A study that has more than the paper's two codes is there to compare them.
    return own + compared if cube.estimator.isin(CODES).all() else compared + own
