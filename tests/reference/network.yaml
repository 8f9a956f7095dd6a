studies:
  gram: {d: [2, 5, 12], m: [3, 200, 3500], seeds: 1}
  leading: {kind: spectrum, d: [2, 4, 14], m: [4, 130, 700], seeds: 1}
  wide: {kind: spectrum, d: 3, m: 2300, seeds: 1}
  all: {kind: spectrum, d: 3, m: [12, 60], ranks: all, seeds: 1}
  few: {kind: spectrum, d: 3, m: 60, ranks: 4, seeds: 1}
