grid:
  d: 3
  seeds: 1

studies:
  penalty:
    m: 30
    n: [12, 100]
    target: [principal, sphere, tail, misspecified]
    penalty: [l1, ridge, ridge_code, bic, fisher]
  sampled: {kind: penalty, m: [5, 20], n: 50, sigma: 0.1, tau: 0.5, penalty: [l1, bic], exact_width: 0, radius: 1}
  bayes: {m: [5, 200], n: [10, 64, 300], target: [principal, sphere, tail, misspecified], test_points: 32}
  unbounded: {kind: bayes, m: 30, n: 100, sigma: 0.1, tau: 2, exact_width: 0, test_points: 32}
  greedy:
    n: [10, 100]
    target: [sparse, dense, outside]
    method: [relaxed, stepwise, omp]
    terms: [1, 20]
    atoms: 256
    test_points: 64
  # Few iterations, since training magnifies differences of rounding.
  deep: {width: 4, depth: [1, 3], n: [5, 60], epochs: 5, test_points: 64}
