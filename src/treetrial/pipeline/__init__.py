"""What the Snakemake rules call: plans, tickets and workers."""
