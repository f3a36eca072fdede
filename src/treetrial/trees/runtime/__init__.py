"""What kernels are built from, with no knowledge of trees: threads, vector loops and a heap."""
