"""Experiments and decisions: tables in, a tidy table out."""
