# These override a site's --profile, so none of them may be a limit that a cluster would set.

# Jobs are short: solving for the best order would take longer than running them.
scheduler: greedy
# The workflow holds a lock that dies with its process, and outputs appear only when whole.
nolock: true
rerun-incomplete: true
# One study's bad input does not hold up the others.
keep-going: true
# Listing every folder above a study's data could take longer than the run.
max-inventory-time: 0
