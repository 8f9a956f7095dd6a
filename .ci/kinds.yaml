# Every kind of study on a tiny grid, for .ci/installed.
grid: {d: 3, m: 40, n: 30, alpha: 2, seeds: 2}
studies:
  gram: {}
  spectrum: {}
  risk: {estimator: [mdl, ridge]}
  linear: {design: {decaying: {m: 8, power_law: 2}}, directions: 3}
  features: {directions: 3, population: 256}
  penalty: {}
  bayes: {}
  greedy: {terms: 3}
  deep: {width: 4, depth: 2, epochs: 3}
