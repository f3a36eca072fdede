"""What the learners share: the estimator interface, the boosting loop, export and saving."""
