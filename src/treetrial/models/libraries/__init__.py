"""Adapters for other libraries' trees."""
