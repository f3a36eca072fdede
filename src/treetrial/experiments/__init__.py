"""Further questions that a study can ask, each in a file of its own."""
