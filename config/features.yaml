# Does independence of the width survive other activations, a bias and other inputs? See docs/features.md.
grid:
  d: 5
  population: 2048
  n: 1000
  alpha: 2
  estimator: [mdl, mdl_gaussian]
  seeds: 8
  replicates: 8

studies:
  features:
    m: [256, 1024, 4096]
    activation: [relu, leaky_relu, abs, softplus, gelu, tanh]
    bias: [0, 1]
    directions: [6, 20]

  inputs:
    kind: features
    m: [256, 1024, 4096, 16384]
    inputs: [uniform, student]
    directions: 20
