"""What the Snakemake rules call: plans, checksums and workers."""
