# The claims of Barron's talk, on which the paper's bounds rest. See docs/barron.md.
grid:
  d: 5
  n: [30, 100, 300, 1000, 3000, 1e4]
  sigma: [0.1, 1]

studies:
  # Coverage is a share of seeds, so it takes many.
  penalty:
    m: 256
    target: [principal, misspecified]
    penalty: [l1, ridge, ridge_code, bic, fisher]
    delta: [0.05, 0.2]
    seeds: 120

  # `risk` is here for the figure that sets Bayes beside MDL on the same data.
  bayes: {m: [256, 1024], test_points: 512, seeds: 10}
  risk: {m: [256, 1024], alpha: 2, seeds: 10}

  greedy:
    n: [250, 1000, 4000]
    target: [sparse, dense, outside]
    method: [relaxed, stepwise, omp]
    terms: {from: 1, to: 128, factor: 2}
    seeds: 8

  deep:
    width: 32
    depth: [1, 2, 3]
    n: [30, 300, 3000]
    sigma: [0.03, 1]
    delta: [0.05, 0.2]
    seeds: 6
