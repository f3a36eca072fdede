"""What every grower shares: the tree and its predictor, gains, limits, losses and sampling."""
