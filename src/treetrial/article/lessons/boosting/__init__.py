"""Lessons on boosting."""
