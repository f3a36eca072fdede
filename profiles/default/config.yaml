# These override a site's --profile, so none of them may be a limit that a cluster would set.

# Rules hand their scripts to warm worker processes, so they need no process of their own.
force-use-threads: true
# Jobs are short: solving for the best order would take longer than running them.
scheduler: greedy
# The workflow holds a lock that dies with its process, and outputs appear only when whole.
nolock: true
rerun-incomplete: true
# One study's bad input does not hold up the others.
keep-going: true
# Tickets are written while the graph is built, so a cached listing of their folder would miss some.
max-inventory-time: 0
