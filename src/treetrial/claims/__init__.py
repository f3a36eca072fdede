"""The published numbers, recomputed."""
