"""The ways in which labels go wrong."""

from dataclasses import replace

import numpy as np

from treetrial.arrays import Flags, Ints
from treetrial.features.dataset import Rows

MOST_IN_SEGMENT = 0.5  # A segment with more errors than this would teach the opposite.


def contaminate(
    rows: Rows,
    kind: str,
    rate: float,
    size: float,
    random: np.random.Generator,
    n_classes: int = 0,
    positive: int | None = None,
    segment: Flags | None = None,
) -> Rows:
    """`rate` is a share of the rows; for `missed`, of the positives."""
    target, count = rows.target.copy(), round(rate * len(rows.target))
    among: Ints = np.arange(len(target))
    if kind == "missed":
        among = np.flatnonzero(target == positive)
        count = round(rate * len(among))
    elif kind == "segment":
        assert segment is not None
        among = np.flatnonzero(segment)
        count = min(count, int(MOST_IN_SEGMENT * len(among)))
    chosen = among[random.choice(len(among), count, replace=False)]
    match kind:
        case "shock":
            target[chosen] += random.choice([-1, 1], count) * size * rows.target.std(ddof=1)
        case "unit":
            target[chosen] *= size
        case "duplicate":
            return rows.take(np.sort(np.append(among, np.repeat(chosen, round(size)))))
        case _:
            target[chosen] = (target[chosen] + random.integers(1, n_classes, count)) % n_classes
            # Libraries cannot learn a class that has lost every row, so its rows are put back.
            while (lost := ~np.isin(rows.target, target)).any():
                target[lost] = rows.target[lost]
    return replace(rows, target=target)
