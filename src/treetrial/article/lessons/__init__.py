"""What is often said of trees, put to the test. `course.py` says what a lesson's module holds."""

# In the order of the course, each with its folder.
LESSONS = {
    **dict.fromkeys(["depth", "split_bias", "bias_variance", "tree_correlation"], "trees"),
    **dict.fromkeys(["shrinkage", "second_order", "bins", "growth", "goss", "efb"], "boosting"),
    "missing_values": "trees",
    "target_leakage": "validation",
    "prediction_shift": "boosting",
    "time_leakage": "validation",
    **dict.fromkeys(["extrapolation", "inductive_bias"], "trees"),
    "replication": "validation",
}


def module_of(lesson: str) -> str:
    return f"{__name__}.{LESSONS[lesson]}.{lesson}"
