"""Tasks: the cells that a worker is given at one time, and the queue that makes them."""

import heapq
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mdlsweep.sweep.execute.evaluate import Outcomes, Payload
from mdlsweep.sweep.keys.recipes import layout
from mdlsweep.sweep.keys.study import Study
from mdlsweep.sweep.plan.batches import SPLIT_SECONDS, Batch
from mdlsweep.sweep.plan.ladders import Ladder, link
from mdlsweep.sweep.plan.timings import Timings
from mdlsweep.sweep.store.records import Cells, Layout

#: Tasks are long enough that scheduling is cheap, and short enough that workers finish together.
SHORTEST, LONGEST = 0.2, 10.0
TASKS_PER_WORKER, MOST_CELLS = 25, 20_000
#: A ladder's seeds are taken in this many rounds, unless a round would be shorter than this.
ROUNDS, SHORTEST_ROUND = 32, 0.02


class Computed(NamedTuple):
    """Some cells of one study, ready for the store."""

    study: Study
    layout: Layout
    cells: Cells
    environment: Mapping[str, str]


Record = Callable[[Computed], None]


@dataclass(frozen=True)
class Task:
    """Its cells are numbered in the order of computing: by ladder, then by seed, then by batch."""

    ladders: tuple[Ladder, ...]
    deaths: int = 0  # of the processes that tried it

    @property
    def work(self) -> list[Batch]:
        return [item for ladder in self.ladders for item in ladder.work]

    @property
    def studies(self) -> dict[str, Study]:
        return {item.study.name: item.study for item in self.work}

    @cached_property
    def seconds(self) -> float:
        return sum(ladder.seconds for ladder in self.ladders)

    @property
    def bytes(self) -> float:
        return max(ladder.cost.bytes for ladder in self.ladders)

    @cached_property
    def places(self) -> np.ndarray:
        """Where each cell stands in its study's flattened grid."""
        blocks = (np.hstack([item.every_place() for item in ladder.work]) for ladder in self.ladders)
        return np.concatenate([block.ravel() for block in blocks])

    def _numbers(self) -> Iterator[tuple[Ladder, list[np.ndarray]]]:
        """Each ladder with, for each of its batches, the numbers of its cells in a row for each seed."""
        start = 0
        for ladder in self.ladders:
            ends = np.cumsum([len(item.places) for item in ladder.work])
            numbers = start + np.arange(ladder.seeds * ends[-1]).reshape(ladder.seeds, -1)
            yield ladder, np.split(numbers, ends[:-1], axis=1)
            start += numbers.size

    def between(self, start: int, stop: int) -> list[Ladder]:
        """The ladders of the cells numbered from `start` up to `stop`."""
        found = []
        for ladder, numbers in self._numbers():
            inside = [(start <= own) & (own < stop) for own in numbers]
            whole = np.hstack(inside).all(axis=1)
            if len(seeds := np.flatnonzero(whole)):
                found.append(ladder.of_seeds(slice(seeds[0], seeds[-1] + 1)))
            for item, mask in zip(ladder.work, inside, strict=True):
                for row in np.flatnonzero(mask.any(axis=1) & ~whole):
                    found.append(Ladder.alone(replace(item, seeds=item.seeds[row : row + 1]).part(mask[row])))
        return found

    def payload(self) -> Payload:
        studies = {
            name: {"module": study.config.module("compute"), "layout": layout(study.config)}
            for name, study in self.studies.items()
        }
        ladders = []
        for ladder in self.ladders:
            seeds = ladder.work[0].study.config.grid.get("seed")
            draws = [{"seed": seeds[i]} if seeds else {} for i in ladder.work[0].seeds.tolist()]
            batches = [(w.study.name, w.study.cells(w.index())) for w in ladder.work]
            ladders.append((draws, batches))
        return {"studies": studies, "ladders": ladders}

    def stops(self) -> list[int]:
        """Where the task can end early and repeat little work: after a seed, or after users' code."""
        found = []
        for ladder, numbers in self._numbers():
            found += [own[:, item.users].ravel() for item, own in zip(ladder.work, numbers, strict=True)]
            found.append(numbers[-1][:, -1])
        return list(np.unique(np.concatenate(found) + 1).tolist())

    def computed(self, outcomes: Outcomes) -> Iterator[Computed]:
        for name, columns, numbers, cells in outcomes.groups:
            study = self.studies[name]
            index = np.unravel_index(self.places[numbers], study.config.shape)
            cells.rows["coordinates"] = study.coordinate_codes(np.column_stack(index))
            cells.rows["recipe"] = study.recipe_codes[index]
            yield Computed(study, columns, cells, outcomes.environment)

    def measured(self, outcomes: Outcomes) -> Iterator[tuple[Batch, float, np.ndarray]]:
        """The arguments of `Timings.learn`, for each batch."""
        seconds = np.full(len(self.places), np.nan)
        seconds[outcomes.start : outcomes.stop] = outcomes.seconds
        for ladder, numbers in self._numbers():
            yield from zip(ladder.work, ladder.counted, (seconds[own] for own in numbers), strict=True)


