"""What is often said of trees, put to the test. `course.py` says what a lesson's module holds."""

# In the order of the course.
NAMES = (
    "depth",
    "split_bias",
    "bias_variance",
    "tree_correlation",
    "shrinkage",
    "second_order",
    "bins",
    "growth",
    "goss",
    "efb",
    "missing_values",
    "target_leakage",
    "prediction_shift",
    "time_leakage",
    "extrapolation",
    "inductive_bias",
    "replication",
)
