# A first look at all three results. `mdlsweep plan` shows what it costs; docs/config.md has every key.
# Extend any axis and run again: only the new cells are computed.

grid: # inherited by each study that has the axis
  d: [5, 10]
  m: {from: 256, to: 4096, factor: 4} # or {from, to, step}, a list, or one value
  n: [100, 300, 1e3, 1e4]
  alpha: [1.1, 2, 4]
  seeds: 17 # a count, or a list of seeds. It takes 17 to show a probability of 0.8

studies: # one cube each
  # How nearly orthonormal are the D directions? (Lemmas 1 to 3)
  gram: {m: [1e3, 1e4, 1e5], seeds: 400, delta: [0.05, 0.1], epsilon: [0.1, 0.5]}
  # The Fisher matrix's exact eigenvalues beside their approximation (Corollary 2)
  spectrum: {ranks: leading}
  # The risk of the paper's codes beside their bounds (Theorem 4, Corollary 1), and of a Gaussian code
  risk: {sigma: 1, target: [principal, tail], estimator: [mdl, mdl_exact, mdl_gaussian]}
  # Theorems 4 and 5 beat predicting 0 only with a wide network and a large alpha
  wide: {kind: risk, d: 5, m: 1e5, n: 1e4, alpha: 8, target: [principal, misspecified], seeds: 6, delta: 0.5}