class TaskQueue:
    """The work that no worker has yet. Each task is made when it is needed, by the latest measured times.

    The seeds of all ladders advance together, so that a sweep which is stopped is a smaller, even sweep.
    """

    def __init__(self, work: Iterable[Batch], timings: Timings, workers: int) -> None:
        self.timings = timings
        self.seconds = self._taken = 0.0
        self._heap: list[tuple[float, float, int, Ladder]] = []
        self._order = itertools.count()
        self._lessons, self._next_review = 0, 1
        self.add(link(list(map(timings.corrected, work)), workers))

    def add(self, ladders: Iterable[Ladder]) -> None:
        for ladder in ladders:
            first = ladder.work[0]
            progress = first.seeds[0] / len(first.study.config.grid.get("seed", [0]))
            heapq.heappush(self._heap, (progress, -ladder.cost.seconds, next(self._order), ladder))
            self.seconds += ladder.seconds

    def _pop(self) -> Ladder:
        *_, ladder = heapq.heappop(self._heap)
        self.seconds = self.seconds - ladder.seconds if self._heap else 0.0
        return self.corrected(ladder)

    def corrected(self, ladder: Ladder) -> Ladder:
        return Ladder(tuple(map(self.timings.corrected, ladder.work)), ladder.counted)

    def _piece(self, workers: int, room: float) -> tuple[Ladder, float]:
        """The next seeds of the ladder that is furthest behind, and how long a task should now be."""
        ladder = self._pop()
        left, each = self.seconds + ladder.seconds, ladder.cost.seconds
        even = (left + self._taken) / (TASKS_PER_WORKER * workers)
        target = min(max(even, SHORTEST), LONGEST, left / workers)
        round_size = max(
            len(ladder.work[0].study.config.grid.get("seed", [0])) / ROUNDS, SHORTEST_ROUND / each
        )
        width = sum(len(item.places) for item in ladder.work)
        size = max(1, int(min(round_size, target / each, room / width)))
        if size < ladder.seeds:
            self.add([ladder.of_seeds(slice(size, None))])
        coarse = max(1, min(SPLIT_SECONDS, (left + self._taken) / (2 * workers)))
        piece, *rest = ladder.of_seeds(slice(size)).split(target, coarse, MOST_CELLS)
        self.add(rest)
        self._taken += piece.seconds
        return piece, target

    def take(self, workers: int) -> Task | None:
        pieces: list[Ladder] = []
        seconds, cells, target = 0.0, 0, np.inf
        while self._heap and seconds < target / 2 and cells < MOST_CELLS:
            piece, target = self._piece(workers, MOST_CELLS - cells)
            pieces.append(piece)
            seconds, cells = seconds + piece.seconds, cells + sum(item.cells for item in piece.work)
        return Task(tuple(pieces)) if pieces else None

    def learn(self, task: Task, outcomes: Outcomes) -> None:
        for measurement in task.measured(outcomes):
            self.timings.learn(*measurement)
        # The time that is left would otherwise rest on first guesses. Predicting it all again is slow.
        self._lessons += 1
        if self._lessons == self._next_review:
            self._next_review *= 8
            self.add([self._pop() for _ in range(len(self._heap))])
