"""The stored values and cube variables that `risk` and `linear` have in common. Planning imports this."""

from collections.abc import Sequence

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
)
SCALARS = (*_MEASURED, *_OF_CODE, *_INGREDIENTS)

_PER_EXAMPLE = "nats per example"


def variables(
    model: Sequence[str], *, truth: Sequence[str], code: Sequence[str], misspecification: Sequence[str]
) -> dict[str, Variable]:
    """The variables of the chain, with their dimensions in the cube's order.

    `model` names the study's axes before `n`. Of those and `seed`, the population and its targets depend on
    `truth`, a code's directions on `code`, and a target's distance from the model on `misspecification`.
    """
    cell = (*model, "n", "alpha", "sigma", "target", "estimator", "seed", "replicate")

    def on(*names: str) -> tuple[str, ...]:
        return tuple(axis for axis in cell if axis in names)

    fixed, grid = cell[:-1], on(*code, "n", "alpha", "sigma", "estimator")
    share = (*cell[:-2], "delta")
    return {
        "risk": Variable(
            cell, "Rényi risk of order 1 − 1/α", _PER_EXAMPLE, "Theorem 1, left side of eq. (1)"
        ),
        "risk_mc_error": Variable(cell, "standard error of risk's integral over x", _PER_EXAMPLE, "§II-A"),
        "kl": Variable(cell, "Kullback–Leibler loss", _PER_EXAMPLE, "§III-C"),
        "kl_mc_error": Variable(cell, "standard error of kl's integral over x", _PER_EXAMPLE, "§III-C"),
        "kl_dropped": Variable(
            on(*truth, *code, "sigma", "target", "estimator"),
            "least kl of any unquantised θ",
            _PER_EXAMPLE,
            "eq. (8), second sum",
        ),
        "null_risk": Variable(
            on(*truth, "alpha", "sigma", "target"), "risk of predicting 0", _PER_EXAMPLE, "§II-A"
        ),
        "worst_null_risk": Variable(
            on(*(axis for axis in truth if axis in code), "alpha", "sigma"),
            "largest risk of predicting 0 over the unit ball",
            _PER_EXAMPLE,
            "§II-A, over the model of §III",
        ),
        "redundancy": Variable(
            cell, "redundancy of the code", _PER_EXAMPLE, "Theorem 1, right side of eq. (1)"
        ),
        "code_length": Variable(grid, "code length L of a grid point", "nats", "eq. (5)"),
        "even_axes": Variable(grid, "number of directions whose grid leaves out 0", "1", "§III-B, even q_i"),
        "resolvability": Variable(
            fixed, "kl + αL/n at the grid point nearest the truth", _PER_EXAMPLE, "eq. (7)"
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
            on(*code, "sigma", "estimator"),
            "the bound's term for the dropped directions",
            _PER_EXAMPLE,
            "eq. (13), third term",
        ),
        "bound_misspecification": Variable(
            on(*misspecification, "sigma", "target"),
            "the bound's term for misspecification",
            _PER_EXAMPLE,
            "Theorem 5",
        ),
        "bound_sharp": Variable(
            fixed, "sharper bound on the resolvability", _PER_EXAMPLE, "new; refines eq. (8)"
        ),
        "epsilon1": Variable(on(*code), "spectral distance ε₁ of G from the identity", "1", "Assumption 1"),
        "coverage": Variable(share, "share of samples whose confidence bound holds", "1", "talk, confidence"),
        "coverage_low": Variable(
            share, "lower 95% Clopper–Pearson limit of coverage", "1", "talk, confidence"
        ),
        "coverage_high": Variable(
            share, "upper 95% Clopper–Pearson limit of coverage", "1", "talk, confidence"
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
}
