"""`treetrial.run` and `treetrial.load`: studies and their models, from Python."""
