# The results folder has a lock of its own that dies with its process, so a killed run needs no --unlock.
nolock: true
rerun-incomplete: true
rerun-triggers: [mtime]
keep-going: true
scheduler: greedy
quiet: [rules, host, progress]
