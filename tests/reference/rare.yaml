grid:
  alpha: 2
  seeds: 1

studies:
  dependent: {kind: risk, d: 2, m: 200, n: [1, 150, 400], estimator: [min_norm, ridge]}
  chained: {kind: spectrum, d: 3, m: [1200, 1900]}
  shared: {kind: risk, d: 3, m: [1200, 1900], n: 30, target: [principal, sphere]}
  interrupted: {kind: risk, d: 5, m: 300, n: [3, 14], sigma: 0.03, target: sphere, search_nodes: 20000}
  formats:
    kind: linear
    design:
      short: {table: short.npy}
      parquet: {table: table.parquet, response: y}
      european: {table: european.csv, ignore: note}
    directions: 2
    n: 20
  sampled: {kind: penalty, d: 3, m: 20, n: 50, penalty: [ridge, fisher], exact_width: 0}
  single: {kind: risk, d: 5, m: [1200, 1900], n: 30, target: [principal, tail]}
