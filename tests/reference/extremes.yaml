grid:
  seeds: 1

studies:
  limit: {kind: gram, d: [3, 12], m: [500, inf]}
  wide: {kind: spectrum, d: 3, m: [400, inf], exact_width: 100}
  unbounded: {kind: risk, d: 2, m: inf, n: 20, alpha: 2, target: [principal, sphere, tail, misspecified]}
  noisy: {kind: bayes, d: 2, m: 6, n: 3, sigma: 1e8, test_points: 4}
  half_defined: {kind: penalty, d: 2, m: 5, n: 3, target: [sphere, tail], penalty: [ridge, fisher]}
  partly_defined: {kind: risk, d: 2, m: [3, 5], n: 3, alpha: 2, target: tail, estimator: [mdl, mdl_gaussian, mdl_degree4]}
  above_rank: {kind: linear, design: {two: {m: 2, power_law: 1}}, directions: [1, 3], n: 3, alpha: 2, target: [sphere, tail]}
  quiet: {kind: risk, d: 2, m: 20, n: [3, 5], alpha: 2, sigma: 1e-8, target: [principal, tail], estimator: [mdl, mdl_gaussian]}
  tables:
    kind: linear
    design: {titled: {table: titled.txt}, tied: {table: tied.csv}, decay: {m: 4, power_law: 1}}
    directions: 2
    n: [2, 30]
    alpha: 2
    sigma: [1e-8, 1]
    estimator: [mdl, mdl_gaussian]
