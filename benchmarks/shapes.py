"""The grids of `planning` and `interfaces`."""

from pathlib import Path

import numpy as np

from mdlsweep.estimators.catalogue import CATALOGUE

BASELINES = ["ridge", "min_norm", "gradient_descent"]
PENALTIES = ["l1", "ridge", "ridge_code", "bic", "fisher"]
TABLE, TABLE_SHAPE = "table.npy", (30_011, 701)


def study(kind: str, seeds: int, **keys: object) -> dict:
    return {
        "kind": kind,
        "seeds": seeds,
        **({"alpha": 2} if kind in ("risk", "linear", "features") else {}),
        **keys,
    }


SWEEPS = {
    "10,000 seeds at d = 3, m = 37": study("gram", 10_000, d=3, m=37),
    "one seed at d = 40, m = 200,001": study("gram", 1, d=40, m=200_001),
    "d = 2, m = 10,007": study("spectrum", 5, d=2, m=10_007),
    "d = 17, m = 9,001": study("spectrum", 3, d=17, m=9001),
    "all ranks at d = 7, m = 1,501": study("spectrum", 5, d=7, m=1501, ranks="all"),
    "nine widths at d = 8": study("spectrum", 3, d=8, m=list(range(701, 6000, 601))),
    "`mdl`, nine widths at d = 8": study("risk", 6, d=8, m=list(range(701, 6000, 601)), n=[333, 7777]),
    "`mdl`, 50 values of n, d = 7": study("risk", 20, d=7, m=1201, n=list(range(23, 5000, 100))),
    "`mdl`, σ = 0.01, d = 11": study("risk", 6, d=11, m=1777, n=[45, 130, 700, 6000], sigma=0.01),
    "`mdl_odd`, σ = 0.2, d = 14": study(
        "risk", 8, d=14, m=2501, n=[90, 350, 2100, 21_000], sigma=0.2, estimator="mdl_odd"
    ),
    "`mdl`, σ = 100, d = 40": study("risk", 1, d=40, m=6007, n=[500, 15_000], sigma=100),
    "`mdl`, 3,000 seeds at d = 2, m = 23": study("risk", 3000, d=2, m=23, n=17),
    "`least_squares`, one seed at m = 300,007": study(
        "risk", 1, d=6, m=300_007, n=3000, estimator="least_squares"
    ),
    "`mdl_exact` and `mdl_degree4`, d = 4": study(
        "risk", 15, d=4, m=901, n=[70, 900, 40_000], sigma=0.5, estimator=["mdl_exact", "mdl_degree4"]
    ),
    "`mdl_gaussian` at d = 6, m = 2e5, 9e5 and inf": study(
        "risk", 1, d=6, m=[2e5, 9e5, "inf"], n=[150, 2500], estimator="mdl_gaussian"
    ),
    "d = 13, m = 7e6": study("spectrum", 2, d=13, m=7e6),
    "four activations, d = 4, m = 1,301": study(
        "features", 2, d=4, m=1301, activation=["relu", "abs", "softplus", "tanh"], directions=9, n=700
    ),
    "baselines, d = 2, m = n = 1,801": study("risk", 2, d=2, m=1801, n=1801, estimator=BASELINES),
    "baselines, d = 13, m = 777": study("risk", 2, d=13, m=777, n=[55, 800, 30_000], estimator=BASELINES),
    "power law, σ = 0.01 and 100": study(
        "linear",
        20,
        design={"decay": {"m": 333, "power_law": 1.3}},
        directions=[7, 45],
        n=[33, 450, 7000],
        sigma=[0.01, 100],
        estimator=["mdl", "mdl_odd", "least_squares"],
    ),
    "a table of 30,011 × 701": study(
        "linear", 4, design={"table": {"table": TABLE}}, directions=[3, 21], n=[300, 9000]
    ),
    "every penalty, d = 7, m = 451": study(
        "penalty", 3, d=7, m=451, n=[60, 700, 25_000], sigma=[0.05, 5], penalty=PENALTIES
    ),
    "d = 9, m = 1,111": study("bayes", 3, d=9, m=1111, n=[11, 333, 2222]),
    "every method, d = 13, n = 3,001": study(
        "greedy", 2, d=13, n=3001, target=["sparse", "outside"], method=["relaxed", "stepwise", "omp"]
    ),
    "d = 7, three layers of 45": study("deep", 2, d=7, width=45, depth=3, n=[77, 901]),
}

