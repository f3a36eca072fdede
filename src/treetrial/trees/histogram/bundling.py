"""Exclusive feature bundling: features that are rarely set together can share one column."""

from dataclasses import dataclass

import numpy as np

from treetrial.arrays import Ints
from treetrial.trees.histogram.binning import Bins

MAX_DENSITY = 0.5  # A feature with a larger share of rows outside its commonest bin is not bundled.
SAMPLE_ROWS = 1000
MAX_TRIES = 100


@dataclass
class Bundle:
    features: list[int]
    defaults: list[int]  # each feature's commonest bin, which the shared column does not record
    size: int = 1  # bins; bin 0 means that every feature is in its default bin


def find_bundles(bins: list[Bins], conflict_rate: float) -> list[Bundle]:
    """Greedily, densest first: each feature joins the first bundle that it rarely collides with."""
    rows = len(bins[0].codes)
    sparse = [(feature, *found) for feature, each in enumerate(bins) if (found := _if_sparse(each))]
    sparse.sort(key=lambda each: -_count(each[2]))
    bundles: list[Bundle] = []
    taken: list[Ints] = []  # for each bundle, the rows in use as bits
    budget: list[int] = []  # for each bundle, how many more conflicts it may take
    for feature, default, used in sparse:
        size = bins[feature].size
        with_room = [at for at, bundle in enumerate(bundles) if bundle.size + size <= 256]
        fitting = (at for at in with_room[-MAX_TRIES:] if _count(taken[at] & used) <= budget[at])
        if (at := next(fitting, len(bundles))) == len(bundles):
            bundles.append(Bundle([], []))
            taken.append(np.zeros_like(used))
            budget.append(int(conflict_rate * rows))
        budget[at] -= _count(taken[at] & used)
        taken[at] |= used
        bundles[at].features.append(feature)
        bundles[at].defaults.append(default)
        bundles[at].size += size
    return [bundle for bundle in bundles if len(bundle.features) > 1]


def _if_sparse(bins: Bins) -> tuple[int, Ints] | None:
    """For a sparse feature, its commonest bin and a bitset of the rows that are in other bins."""
    if bins.categorical or not 1 < bins.size <= 128:
        return None
    counts = np.bincount(bins.codes[:: max(1, len(bins.codes) // SAMPLE_ROWS)])
    if counts.max() < (1 - MAX_DENSITY) * counts.sum():
        return None
    return int(counts.argmax()), np.packbits(bins.codes != np.uint8(counts.argmax()))


def _count(bits: Ints) -> int:
    return int(np.bitwise_count(bits).sum())


def bundled_codes(bundle: Bundle, bins: list[Bins]) -> Ints:
    """Each feature's bins follow the last one's. In a conflict the later feature wins."""
    codes, first = np.zeros_like(bins[bundle.features[0]].codes), 1
    for feature, default in zip(bundle.features, bundle.defaults, strict=True):
        column = bins[feature].codes
        np.maximum(codes, (column + np.uint8(first)) * (column != default), out=codes)
        first += bins[feature].size
    return codes
