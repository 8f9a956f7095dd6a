# mdlsweep run my.yaml --workflow-profile slurm; see docs/clusters.md.
executor: slurm
jobs: 200
local-cores: 1
retries: 2 # each with more memory and time, and only the cells that are left
latency-wait: 60
nolock: true
rerun-incomplete: true
rerun-triggers: [mtime]
keep-going: true
scheduler: greedy
