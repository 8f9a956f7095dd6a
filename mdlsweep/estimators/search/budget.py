"""The search's budget, what its steps cost in nodes, and when to stop. Planning imports this."""

import math
from dataclasses import dataclass, field

DEFAULT_NODES = 10_000_000
"""The budget of one search, unless the user gives another."""
MOST_GRID_POINTS = 1e14
"""On one axis of a code. Rounding in float64 then moves a point by up to 1% of a step."""
OPTIMISM = 1.25
"""Spending k times as much is hoped to shrink the open boxes' trees by k to this power."""


def relaxation_price(D: int) -> int:
    """The number of enumeration nodes that take about as long as bounding a box of D free coordinates."""
    return 4000 + 3 * D**2 // 2


@dataclass
class Effort:
    """Nodes spent, against a budget. The first relaxation is free, since any bound at all needs it."""

    budget: int
    spent: int = 0
    relaxations: int = 0
    _free: int = 0
    _next_review: int = 0
    _log_excesses: list[float] = field(default_factory=list)

    @property
    def left(self) -> int:
        return self.budget - self.spent

    def buy_relaxation(self, price: int) -> bool:
        if self.relaxations == 0:
            self._free = price
        elif price > self.left:
            return False
        else:
            self.spent += price
        self.relaxations += 1
        return True

    def hopeless(self, excess: float) -> bool:
        """Note a box whose tree is `excess` times too large to walk; can the budget no longer suffice?

        The answer is reviewed whenever the spending has doubled, on the boxes met since the last review.
        """
        self._log_excesses.append(math.log(max(excess, 1.0)))
        work = self.spent + self._free
        if work < self._next_review:
            return False
        typical = sum(self._log_excesses) / len(self._log_excesses)
        self._next_review, self._log_excesses = 2 * work, []
        return typical > OPTIMISM * math.log((self.budget + self._free) / work)
