"""The bounds of Barron's talk, with the corrections of docs/barron.md. They broadcast."""

from typing import Any

import numpy as np


def confidence_bound(likelihood_ratio: Any, penalty: Any, n: Any, delta: Any) -> Any:
    """With probability 1 − δ, a bound on the loss of every estimate, if the penalty is risk valid.

    The talk prints log(1/δ), which is too small by the factor 2.
    """
    return (likelihood_ratio + penalty - 2 * np.log(delta)) / n


def observable_ratio(rss: Any, sigma: Any, n: Any, delta: Any) -> Any:
    """With probability 1 − δ, a bound on the log likelihood ratio that does not need the target.

    The ratio is RSS/(2σ²) − ‖ε‖²/2, and ‖ε‖² is replaced by the lower δ quantile of χ²_n.
    """
    from scipy.special import gammaincinv

    return rss / (2 * sigma**2) - gammaincinv(n / 2, delta)


def path_penalty(path_norm: Any, d: Any, depth: Any, n: Any, sigma: Any, delta: Any) -> Any:
    """The penalty with which `confidence_bound` holds for ReLU networks with `depth` hidden layers.

    The d inputs, to which a constant is added, must have mean square at most 1 over the sample.
    """
    complexity = (depth + 2) * np.log(2) + np.log((d + 1) / delta)
    return path_norm * (np.sqrt(2 * complexity) + np.sqrt(-2 * np.log(delta))) * np.sqrt(n) / sigma


def variation_bound(variation: Any, terms: Any) -> Any:
    """V_f²/k, which bounds a greedy fit's squared error if f has variation V_f in the dictionary."""
    return variation**2 / terms


def comparison_bound(f_square: Any, product: Any, g_square: Any, variation: Any, terms: Any) -> Any:
    """The least of ‖f − tg‖² + 4(tV_g)²/(k + 3) over t, given ‖f‖², ⟨f, g⟩, ‖g‖² and V_g.

    Every t gives a bound on a greedy fit's squared error, whether or not f is in the dictionary's span.
    """
    curvature = g_square + 4 * variation**2 / (terms + 3)
    return f_square - product**2 / (curvature + (curvature == 0))  # g = 0 leaves ‖f‖²


def terms_constant(risk: Any, approximation: Any, terms: Any, d: Any, n: Any) -> Any:
    """The least C with risk ≤ ‖f − f_k‖² + k(d + 1) C² log(n)/n: the first oracle inequality, at one k."""
    return np.sqrt(np.maximum(risk - approximation, 0) * n / (terms * (d + 1) * np.log(n)))


def variation_constant(risk: Any, variation: Any, d: Any, n: Any) -> Any:
    """The least C with risk ≤ 4 V_f C √(log(d)/n): the second oracle inequality, at g = f."""
    return risk / (4 * variation * np.sqrt(np.log(d) / n))
