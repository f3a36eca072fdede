"""A series with no history borrows its level from those that share its attributes."""

import numpy as np
import pandas as pd

from treetrial.arrays import Floats, Ints
from treetrial.data.panels.grid import Panel

PASSES = 5
SHRINKAGE = 0.5  # An attribute's effect is pulled towards none by so many series' worth.
USUAL_DOUBT = 0.7  # in the logarithm of a level, where few series can show it


def borrowed_levels(
    panel: Panel, demand: Floats, rows: pd.DataFrame, origin: Ints, attributes: list[str]
) -> tuple[Floats, Floats]:
    """Each row's level, and the standard error of its logarithm, from the series that sold lately."""
    present, first = np.unique(panel.series, return_index=True)
    # Broad attributes come first, so that narrow ones explain only what those leave.
    names = sorted(attributes, key=lambda name: panel.table[name].nunique())
    codes = [panel.table[name].cat.codes.to_numpy(int)[first] + 1 for name in names]
    wanted = [rows[name].cat.codes.to_numpy(int) + 1 for name in names]
    found, long = np.full((2, len(rows)), np.nan), panel.frequency.step.long
    for now, at in pd.Series(origin).groupby(origin).indices.items():
        recent = demand[present, max(now + 1 - long, 0) : max(now + 1, 0)]
        levels = np.nansum(recent, axis=1) / np.maximum(np.isfinite(recent).sum(axis=1), 1)
        if (live := levels > 0).any():
            own, new = [each[live] for each in codes], [each[at] for each in wanted]
            found[0, at], found[1, at] = _by_attributes(np.log(levels[live]), own, new)
    return np.exp(found[0]), found[1]


def _by_attributes(logs: Floats, own: list[Ints], new: list[Ints]) -> tuple[Floats, Floats]:
    """A sum of shrunken effects, one for each attribute, found by backfitting."""
    centre = float(np.median(logs))
    left, sizes = logs - centre, [max(a.max(), b.max()) + 1 for a, b in zip(own, new, strict=True)]
    counts = [np.bincount(codes, minlength=size) for codes, size in zip(own, sizes, strict=True)]
    effects = [np.zeros(size) for size in sizes]
    for _ in range(PASSES):
        for codes, count, effect in zip(own, counts, effects, strict=True):
            left += effect[codes]
            effect[:] = np.bincount(codes, left, len(effect)) / (count + SHRINKAGE)
            left -= effect[codes]
    level, unexplained = np.asarray(centre), np.asarray(np.mean(left**2))
    for known, codes, count, effect in zip(own, new, counts, effects, strict=True):
        level = level + effect[codes]
        # An effect is uncertain as far as few series have shown it.
        doubt = SHRINKAGE / (count[codes] + SHRINKAGE)
        unexplained = unexplained + doubt * np.mean(effect[known] ** 2) * (1 + SHRINKAGE) ** 2
    return level, np.sqrt((len(logs) * unexplained + 2 * USUAL_DOUBT**2) / (len(logs) + 2))
