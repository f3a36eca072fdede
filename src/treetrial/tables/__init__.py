"""From a file to the rows that models see."""
