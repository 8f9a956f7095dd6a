# General linear regression (§III), and the estimators that MDL is compared with. See docs/linear.md.
grid:
  alpha: 2
  seeds: 12

studies:
  linear:
    design:
      decay: {m: 200, power_law: 2}
      steep: {m: 200, exponential: 0.5}
      diabetes: {table: data/diabetes.csv, response: progression}
    directions: [1, 2, 3, 4, 5, 7, 10, 15, 20, 30, 50, 100, 200]
    n: [100, 1e3, 1e4]
    target: [principal, response]
    estimator: [mdl, mdl_odd, mdl_gaussian, least_squares]

  estimators:
    kind: risk
    d: 4
    m: 400
    n: [30, 100, 300, 1e3, 3e3, 1e4, 3e4]
    sigma: [0.05, 1]
    target: [principal, tail]
    estimator: [mdl, mdl_exact, mdl_odd, mdl_degree4, mdl_gaussian, least_squares, ridge, min_norm, gradient_descent]
    seeds: 6
