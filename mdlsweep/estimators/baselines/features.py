"""Training inputs as estimators of the whole output layer see them: in the smaller of n and m."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from mdlsweep.models.relu.network import correlate, features, predict

BLOCK = 1024

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Sample:
    """The n×m features X = relu(xW). A is whichever of X and Xᵀ is tall, so AᵀA is the smaller square."""

    W: np.ndarray
    x: np.ndarray
    _results: dict[Callable[..., Any], Any] = field(default_factory=dict, repr=False)

    @property
    def wide(self) -> bool:
        """Whether n ≤ m, so that A is Xᵀ."""
        return len(self.x) <= self.W.shape[1]

    @property
    def side(self) -> int:
        return min(len(self.x), self.W.shape[1])

    def blocks(self) -> Iterator[np.ndarray]:
        """The rows of A, a block at a time."""
        for start in range(0, max(len(self.x), self.W.shape[1]), BLOCK):
            part = slice(start, start + BLOCK)
            yield features(self.W[:, part], self.x).T if self.wide else features(self.W, self.x[part])

    def once(self, work: Callable[["Sample"], T]) -> T:
        """`work(self)`, computed once for all the responses that are fitted to these inputs."""
        if work not in self._results:
            self._results[work] = work(self)
        return self._results[work]

    # For any function g, g(XᵀX) Xᵀy = Xᵀ g(XXᵀ) y, so both equal `leave(g(AᵀA) enter(y))`.

    def enter(self, y: np.ndarray) -> np.ndarray:
        return y if self.wide else correlate(self.W, self.x, y)

    def leave(self, z: np.ndarray) -> np.ndarray:
        return correlate(self.W, self.x, z) if self.wide else z

    def times(self, V: np.ndarray) -> np.ndarray:
        """X Vᵀ."""
        return predict(self.W, V, self.x)
