"""A forecast's transformers, and what they know of each row at its origin."""
