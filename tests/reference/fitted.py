import mdlsweep


def estimator_refitted(data):
    fits = [
        mdlsweep.fit_mdl(data.weights, data.x, data.y, alpha=data.alpha, sigma=data.sigma, estimator=name)
        for name in ("mdl", "mdl_exact", "mdl_odd", "mdl_degree4")
    ]
    return sum(fit.v * (1 + fit.code_length + fit.epsilon1 + fit.predict(data.x)[0]) for fit in fits) / 100
