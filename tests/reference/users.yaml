grid:
  d: 3
  m: 60
  n: 40
  alpha: 2
  seeds: 1

studies:
  network: {plugins: users.py}
  shapes: {plugins: users.py, k: [0, 1, 3], label: [a, b]}
  codes: {kind: risk, plugins: users.py, target: [principal, tail], estimator: [six, peaked, mdl_gaussian]}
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
    plugins: own.py
    m: [20, 300]
    directions: 3
    population: 256
    target: [principal, sphere, tail, misspecified, layer, wave]
    estimator: [mdl, mdl_odd, mdl_gaussian, least_squares, noisy]
