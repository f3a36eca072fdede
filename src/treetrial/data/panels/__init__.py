"""Series over time: their periods, and the repairs that put each row on a grid."""