#: Run first and not timed, so that imports and compilation are in no figure.
WARM_UP = [
    study("gram", 1, d=3, m=30),
    study("spectrum", 1, d=5, m=500),
    study("risk", 1, d=4, m=300, n=[10, 200], sigma=0.1, estimator=list(CATALOGUE)),
    study("linear", 1, design={"decay": {"m": 9, "power_law": 1}}, directions=2, n=9),
    study("features", 1, d=2, m=20, directions=2, n=9),
    study("penalty", 1, d=2, m=20, n=30, penalty=PENALTIES),
    study("bayes", 1, d=2, m=20, n=9),
    study("greedy", 1, d=2, n=30, terms=2),
    study("deep", 1, d=2, n=9, epochs=2),
]

_RISK = {"d": [4, 9], "m": [401, 1801], "n": [177, 1777, 17_777], "alpha": [1.5, 3]}
_WHOLE_LAYER = {"d": 6, "m": 211, "n": [77, 1777]}
_BARRON = {"d": 6, "m": 151, "n": [37, 177, 777], "sigma": [0.2, 2]}

#: Of about the size of the shipped configs' studies.
USUAL = {
    "`gram`": study("gram", 400, d=[6, 11], m=[1201, 90_001]),
    "`spectrum`": study("spectrum", 20, d=[4, 9], m=[401, 3001]),
    **{
        f"`risk`, `{name}`": study("risk", 20, **_RISK, estimator=name)
        for name in ("mdl", "mdl_odd", "mdl_gaussian", "least_squares", "mdl_exact")
    },
    "`risk`, `mdl_degree4`": study("risk", 20, **_RISK | {"d": 4, "m": 401}, estimator="mdl_degree4"),
    **{f"`risk`, `{name}`": study("risk", 20, **_WHOLE_LAYER, estimator=name) for name in BASELINES},
    "`linear`": study(
        "linear",
        20,
        design={"decay": {"m": 211, "power_law": 1.7}},
        directions=[3, 11, 33],
        n=[177, 1777, 17_777],
        estimator=["mdl", "mdl_odd", "least_squares"],
    ),
    "`features`": study(
        "features", 4, d=4, m=[151, 601], activation=["relu", "tanh"], directions=9, n=[177, 1777]
    ),
    "`penalty`": study("penalty", 20, penalty=PENALTIES, **_BARRON),
    "`bayes`": study("bayes", 20, **_BARRON),
    "`greedy`": study("greedy", 10, d=6, n=[377, 1777], method=["relaxed", "stepwise", "omp"]),
    "`deep`": study("deep", 4, d=6, width=13, depth=[1, 2], n=[37, 177]),
}
_SIZES = ("m", "n", "width")


def tiny(usual: dict) -> dict:
    """One seed at the first value of each axis."""
    return {key: value[0] if isinstance(value, list) else value for key, value in usual.items()} | {
        "seeds": 1
    }


def tenfold(usual: dict) -> dict:
    """Ten times the width and the sample, with a tenth of the seeds, but one for each of two cores."""
    grown = {key: np.multiply(usual[key], 10).tolist() for key in _SIZES if key in usual}
    if "design" in usual:
        grown["design"] = {name: design | {"m": 10 * design["m"]} for name, design in usual["design"].items()}
    return usual | grown | {"seeds": max(2, usual["seeds"] // 10)}


def write_table(folder: Path) -> None:
    spread = np.arange(1, TABLE_SHAPE[1] + 1) ** -0.5
    generator = np.random.default_rng(0)
    mixing = spread[:, None] * generator.standard_normal((len(spread), len(spread)))
    np.save(folder / TABLE, generator.standard_normal(TABLE_SHAPE) @ mixing)
