"""ETS and Theta, fitted afresh at every origin, so that their forecasts can serve as features."""
