"""What differs between classification, regression and forecasting."""
