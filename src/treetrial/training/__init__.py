"""Fitting: folds, tuning, ensembles and the refit."""
