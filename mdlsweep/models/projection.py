"""Projected features relu(xW) Vᵀ in float32."""

import numpy as np


class Projection:
    """x ↦ relu(xW) Vᵀ. A row of the result depends on that row of x alone."""

    def __init__(self, W: np.ndarray, V: np.ndarray) -> None:
        self._W, self._V = W.astype(np.float32), np.ascontiguousarray(V.T, dtype=np.float32)

    def __call__(self, x: np.ndarray) -> np.ndarray:
        padded = np.zeros((-(-len(x) // 128) * 128, x.shape[1]), np.float32)
        padded[: len(x)] = x
        out = np.zeros((len(padded), self._V.shape[1]))
        for i in range(0, len(x), 128):
            for j in range(0, len(self._V), 512):
                out[i : i + 128] += (
                    np.maximum(padded[i : i + 128] @ self._W[:, j : j + 512], 0) @ self._V[j : j + 512]
                )
        return out[: len(x)]
