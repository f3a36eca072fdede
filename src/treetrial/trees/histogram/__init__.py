"""Growing a tree on histograms of binned columns, as LightGBM does."""
