import numpy as np

from mdlsweep import Code, Network, fit_mdl


def study_members(d, m, seed):
    """A number from every public member of `Network`, and from each sort of code in `fit_mdl`."""
    network = Network(d, m, seed)
    (x, noise), (values, vectors) = network.sample(60, replicate=1), network.eigenpairs(4)
    y = network.features(x) @ network.target("principal") + noise / 4
    choices = {
        "gaussian": {"estimator": "mdl_gaussian"},
        "equal": {"code": Code(vectors, 0.1, 9)},
        "normal": {"code": Code(network.U[:4], 0.1, 9, variance=0.05)},
    }
    arrays = {name: getattr(network, name) for name in ("W", "U", "G", "K", "mu", "epsilon1")}
    arrays |= {name: network.target(name) for name in ("sphere", "tail", "misspecified")}
    arrays |= {"y": y, "values": values, "J": network.fisher(), "UJ": network.fisher_times(network.U)}
    for name, choice in choices.items():
        fit = fit_mdl(network.W, x, y, alpha=2, sigma=0.25, **choice)
        arrays[name] = np.append(fit.theta, fit.code_length)
    return {f"of_{name}": np.ravel(a) @ np.cos(np.arange(np.size(a))) for name, a in arrays.items()}
