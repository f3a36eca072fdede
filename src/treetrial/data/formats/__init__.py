"""How each column is written. A format is settled on the training file, and then never changes."""
