grid:
  alpha: 2
  seeds: 1

studies:
  network_codes:
    kind: risk
    plugins: codes.py
    d: 3
    m: 60
    n: [4, 300]
    sigma: [1e-4, 0.3]
    target: [principal, misspecified]
    estimator: [mdl_gaussian, oblique]
  design_codes:
    kind: linear
    plugins: codes.py
    design: {power: {m: 12, power_law: 2}, table: {table: table.csv, response: y, ignore: id}}
    directions: 3
    n: 50
    target: [sphere, response]
    estimator: [mdl_gaussian, oblique]
  network_small_noise: {kind: risk, d: 2, m: 20, n: 5, sigma: 1e-6, target: [principal, tail], seeds: [1]}
  design_small_noise:
    {kind: linear, design: {power: {m: 12, power_law: 2}}, directions: 2, n: 2, sigma: 1e-6, seeds: 3}
  members: {plugins: members.py, d: 3, m: [40, 300]}
