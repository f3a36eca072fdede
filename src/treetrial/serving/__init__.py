"""From a saved study to predictions on a new file."""
