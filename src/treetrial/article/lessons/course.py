"""Running a lesson, and judging its claims.

A lesson's module has a docstring, whose first line is its title; `PANELS`, with each plot's axis
labels; `measure(draw)`, which yields points from one seed; and `claims(found)`, which yields each
claim with a margin for every seed that is positive where the claim holds.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from treetrial.arrays import Floats
from treetrial.article.lessons import module_of
from treetrial.article.lessons.samples import Draw
from treetrial.streams import stream
from treetrial.threads import map_in_threads

SEEDS = 20
TINY_SEEDS, TINY_SCALE = 3, 0.1
COLUMNS = ["seed", "panel", "method", "x", "value"]
type Points = Iterator[tuple[str, str, float | str, float]]
type Found = Callable[[str, str, float | str], Floats]
type Claims = Iterator[tuple[str, str, Floats]]  # the claim, what its margin is, and the margins


@dataclass(frozen=True)
class Lesson:
    name: str

    @property
    def module(self) -> ModuleType:
        return import_module(module_of(self.name))

    def run(self, tiny: bool, threads: int) -> pd.DataFrame:
        def one(seed: int) -> list[tuple[object, ...]]:
            draw = Draw(seed, stream(seed, self.name), TINY_SCALE if tiny else 1)
            points = self.module.measure(draw)
            return [(seed, panel, method, str(x), float(y)) for panel, method, x, y in points]

        seeds = range(TINY_SEEDS if tiny else getattr(self.module, "SEEDS", SEEDS))
        found = map_in_threads(one, seeds, threads)
        return pd.DataFrame([row for rows in found for row in rows], columns=COLUMNS)

    def verdicts(self, table: pd.DataFrame) -> pd.DataFrame:
        values = {key: own.to_numpy() for key, own in table.groupby(COLUMNS[1:4])["value"]}
        rows = []
        claims = self.module.claims(lambda panel, method, x: values[panel, method, str(x)])
        for claim, margin, margins in claims:
            value, low, high = interval(margins)
            verdict = "supported" if low > 0 else "contradicted" if high < 0 else "undecided"
            rows.append((claim, verdict, margin, value, low, high))
        return pd.DataFrame(rows, columns=["claim", "verdict", "margin", "value", "low", "high"])


def interval(values: Floats) -> tuple[float, float, float]:
    """The mean over seeds, with its 95% limits."""
    mean = np.mean(values)
    reach = stdtrit(len(values) - 1, 0.975) * np.std(values, ddof=1) / np.sqrt(len(values))
    return float(mean), float(mean - reach), float(mean + reach)
