"""The stored values and cube variables of any regression study. Planning imports this."""

from collections.abc import Sequence

from mdlsweep.studies.frequency import frequency_variables
from mdlsweep.sweep.config.axes import Axis
from mdlsweep.sweep.protocol import Variable

#: Stored values that rest on features projected in float32, or on test points.
_MEASURED = (
    "risk",
    "risk_mc_error",
    "kl",
    "kl_mc_error",
    "kl_dropped",
    "null_risk",
    "redundancy",
    "resolvability",
)
_OF_CODE = ("code_length", "optimality_gap", "even_axes", "epsilon1")
#: Stored values from which assembly computes the closed-form bounds.
_INGREDIENTS = (
    *("coded_directions", "sum_log_mu", "sum_inverse_root_mu", "spare_points", "code_epsilon1"),
    *("trace", "beta", "stretch", "rho", "top_eigenvalue", "target_norm", "misspecification"),
    "uniform_bound",  # `bound_sharp` without Theorem 5's term, of a code for which it has no closed form
)
#: Stored as 1 by the cells whose code makes a variable depend on more axes.
_FLAGS = ("gaussian_lengths", "users_directions")
SCALARS = (*_MEASURED, *_OF_CODE, *_INGREDIENTS, *_FLAGS)

_PER_EXAMPLE = "nats per example"


def variables(
    axes: Sequence[Axis], *, same_truth: Sequence[str], same_code: Sequence[str], same_distance: Sequence[str]
) -> dict[str, Variable]:
    """The variables of a kind with these axes. Each lies on every axis but those known to leave it unchanged.

    Of the model's axes and `seed`, `same_truth` names those that change neither x nor the targets,
    `same_code` those that do not change a code, and `same_distance` those that do not change a target's
    distance from the model.
    """

    def without(*names: str) -> tuple[str, ...]:
        return tuple(axis.name for axis in axes if axis.name not in names)

    cell, fixed, share = without(), without("replicate"), (*without("seed", "replicate"), "delta")
    unfitted, of_code = ("n", "estimator", "replicate"), (*same_code, "target", "replicate")
    grid = without(*of_code)
    return {
        "risk": Variable(
            cell, "Rényi risk of order 1 − 1/α", _PER_EXAMPLE, "Theorem 1, left side of eq. (1)"
        ),
        "risk_mc_error": Variable(cell, "standard error of risk's integral over x", _PER_EXAMPLE, "§II-A"),
        "kl": Variable(cell, "Kullback–Leibler loss", _PER_EXAMPLE, "§III-C"),
        "kl_mc_error": Variable(cell, "standard error of kl's integral over x", _PER_EXAMPLE, "§III-C"),
        "kl_dropped": Variable(
            without(*(axis for axis in same_truth if axis in same_code), "n", "alpha", "replicate"),
            "least kl of any unquantised θ",
            _PER_EXAMPLE,
            "eq. (8), second sum",
            wider=("users_directions", fixed),
        ),
        "null_risk": Variable(without(*same_truth, *unfitted), "risk of predicting 0", _PER_EXAMPLE, "§II-A"),
        "worst_null_risk": Variable(
            without(*same_truth, *of_code, *unfitted),
            "largest risk of predicting 0 over the unit ball",
            _PER_EXAMPLE,
            "§II-A, over the model of §III",
        ),
        "redundancy": Variable(
            cell, "redundancy of the code", _PER_EXAMPLE, "Theorem 1, right side of eq. (1)"
        ),
        "code_length": Variable(
            grid, "code length L of the estimate", "nats", "eq. (5)", wider=("gaussian_lengths", cell)
        ),
        "even_axes": Variable(grid, "number of directions whose grid leaves out 0", "1", "§III-B, even q_i"),
        "resolvability": Variable(
            fixed, "kl + αL/n at a grid point beside the truth", _PER_EXAMPLE, "eq. (7)"
        ),
        "discrepancy": Variable(cell, "n (redundancy − risk)", "nats", "Appendix A"),
        "optimality_gap": Variable(cell, "proven distance from the shortest description", "nats", "§II"),
        "bound": Variable(
            fixed, "the paper's bound on the mean risk", _PER_EXAMPLE, "Corollary 1, Theorems 4 and 5"
        ),
        "bound_code": Variable(
            grid, "the bound's terms for the code", _PER_EXAMPLE, "eq. (13), first two terms"
        ),
        "bound_tail": Variable(
            without(*of_code, "n", "alpha"),
            "the bound's term for the dropped directions",
            _PER_EXAMPLE,
            "eq. (13), third term",
        ),
        "bound_misspecification": Variable(
            without(*same_distance, *unfitted, "alpha"),
            "the bound's term for misspecification",
            _PER_EXAMPLE,
            "Theorem 5",
        ),
        "bound_sharp": Variable(
            fixed, "sharper bound on the resolvability", _PER_EXAMPLE, "new; refines eq. (8)"
        ),
        "epsilon1": Variable(
            without(*of_code, *unfitted, "alpha", "sigma"),
            "spectral distance ε₁ of G from the identity",
            "1",
            "Assumption 1",
        ),
        **frequency_variables(
            "coverage", "share of samples whose confidence bound holds", share, "talk, confidence"
        ),
    }


#: Projected features are float32, which another processor rounds differently. So is the pass over J.
TOLERANCES = {
    **dict.fromkeys(_MEASURED, (1e-4, 1e-12)),
    "redundancy": (1e-4, 1e-6),  # a difference, which may be near 0
    "risk_mc_error": (1e-2, 1e-9),
    "kl_mc_error": (1e-2, 1e-9),
    "optimality_gap": (1e-1, 1e-3),
    **dict.fromkeys(("stretch", "top_eigenvalue"), (1e-4, 0.0)),
    "rho": (1e-2, 1e-6),
    "uniform_bound": (1e-2, 0.0),  # it holds ρ
}
