"""Branch and bound: split the box until each part's certificate has a tree small enough to walk."""

import heapq
import itertools
from typing import NamedTuple

import numpy as np

from mdlsweep.estimators.search.certificate import certify
from mdlsweep.estimators.search.effort import Effort, relaxation_price
from mdlsweep.estimators.search.enumeration import narrowed, tree_size, walk
from mdlsweep.estimators.search.problem import Problem, restricted
from mdlsweep.estimators.search.relaxation import RANK, relax
from mdlsweep.estimators.search.tabu import tabu_search

TOLERANCE = 1e-9
"""Times H's largest entry: a point that is better by less than this counts as a tie."""
FIRST_SWEEPS, LATER_SWEEPS = 40, 8
WORTH_WALKING = 3
"""A tree is walked if it is estimated to cost at most this many relaxations."""
MOST_OPEN_COORDINATES = 2**18
"""Summed over the open boxes. Beyond it the search goes depth first, in which memory does not grow."""


class Box(NamedTuple):
    bound: float
    serial: int
    """Breaks ties between bounds."""
    low: np.ndarray
    high: np.ndarray
    vectors: np.ndarray
    """The parent's relaxation, to start from."""


class BranchAndBound:
    """One search, from the incumbent x = 0. Every point that beats the incumbent lies in an open box."""

    def __init__(self, problem: Problem, budget: int) -> None:
        self.problem, self.effort = problem, Effort(budget)
        self.best, self.value = np.zeros(len(problem.g)), problem.offset
        self._tolerance = TOLERANCE * float(problem.H.diagonal().max())
        self._serials = itertools.count()
        self._heap: list[Box] = []
        self._stack: list[Box] = []

    def run(self) -> float:
        """Search until done or out of nodes, and return the gap: how far `value` can be from the minimum."""
        self._open(-np.inf, self.problem.low, self.problem.high, np.zeros((RANK, len(self.best))))
        while self._heap or self._stack:
            box = self._stack.pop() if self._stack else heapq.heappop(self._heap)
            if self._room(box.bound) > 0 and not self._explore(box):
                break
        bound = min((box.bound for box in self._heap + self._stack), default=np.inf)
        return self.value - bound if self._room(bound) > 0 else 0.0

    def _explore(self, box: Box) -> bool:
        """Close a box or replace it with smaller ones; False if the search should stop."""
        free, part = restricted(self.problem, box.low, box.high)
        if len(free) == 0:
            self._offer(box.low)
            return True
        price = relaxation_price(len(free))
        if not self.effort.buy_relaxation(price):
            self._stack.append(box)
            return False
        count = self.effort.relaxations
        relaxation = relax(part, box.vectors[:, free], FIRST_SWEEPS if count == 1 else LATER_SWEEPS)
        certificate = certify(part, relaxation)
        if self._room(certificate.bound) <= 0:
            return True

        excess = tree_size(certificate, self._room(certificate.bound)) / (WORTH_WALKING * price)
        if excess <= 1:
            limit = min(4 * WORTH_WALKING * price, self.effort.left)
            x, visited, complete = walk(certificate, self._room(certificate.bound), limit)
            self.effort.spent += visited
            if x is not None:
                self._offer(_with(box.low, free, x))
            if complete:
                return True
        if count.bit_count() == 1:
            rounded = np.clip(np.rint(relaxation.vectors[0]), part.low, part.high)
            before = self.value
            self._offer(tabu_search(self.problem, _with(box.low, free, rounded), 5 * len(free)))
            if self.value < before:
                excess = tree_size(certificate, self._room(certificate.bound)) / (WORTH_WALKING * price)

        low, high = narrowed(certificate, self._room(certificate.bound))
        if (low > high).any():
            return True
        bound, vectors = max(box.bound, certificate.bound), _with(box.vectors, free, relaxation.vectors)
        unsure = low < high
        if np.count_nonzero(unsure) < 0.8 * len(free):
            self._open(bound, _with(box.low, free, low), _with(box.high, free, high), vectors)
            return True

        # About how much the bound gains if the coordinate is made to choose.
        gain = relaxation.spread * (part.H.diagonal() - relaxation.multiplier)
        i = np.where(unsure, gain, -np.inf).argmax()
        cut = min(max(relaxation.vectors[0, i] // 1, low[i]), high[i] - 1)
        low, high = _with(box.low, free, low), _with(box.high, free, high)
        self._open(bound, low, _with(high, free[i], cut), vectors)
        self._open(bound, _with(low, free[i], cut + 1), high, vectors)
        return not self.effort.hopeless(excess)

    def _room(self, bound: float) -> float:
        """How far above `bound` a point can be and still beat the incumbent."""
        return self.value - self._tolerance - bound

    def _offer(self, x: np.ndarray) -> None:
        value = self.problem.value(x)
        if self._room(value) > 0:
            self.best, self.value = x, value

    def _open(self, bound: float, low: np.ndarray, high: np.ndarray, vectors: np.ndarray) -> None:
        box = Box(bound, next(self._serials), low, high, vectors)
        if len(self._heap) * len(low) < MOST_OPEN_COORDINATES:
            heapq.heappush(self._heap, box)
        else:
            self._stack.append(box)


def _with(array: np.ndarray, where: np.ndarray, values: np.ndarray | float) -> np.ndarray:
    changed = array.copy()
    changed[..., where] = values
    return changed
