"""Classification: calibration, thresholds and costs."""
