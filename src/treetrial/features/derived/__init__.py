"""Features that an analyst would work out from a table's own columns, one kind in each file."""
