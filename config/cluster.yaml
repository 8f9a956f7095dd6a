# Thousands of core-hours: for a cluster (docs/clusters.md). `mdlsweep plan` shows the cost on any machine.

grid:
  seeds: 64

studies:
  # Lemma 3's own bound is 0 until m passes 3.7e7 / epsilon² at d = 5, and 2.6e8 / epsilon² at d = 6.
  gram:
    d: [5, 6, 7]
    m: {from: 1e3, to: 1e11, factor: 10}
    seeds: 400
    delta: [0.001, 0.01, 0.05, 0.1]
    epsilon: [0.05, 0.1, 0.25, 0.5]
  spectrum:
    d: [5, 10, 15]
    m: [{from: 4096, to: 262144, factor: 4}, 1e7, 1e9, inf]
  # Is the risk independent of m over three decades, and beyond?
  risk:
    d: [5, 10, 15]
    m: [{from: 1e3, to: 1e6, factor: 10}, inf]
    n: {from: 1e2, to: 1e6, factor: 10}
    alpha: [1.1, 2, 4]
    target: [principal, tail, misspecified]
    replicates: 8
    exact_width: 1e5

run:
  shards: 64
  cpus: 16
