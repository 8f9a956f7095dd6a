studies:
  linear:
    plugins: own.py
    design:
      power: {m: 12, power_law: 2}
      exponential: {m: 8, exponential: 0.5, signal_rank: 2}
      listed: {eigenvalues: [3, 0, 1, 0.5]}
      table: {table: table.csv, response: y, ignore: id}
      raw: {table: table.csv, ignore: [id, y], standardize: false}
    directions: [2, 4]
    n: [3, 2100]
    alpha: 2
    target: [principal, sphere, tail, response]
    estimator: [mdl, mdl_odd, least_squares, noisy]
    seeds: 1
