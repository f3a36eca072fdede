"""Models that apply to a forecast alone."""
