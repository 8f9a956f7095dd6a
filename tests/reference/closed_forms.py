import inspect

import numpy as np

from mdlsweep import theory

ARGUMENTS = {
    **{"d": 6, "m": 10**10, "n": 300, "rank": 7, "degree": 2, "depth": 2, "terms": 8, "directions": 14},
    **{"alpha": 2.5, "sigma": 0.3, "delta": 0.05, "epsilon": 0.4, "epsilon1": 0.2, "probability": 0.9},
    **{"sum_log_mu": -30.0, "sum_inverse_root_mu": 50.0, "spare_points": 3, "code_length": 20.0},
    **{"beta": 0.03, "rho": 0.01, "stretch": 1.1, "trace": 2.0, "top_eigenvalue": 0.8, "mean_square": 0.1},
    **{"f_square": 1.0, "g_square": 0.9, "product": 0.8, "variation": 2.0, "path_norm": 3.0},
    **{"likelihood_ratio": 5.0, "penalty": 7.0, "rss": 40.0},
}


def estimator_forms(data):
    """An output layer made of the closed forms, so that its risk changes with any of them."""
    v = np.zeros(data.weights.shape[1])
    for i, name in enumerate(FORMS):
        form = getattr(theory, name)
        value = form(
            **{key: ARGUMENTS[key] for key in inspect.signature(form).parameters if key in ARGUMENTS}
        )
        v[i] = np.arcsinh(np.sum(value)) / 100
    return v


FORMS = [
    "approx_eigenvalue",
    "approx_eigenvalues",
    "assumption1_bound_sharp",
    "assumption1_width_sharp",
    "bound_code",
    "bound_misspecification",
    "bound_sharp",
    "bound_tail",
    "comparison_bound",
    "confidence_bound",
    "degree_at_rank",
    "directions",
    "discrepancy_floor",
    "lemma1_bound",
    "lemma1_constant",
    "lemma1_width",
    "lemma2_bound",
    "lemma2_constant",
    "lemma2_width",
    "lemma3_bound",
    "lemma3_width",
    "limit_eigenvalue",
    "limit_eigenvalue_at_rank",
    "limit_share",
    "mean_square_deviation",
    "multiplicity",
    "observable_ratio",
    "path_penalty",
    "variation_bound",
    "worst_null_risk",
]
