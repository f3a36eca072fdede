"""One implementation of each metric, so that every model is scored alike."""
