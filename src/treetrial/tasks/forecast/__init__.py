"""Forecasts: backtests, quantiles and orders."""
