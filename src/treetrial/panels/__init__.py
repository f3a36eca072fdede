"""Series over time: repairs, features as of an origin, and the rows of a backtest."""
