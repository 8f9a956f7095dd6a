"""Batches of cells, computed without a store or a cube."""

import itertools

from mdlsweep.studies.risk.compute import prepare
from mdlsweep.studies.risk.spec import KIND, RiskSettings

DEFAULTS = {"d": 3, "m": 40, "n": 50, "alpha": 2.0, "sigma": 1.0, "target": "principal", "estimator": "mdl"}
DEFAULTS |= {"seed": 0, "replicate": 0, "exact": True, "search_nodes": RiskSettings().search_nodes}
INPUTS = KIND.inputs(RiskSettings())


def grid(**axes):
    return {name: value if isinstance(value, list) else [value] for name, value in (DEFAULTS | axes).items()}


def cells(**axes):
    """In the order in which a sweep computes them."""
    axes = grid(**axes)
    names = [*(name for name in axes if name not in KIND.shared), *KIND.shared]
    return [dict(zip(names, values, strict=True)) for values in itertools.product(*map(axes.get, names))]


def evaluate(batch):
    return list(map(prepare(batch, INPUTS), batch))
