"""The study's schema, and reading a study from its file."""
