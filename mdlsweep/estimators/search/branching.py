"""Branch and bound: split the box until each part's certificate has a tree small enough to walk."""

import heapq
import itertools
import math
from typing import NamedTuple

import numpy as np

from mdlsweep.estimators.search.budget import Effort, relaxation_price
from mdlsweep.estimators.search.certificate import certify
from mdlsweep.estimators.search.enumeration import tree_size, walk
from mdlsweep.estimators.search.problem import Problem, restricted
from mdlsweep.estimators.search.relaxation import RANK, relax
from mdlsweep.estimators.search.tabu import tabu_search

TOLERANCE = 1e-9
"""Times H's largest entry: a point that is better by less than this counts as a tie."""
FIRST_SWEEPS, LATER_SWEEPS = 30, 8
WORTH_WALKING = 2
"""A tree is walked if it is estimated to cost at most this many relaxations."""
OVERRUN = 8
"""A walk is abandoned at this many times that cost."""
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
        """Close a box or split it in two; False if the search should stop."""
        free, part = restricted(self.problem, box.low, box.high)
        if len(free) == 0:
            self._offer(box.low)
            return True
        price, sweeps = relaxation_price(len(free)), LATER_SWEEPS if self.effort.relaxations else FIRST_SWEEPS
        if not self.effort.buy_relaxation(price):
            self._stack.append(box)
            return False
        relaxation = relax(part, box.vectors[:, free], sweeps)
        certificate = certify(part, relaxation)
        if self._room(certificate.bound) <= 0:
            return True

        walkable = WORTH_WALKING * price
        size = tree_size(certificate, self._room(certificate.bound))
        if size > walkable and self.effort.relaxations.bit_count() == 1:
            # The tree may be large only because the incumbent is poor; the larger, the harder we look.
            rounded = np.clip(np.rint(relaxation.vectors[0]), part.low, part.high)
            patience = len(free) * int(min(1 + math.log(size / walkable), 20))
            self._offer(tabu_search(self.problem, _with(box.low, free, rounded), patience))
            size = tree_size(certificate, self._room(certificate.bound))
        if size <= walkable:
            size = min(OVERRUN * walkable, self.effort.left)
            x, visited, complete = walk(certificate, self._room(certificate.bound), size)
            self.effort.spent += visited
            if x is not None:
                self._offer(_with(box.low, free, x))
            if complete:
                return True

        # About how much the bound gains if a coordinate is made to choose.
        i = (relaxation.spread * (part.H.diagonal() - relaxation.multiplier)).argmax()
        cut = min(max(relaxation.vectors[0, i] // 1, part.low[i]), part.high[i] - 1)
        bound, vectors = max(box.bound, certificate.bound), _with(box.vectors, free, relaxation.vectors)
        self._open(bound, box.low, _with(box.high, free[i], cut), vectors)
        self._open(bound, _with(box.low, free[i], cut + 1), box.high, vectors)
        return not self.effort.hopeless(size / walkable)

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
