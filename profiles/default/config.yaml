# Rules hand their scripts to warm worker processes, so they need no process of their own.
force-use-threads: true
# Jobs are short: solving for the best order would take longer than running them.
scheduler: greedy
# The workflow holds a lock that dies with its process, and outputs appear only when whole.
nolock: true
rerun-incomplete: true
# A run does not exit until one such timespan after its last job. ("ms" reads as minutes.)
max-jobs-per-timespan: 100/0s
# One study's bad input does not hold up the others.
keep-going: true
