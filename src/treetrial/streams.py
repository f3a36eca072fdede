"""Random streams that do not disturb each other."""

import numpy as np


def stream(seed: int, name: str) -> np.random.Generator:
    """The same seed and name give the same draws, whatever else has been drawn."""
    return np.random.default_rng([seed, *name.encode()])
