# Every claim of the paper, each somewhere that it is not vacuous. docs/findings.md has the results.
grid:
  d: [5, 10]
  alpha: 2

studies:
  # Lemmas 1 and 2, and Assumption 1
  gram:
    m: [300, 1e3, 3e3, 1e4, 3e4, 1e5, 3e5]
    seeds: 400
    delta: [0.1, 0.2]
    epsilon: [0.1, 0.5]
  # Lemma 3's bound is 0 below m = 4.6e7, even at d = 5 and epsilon = 0.9
  gram_wide: {kind: gram, d: 5, m: 1e8, seeds: 8, delta: 0.01, epsilon: 0.9}

  # The eigenvalue groups, and their share of the trace
  spectrum: {m: [{from: 256, to: 16384, factor: 4}, 1e6, inf], seeds: 12}

  # Theorems 1, 2, 4 and 5, Corollary 1 and the sharp bound, for each network
  risk:
    m: [1024, 4096]
    n: [100, 300, 1e3, 3e3, 1e4, 3e4]
    alpha: [1.1, 2, 4]
    target: [principal, tail, misspecified]
    estimator: [mdl, mdl_exact, mdl_gaussian]
    seeds: 12
    replicates: 8
  # Independence of m. Theorem 4 says more than predicting 0 does only with a wide network and a large alpha
  width:
    kind: risk
    d: 5
    m: [{from: 256, to: 262144, factor: 4}, inf]
    n: [1e3, 1e4]
    alpha: [2, 8]
    target: [principal, misspecified]
    seeds: 12
    replicates: 4
  # Theorem 4 at a width where Lemma 3 proves its assumption, with probability 0.54 for epsilon = 0.9.
  # Each example costs 5 GFLOP, so the sample is just large enough for the bound to say something.
  proved_width:
    kind: risk
    d: 5
    m: [1e8, inf]
    n: [300, 900]
    alpha: [2, 4]
    target: [principal, tail]
    seeds: 4
    replicates: 2
  # The growth with d
  dimension: {kind: risk, d: [5, 7, 10, 14, 20], m: 4096, n: 1e4, seeds: 6, replicates: 3}
  # The confidence bound: to show a probability of 0.99 takes 368 samples of each network
  confidence: {kind: risk, d: 5, m: 1024, n: [100, 1e3], seeds: 4, replicates: 400}

  # Theorem 2 and Corollary 1 beyond networks
  linear:
    design: {decay: {m: 200, power_law: 2}}
    directions: [2, 5, 10, 20, 50]
    n: [100, 1e3, 1e4]
    target: [principal, tail]
    estimator: [mdl, mdl_gaussian]
    seeds: 4
    replicates: 8
