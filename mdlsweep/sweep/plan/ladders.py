"""Ladders: batches that one worker computes in a row for each seed, each reusing the work of the last."""

import heapq
import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from mdlsweep.memo import MEMO_BYTES
from mdlsweep.sweep.plan.batches import Batch, patterns
from mdlsweep.sweep.protocol import Cost

#: A ladder is cut where it would pass both this time for one seed, and STRETCH times its longest part.
LONGEST_SECONDS, STRETCH = 60.0, 1.25
PIECES_PER_SHARD = 200


@dataclass(frozen=True)
class Ladder:
    #: All have the same seeds, in the same order.
    work: tuple[Batch, ...]
    #: What counts of operations predict of each for one seed, after those before it.
    counted: tuple[float, ...]

    @classmethod
    def alone(cls, item: Batch) -> "Ladder":
        return cls((item,), (item.cost.seconds,))

    @property
    def seeds(self) -> int:
        return len(self.work[0].seeds)

    @cached_property
    def times(self) -> list[float]:
        """`counted`, as corrected by measured times."""
        return [w.factor * own + w.users_seconds for w, own in zip(self.work, self.counted, strict=True)]

    @property
    def cost(self) -> Cost:
        """For one seed."""
        largest = max(item.cost.bytes for item in self.work)
        return Cost(sum(self.times), largest + MEMO_BYTES * (len(self.work) > 1))

    @property
    def seconds(self) -> float:
        return sum(self.times) * self.seeds

    def of_seeds(self, which: slice) -> "Ladder":
        return Ladder(tuple(replace(item, seeds=item.seeds[which]) for item in self.work), self.counted)

    def pieces(self, seconds: float) -> Iterator["Ladder"]:
        """The same ladder in runs of seeds that take about that long."""
        size = max(1, math.floor(seconds / sum(self.times)))
        return (self.of_seeds(slice(start, start + size)) for start in range(0, self.seeds, size))

    def split(self, fine: float, coarse: float, cells: float = math.inf) -> list["Ladder"]:
        """Ladders that take at most `coarse` seconds for one seed, where little is lost by that.

        Where users' code takes most of the time, little is shared, and the limit is `fine`.
        """
        mostly_users = 2 * sum(item.users_seconds for item in self.work) > self.cost.seconds
        limit = min(fine, coarse) if mostly_users else coarse
        large = any(len(item.places) > cells for item in self.work)
        if not large and (self.cost.seconds <= limit or (len(self.work) > 1 and not mostly_users)):
            return [self]
        return [Ladder.alone(part) for item in self.work for part in item.split(limit, cells)]


def _by_seeds(family: Sequence[Batch]) -> Iterator[list[Batch]]:
    """The work of each set of seeds that have the same work to do. Studies may list different seeds."""
    studies = {item.study.name: item.study for item in family}
    axes = {name: np.array(study.config.grid["seed"]) for name, study in studies.items()}
    values = [axes[item.study.name][item.seeds] for item in family]
    seeds = np.unique(np.concatenate(values))
    wanted = np.zeros((len(seeds), len(family)), bool)
    for column, own in enumerate(values):
        wanted[np.searchsorted(seeds, own), column] = True
    for mask, rows in patterns(wanted):
        places = {name: np.searchsorted(axis, seeds[rows]) for name, axis in axes.items()}
        yield [replace(item, seeds=places[item.study.name]) for item in compress(family, mask)]


def _cut(work: Sequence[Batch], longest: float) -> Iterator[Ladder]:
    start, total, largest = 0, 0.0, 0.0
    times: list[float] = []
    kept: dict[Hashable, float] = {}
    for i, item in enumerate(work):
        alone, _, reusable = item.cost
        seconds = alone - sum(min(part, kept.get(name, 0)) for name, part in reusable.items())
        if total + item.factor * seconds > max(longest, STRETCH * max(largest, item.factor * alone)):
            yield Ladder(tuple(work[start:i]), tuple(times))
            start, times, total, largest, kept, seconds = i, [], 0.0, 0.0, {}, alone
        times.append(seconds)
        total, largest = total + item.factor * seconds, max(largest, item.factor * alone)
        kept |= reusable
    yield Ladder(tuple(work[start:]), tuple(times))


def link(work: Sequence[Batch], takers: int = 1) -> list[Ladder]:
    """The work in ladders, the longest first, and short enough to keep that many workers or shards busy."""
    ladders = [Ladder.alone(item) for item in work if not item.cost.reusable]
    families: dict[Hashable, list[tuple[float, Batch]]] = {}
    for item in (item for item in work if item.cost.reusable):
        kind = item.study.config.kind
        apart = {axis: values[0] for axis, values in item.grid.items() if axis not in kind.shared}
        size = apart.pop(kind.growing_axis)
        families.setdefault((kind.growing_axis, *apart.items()), []).append((size, item))
    alike = [
        each
        for family in families.values()
        for each in _by_seeds([item for _, item in sorted(family, key=lambda pair: pair[0])])
    ]
    linked = [ladder for each in alike for ladder in _cut(each, LONGEST_SECONDS)]
    if (share := sum(ladder.seconds for ladder in ladders + linked) / (2 * takers - 1)) < LONGEST_SECONDS:
        linked = [ladder for each in alike for ladder in _cut(each, share * (1 + 1e-9))]
    return sorted(ladders + linked, key=lambda ladder: -sum(ladder.times))


def deal(work: Sequence[Batch], shards: int) -> list[list[Ladder]]:
    """Shards of balanced cost: each piece goes to the lightest so far. None is empty."""
    ladders = link(work, shards)
    if shards == 1:
        return [ladders] if ladders else []
    size = sum(ladder.seconds for ladder in ladders) / (shards * PIECES_PER_SHARD)
    coarse = max(1, size * PIECES_PER_SHARD / 2)
    dealt: list[list[Ladder]] = [[] for _ in range(shards)]
    loads = [(0.0, shard) for shard in range(shards)]
    for ladder in (part for whole in ladders for part in whole.split(size, coarse)):
        for piece in ladder.pieces(size):
            load, shard = loads[0]
            heapq.heapreplace(loads, (load + piece.seconds, shard))
            dealt[shard].append(piece)
    return [shard for shard in dealt if shard]
