"""`treetrial init`: a commented study, from a look at the files."""
