"""The published study and its lessons, recomputed."""
