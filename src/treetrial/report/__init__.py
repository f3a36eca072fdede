"""Pages and summaries, made from the result tables alone."""
