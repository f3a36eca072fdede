"""Library adapters and baselines, behind one interface."""
