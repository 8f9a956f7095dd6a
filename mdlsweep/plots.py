"""The report's figures, as functions `plot(cube, ax=None, **selectors)` that return the Axes.

Selectors choose the slice: `mdlsweep.plots.risk_chain(tree["risk"], d=10, estimator="mdl_exact")`.
An axis that they leave open takes a default value, which the figure states.
"""

import importlib
import pkgutil

from mdlsweep.report import kinds
from mdlsweep.report.figures.drawing import Plot

_PLOTS: dict[str, Plot] = {
    plot.name: plot
    for kind in pkgutil.iter_modules(kinds.__path__)
    for plot in getattr(importlib.import_module(f"{kinds.__name__}.{kind.name}"), "FIGURES", ())
}
globals().update(_PLOTS)
__all__ = sorted(_PLOTS)
