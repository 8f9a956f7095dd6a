"""The report's figures, as functions `plot(cube, ax=None, **selectors)` that return the Axes.

Selectors choose the slice: `mdlsweep.plots.risk_chain(tree["risk"], d=10, estimator="mdl_exact")`.
An axis that they leave open takes a default value, which the figure states. `curves` draws any variables
of any cube: `mdlsweep.plots.curves(cube, variables=["risk", "bound"], x="n", lines="d", at={"m": 1024})`.
"""

from mdlsweep.report.figures.general import curves
from mdlsweep.report.kinds import built_in

_PLOTS = {plot.name: plot for report in built_in().values() for plot in (*report.figures, curves)}
globals().update(_PLOTS)
__all__ = sorted(_PLOTS)
