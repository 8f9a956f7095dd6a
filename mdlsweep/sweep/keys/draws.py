"""Noticing that a NumPy release draws other numbers from the same seed, as NumPy reserves the right to."""

import hashlib
from functools import cache
from typing import Any

import numpy as np

#: Arguments for each method of `np.random.Generator`, chosen to reach each of its algorithms.
SAMPLERS: dict[str, list[tuple[Any, ...]]] = {
    **{name: [()] for name in ("exponential", "gumbel", "laplace", "logistic", "lognormal", "normal")},
    **{name: [()] for name in ("random", "rayleigh", "uniform")},
    **{name: [()] for name in ("standard_cauchy", "standard_exponential", "standard_normal")},
    **{name: [(0.5,), (5,)] for name in ("chisquare", "gamma", "standard_gamma", "standard_t")},
    **{name: [(0.5,), (50,)] for name in ("pareto", "poisson", "power", "weibull")},
    **{name: [(0.5, 0.5), (3, 5)] for name in ("beta", "f", "vonmises", "wald")},
    **{name: [(0.1,), (0.6,)] for name in ("geometric", "logseries")},
    **{name: [(10, 0.3), (500, 0.6)] for name in ("binomial", "negative_binomial")},
    "choice": [(2,), (10_000,)],
    "dirichlet": [([0.05, 0.05],), ([1, 2, 3],)],
    "hypergeometric": [(5, 6, 4), (500, 600, 400)],
    "integers": [(3,), (1000,), (2**32,), (2**40 + 1,)],
    "multinomial": [(20, [0.2, 0.3, 0.5])],
    "multivariate_hypergeometric": [([5, 10, 15], 8)],
    "multivariate_normal": [([0, 0], [[2, 0], [0, 1]])],
    "noncentral_chisquare": [(0.5, 2), (3, 2)],
    "noncentral_f": [(3, 5, 2)],
    "permutation": [],
    "permuted": [],
    "shuffle": [],
    "triangular": [(0, 1, 3)],
    "zipf": [(2,)],
}
RANDOM = "numpy.random"
DRAWS = 2000  # enough to meet the rejections of a ziggurat


def _samples(name: str, rng: "np.random.Generator") -> list[Any]:
    draw = getattr(rng, name)
    if not SAMPLERS[name]:
        items = np.arange(DRAWS)
        shuffled = draw(items)
        return [items if shuffled is None else shuffled]
    samples = [draw(*arguments, size=DRAWS) for arguments in SAMPLERS[name]]
    if name == "choice":
        samples += [draw(count, 20, replace=False) for count in (30, 100_000)]
        samples += [draw(3, 2, replace=replace, p=[0.2, 0.3, 0.5]) for replace in (True, False)]
    return samples


@cache
def draws_digest(name: str) -> str:
    """Of what one sampler draws. Only the first values count, to five digits, since processors round
    differently; the generator's final state stands for the rest."""
    rng = np.random.default_rng(np.array([1, 2**40, 2**63], dtype=np.uint64))
    shown = [f"{value:.5g}" for sample in _samples(name, rng) for value in np.ravel(sample)[:8]]
    return hashlib.sha256(repr([shown, rng.bit_generator.random_raw()]).encode()).hexdigest()[:16]


def all_draws() -> str:
    """What stands for the fingerprint of `numpy.random`, when workers are compared with the plan."""
    return hashlib.sha256("".join(map(draws_digest, SAMPLERS)).encode()).hexdigest()[:16]
