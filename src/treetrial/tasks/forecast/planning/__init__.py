"""What `predict` does for a planner: future rows, overrides, what-ifs, totals and the order book."""
