"""Lessons on leaks and on comparing models."""
