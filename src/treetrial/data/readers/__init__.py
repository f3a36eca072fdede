"""From a file to a grid of cells."""
