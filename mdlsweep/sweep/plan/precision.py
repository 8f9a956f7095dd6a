"""Planning a study whose seeds go on until a precision is reached. The rule is in `cubes/stopping.py`."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from mdlsweep.sweep.keys.study import Study
from mdlsweep.sweep.plan.batches import Batch, places_along, strides, unshared_axes
from mdlsweep.sweep.store.folder import Folder

if TYPE_CHECKING:
    from mdlsweep.sweep.cubes.stored import Stored


def read_seeds(study: Study, folder: Folder) -> "Stored":
    from mdlsweep.sweep.cubes.stored import read_stored  # other plans need no xarray

    return read_stored(study, folder)


def _replicates_cost(stored: "Stored", names: Iterable[str]) -> float | None:
    """The CPU time to the precision with twice the replicates, over that with these.

    The mean of a seed's r replicates has the variance b + w/r, where w is that between replicates. The
    seeds that a point needs are in proportion to it. One replicate cannot show w.
    """
    study, config = stored.study, stored.study.config
    if (count := len(config.grid.get("replicate", ()))) < 2:
        return None
    cube, shares = stored.derive(stored.dataset()), []
    for values in (cube[name] for name in names if name in cube and "replicate" in cube[name].dims):
        means = values.mean("replicate", skipna=False)
        seeds = means.count("seed")
        within = ((values - means) ** 2).sum(("seed", "replicate")) / (count - 1) / seeds
        between = ((means - means.sum("seed") / seeds) ** 2).sum("seed") / (seeds - 1)
        if np.isfinite(share := (within / count / between).values).any():
            shares.append(share[np.isfinite(share)].mean())
    if not shares:
        return None
    largest = places_along(study, config.kind.shared) + places_along(study, unshared_axes(study))[-1]
    batch = Batch.of(study, largest, np.zeros(1, int))
    twice = config.kind.cost({**batch.grid, "replicate": range(2 * count)}, config.settings).seconds
    dearer = twice / batch.cost.seconds if "replicate" in config.kind.shared else 2
    return float(dearer * (1 - min(*shares, 1) / 2))


def precision_summary(stored: "Stored") -> dict[str, Any]:
    stopping, until = stored.stopping, stored.study.config.until
    assert until
    return {
        "points": stopping.stopped.size,
        "stopped": int(stopping.stopped.sum()),
        "most_seeds": int(stopping.expected.max()),
        "at_max": stored.at_max(),
        "replicates": len(stored.study.config.grid.get("replicate", ())),
        "replicates_cost": _replicates_cost(stored, until.until),
    }


def deal_points(work: Sequence[Batch], shards: int) -> list[list[Batch]]:
    """One study's work in shards of balanced cost. Each has whole grid points, to see them stop."""
    if shards == 1 or not work:
        return [list(work)]
    study = work[0].study
    step, count = strides(study).get("replicate", 1), len(study.config.grid.get("replicate", [0]))
    points = [item.places - item.places // step % count * step for item in work]
    seconds = np.zeros(study.config.cells)
    for item, own in zip(work, points, strict=True):
        np.add.at(seconds, own, item.seconds * len(item.seeds) / len(own))
    # In this order, the points that share work are neighbours.
    axes = [axis for axis in (*unshared_axes(study), *study.config.kind.shared) if axis != "replicate"]
    order = places_along(study, axes)
    owner = np.zeros(study.config.cells, int)
    owner[order] = (np.cumsum(seconds[order]) - seconds[order] / 2) / seconds.sum() * shards
    dealt: list[list[Batch]] = [[] for _ in range(shards)]
    for item, own in zip(work, points, strict=True):
        for shard in np.unique(owner[own]):
            dealt[shard].append(item.part(owner[own] == shard))
    return dealt
