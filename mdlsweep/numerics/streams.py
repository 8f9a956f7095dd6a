"""Random streams, each named by a purpose and whole numbers, and so independent of all else in a sweep."""

import hashlib
import math

import numpy as np

from mdlsweep.numerics.compiling import kernel

#: The rows of a table of normals that are drawn from one state of the generator.
BLOCK = 256

_LAYERS = 1024
#: The one start of the tail from which layers of equal area end at the density's peak.
_TAIL = 4.038849846109505


def _ziggurat() -> np.ndarray:
    """The half-widths, from the base up, of layers of equal area that cover exp(−x²/2)."""
    height = math.exp(-(_TAIL**2) / 2)
    area = _TAIL * height + math.sqrt(math.pi / 2) * math.erfc(_TAIL / math.sqrt(2))
    edges = [area / height, _TAIL]
    while len(edges) < _LAYERS:
        height += area / edges[-1]
        edges.append(math.sqrt(-2 * math.log(height)))
    return np.array([*edges, 0.0])


_EDGES = _ziggurat()


def _entropy(purpose: str, key: tuple[int, ...]) -> np.ndarray:
    name = repr((purpose, *map(int, key))).encode()
    return np.frombuffer(hashlib.blake2b(name, digest_size=24).digest(), dtype="<u8")


def generator(purpose: str, *key: int) -> np.random.Generator:
    """A NumPy generator that depends on the purpose and the key alone."""
    return np.random.Generator(np.random.PCG64(_entropy(purpose, key)))


def normals(purpose: str, key: tuple[int, ...], start: int, stop: int, width: int) -> np.ndarray:
    """Rows `start` to `stop` of an endless table of standard normals, with `width` columns."""
    first = start // BLOCK
    rows = np.empty((stop - first * BLOCK, width))
    _fill(rows.reshape(-1), _entropy(purpose, (*key, width)), first, BLOCK * width, _EDGES)
    return rows[start - first * BLOCK :]


State = tuple[np.uint64, np.uint64, np.uint64, np.uint64]


@kernel()
def _step(state: State) -> tuple[np.uint64, State]:
    """One step of SFC64, the generator of `np.random.SFC64`."""
    a, b, c, count = state
    bits = a + b + count
    turned = (c << np.uint64(24)) | (c >> np.uint64(40))
    return bits, (b ^ (b >> np.uint64(11)), c + (c << np.uint64(3)), turned + bits, count + np.uint64(1))


@kernel()
def _uniform(state: State) -> tuple[float, State]:
    """A uniform number in (0, 1]."""
    bits, state = _step(state)
    return (np.int64(bits >> np.uint64(11)) + 1) * 2.0**-53, state


@kernel()
def _beyond(x: float, outer: float, inner: float, state: State) -> tuple[float, State]:
    """Settle a point of a layer that may lie above the density: the normal that it gives, or 0 if none."""
    while outer > _TAIL:  # the base layer's overhang stands for the tail
        first, state = _uniform(state)
        second, state = _uniform(state)
        excess = -math.log(first) / _TAIL
        if -2 * math.log(second) > excess * excess:
            return math.copysign(_TAIL + excess, x), state
    fraction, state = _uniform(state)
    low, high = math.exp(-outer * outer / 2), math.exp(-inner * inner / 2)
    return (x if low + fraction * (high - low) < math.exp(-x * x / 2) else 0.0), state


@kernel()
def _fill(out: np.ndarray, entropy: np.ndarray, first: int, size: int, edges: np.ndarray) -> None:
    """Fill `out` with blocks of `size` normals, from block number `first`.

    This is Marsaglia and Tsang's ziggurat, an exact rejection sampler, with separate bits for the layer and
    the position. A block's number sets the high bits of the counter, so no two blocks share a state.
    """
    for offset in range(0, len(out), size):
        block = np.uint64(first + offset // size)
        state = (entropy[0], entropy[1], entropy[2] + block, block << np.uint64(32))
        for _ in range(24):
            _, state = _step(state)
        i, stop = np.uint64(offset), np.uint64(min(offset + size, len(out)))
        while i < stop:
            bits, state = _step(state)
            layer = bits & np.uint64(_LAYERS - 1)
            outer, inner = edges[layer], edges[layer + np.uint64(1)]
            x = ((np.int64(bits) >> 10) | 1) * 2.0**-53 * outer
            if abs(x) >= inner:
                x, state = _beyond(x, outer, inner, state)
                if x == 0:
                    continue
            out[i] = x
            i += np.uint64(1)
