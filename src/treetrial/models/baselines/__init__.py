"""Simple models that a tree model has to beat."""
