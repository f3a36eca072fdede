# Each job of the workflow becomes a Slurm job, with the threads and memory that its rule declares.
# Add your site's own with: --default-resources slurm_account=NAME slurm_partition=NAME
executor: slurm
jobs: 100
# sacct needs an accounting database, which not every cluster has.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 2
latency-wait: 60
default-resources:
  runtime: 240
