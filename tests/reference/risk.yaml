grid:
  target: [principal, sphere, tail, misspecified]
  estimator: [mdl, mdl_exact, mdl_odd, mdl_degree4, least_squares, ridge, min_norm, gradient_descent]
  alpha: 2
  seeds: 1

studies:
  exact: {kind: risk, d: 3, m: 120, n: [4, 300], sigma: 0.3}
  sampled: {kind: risk, d: 2, m: 60, n: 1100, exact_width: 0, target: [principal, tail, misspecified]}
  narrow: {kind: risk, d: 3, m: [5, 12], n: 20, target: [principal, tail]}
  replicates: {kind: risk, d: 2, m: 1100, n: 50, alpha: [1.2, 4], replicates: 2, target: sphere, estimator: [mdl, ridge]}
  search: {kind: risk, d: 5, m: 300, n: [12, 30, 200], sigma: [0.01, 0.1], target: sphere, estimator: mdl}
  plugins:
    kind: risk
    plugins: [own.py, fitted.py, closed_forms.py]
    d: 3
    m: 120
    n: 40
    target: [principal, layer, wave]
    estimator: [mdl, ridge, noisy, refitted, forms]
