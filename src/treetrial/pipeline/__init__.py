"""What the Snakemake rules call: the plan, checksums and workers."""
