"""From a typed table to the features that models see."""
