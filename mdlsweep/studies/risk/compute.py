"""The stored values of the cells of one network."""

import math
import traceback
from collections.abc import Mapping, Sequence
from operator import itemgetter
from typing import Any

import numpy as np

from mdlsweep.cells import Cell, Evaluate, Values
from mdlsweep.estimators.interface import TwoStage, Unquantised
from mdlsweep.models.relu.targets import Network
from mdlsweep.studies.regression.fits import chain, error_of, losses, statistics
from mdlsweep.studies.risk.shared import Shared, built_in
from mdlsweep.studies.risk.whole import Draw, fits_whole_layer

_sample = itemgetter("n", "replicate")
_within_sample = itemgetter("target", "sigma", "estimator", "alpha")


def share(cells: Sequence[Cell], inputs: Mapping[str, Any]) -> Shared:
    first = cells[0]
    network = Network(first["d"], first["m"], first["seed"])
    return Shared(network, first["exact"], max(cell["n"] for cell in cells), inputs)


def projected(shared: Shared, cell: Cell) -> tuple[np.ndarray, Values]:
    """θ and the values of a cell whose estimator sees the data through projected features."""
    target, n, alpha, sigma = cell["target"], cell["n"], cell["alpha"], cell["sigma"]
    common, estimator = shared.common(target, alpha, sigma), built_in(cell["estimator"])
    frame = shared.frame(target, estimator)
    view, gram = frame.views[target], frame.gram(target, n, cell["replicate"])
    if isinstance(estimator, Unquantised):
        theta = estimator.solve(*statistics(gram, sigma), view.theta)
        values = losses(view, error_of(theta, view.theta), alpha, sigma)
    else:
        assert isinstance(estimator, TwoStage)
        code = estimator.code(frame.directions.mu, frame.directions.radius, n, alpha, sigma)
        theta, values = chain(
            code, gram, view.theta, view, n=n, alpha=alpha, sigma=sigma, nodes=cell["search_nodes"]
        )
        values |= frame.ingredients
    if math.isnan(common["misspecification"]):
        values.pop("resolvability", None)  # a target that is only a function has no known θ*
    else:
        values["kl_dropped"] = frame.dropped(target) / (2 * sigma**2)
    return theta, values | common


def prepare(cells: Sequence[Cell], inputs: Mapping[str, Any]) -> Evaluate:
    shared = share(cells, inputs)
    waiting: dict[tuple[int, int], list[Cell]] = {}
    for cell in cells:
        if fits_whole_layer(cell, inputs):
            waiting.setdefault(_sample(cell), []).append(cell)
    ready: dict[tuple[Any, ...], Values | BaseException] = {}

    def whole_layer(cell: Cell) -> Values:
        # Replicates vary fastest. Doing all of a sample's cells at once means holding one factorisation.
        if _sample(cell) in waiting:
            draw = Draw(shared, *_sample(cell))
            for other in sorted(waiting.pop(_sample(cell)), key=_within_sample):
                try:
                    ready[_sample(other), _within_sample(other)] = draw.values(other)
                except (Exception, SystemExit) as error:
                    traceback.clear_frames(error.__traceback__)
                    ready[_sample(other), _within_sample(other)] = error
        outcome = ready.pop((_sample(cell), _within_sample(cell)))
        if isinstance(outcome, BaseException):
            raise outcome
        return outcome

    return lambda cell: whole_layer(cell) if fits_whole_layer(cell, inputs) else projected(shared, cell)[1]
