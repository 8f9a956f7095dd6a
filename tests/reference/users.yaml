grid:
  d: 3
  m: 60
  n: 40
  alpha: 2
  seeds: 1

studies:
  network: {plugins: users.py}
  shapes: {plugins: users.py, k: [0, 1, 3], label: [a, b]}
  codes: {kind: risk, plugins: users.py, target: [principal, tail], estimator: [six, peaked, whole, mdl_gaussian]}
  features:
    plugins: [users.py, own.py]
    m: 20
    activation: [relu, abs, softplus, tanh, cubed]
    bias: [0, 1]
    inputs: [gaussian, uniform, student]
    directions: 3
    population: 64
  targets:
    kind: features
    plugins: [users.py, own.py]
    m: [20, 300]
    directions: 3
    population: 256
    target: [principal, sphere, tail, misspecified, layer, wave]
    estimator: [mdl, mdl_odd, mdl_gaussian, least_squares, noisy, peaked]
  designs: {kind: linear, plugins: users.py, design: {decay: {m: 6, power_law: 1}}, directions: 4, estimator: peaked}
  wide: {kind: risk, plugins: users.py, m: [200, inf], exact_width: 100, n: 5, sigma: [1e-8, 1], estimator: [mdl, six]}
