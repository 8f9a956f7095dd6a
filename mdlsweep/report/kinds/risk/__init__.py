"""The report on the risk of estimators in a ReLU network."""

import xarray as xr

from mdlsweep.report.kinds import KindReport, each_of, regression
from mdlsweep.report.kinds.risk import estimators, scaling


def findings(cube: xr.Dataset) -> list[str]:
    own = (
        regression.headline,
        regression.against_zero,
        regression.gaussian_gain,
        regression.loosest_link,
        *scaling.FINDINGS,
    )
    if cube.estimator.isin(scaling.CODES).all():
        return each_of(*own, *estimators.FINDINGS)(cube)
    # A study that has baselines or users' estimators is there to compare them.
    return each_of(estimators.FINDINGS[0], own[1], own[0], *own[2:], *estimators.FINDINGS[1:])(cube)


REPORT = KindReport(
    claims=(*regression.CLAIMS, *scaling.CLAIMS),
    findings=findings,
    figures=(regression.risk_chain, regression.bound_terms, *scaling.FIGURES, *estimators.FIGURES),
    shown=("risk", "bound", "bound_sharp", "null_risk"),
)
