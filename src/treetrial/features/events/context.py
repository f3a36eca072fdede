"""Some rows, with the log of events that they belong to."""

from functools import cache

import numpy as np
import pandas as pd

from treetrial.arrays import Floats, Ints
from treetrial.config.study import FeatureSettings
from treetrial.features.events.plan import DAY, EventPlan, as_numbers
from treetrial.features.events.timeline import Timeline
from treetrial.features.transformers import Context


class EventContext(Context):
    def __init__(
        self,
        rows: pd.DataFrame,
        log: pd.DataFrame,
        at: Ints,
        plan: EventPlan,
        study: FeatureSettings,
    ) -> None:
        """`at` holds the rows' positions in the log."""
        super().__init__(rows, study)
        self.log, self.at, self.plan = log, at, plan
        self.unit = DAY if log[study.time].dtype.kind == "M" else 1.0  # of `label_delay`
        self.timeline, self.totals = cache(self._timeline), cache(self._totals)

    def _timeline(self, *entities: str) -> Timeline:
        """Of each value of one entity, of each pair of values of two, or with none of all rows."""
        keys = np.zeros(len(self.log), np.int64)
        for column in (self.log[name] for name in entities):
            is_label = column.dtype == "category"
            codes = column.cat.codes.to_numpy() if is_label else pd.factorize(column)[0]
            keys = np.where((keys < 0) | (codes < 0), -1, keys * (int(codes.max()) + 1) + codes)
        if len(entities) > 1:
            keys[keys >= 0] = pd.factorize(keys[keys >= 0])[0]
        return Timeline(keys, as_numbers(self.log[self.study.time]))

    def values(self, name: str, *entities: str) -> Floats:
        """A column on the entity's timeline. A class counts as 1 if it is the positive one."""
        column = self.log[name]
        if column.dtype == "category":
            column = (column == self.plan.positive).where(column.notna())
        return column.to_numpy(float)[self.timeline(*entities).order]

    def _totals(self, name: str, *entities: str) -> Floats:
        return self.timeline(*entities).totals(self.values(name, *entities))

    def for_rows(self, timeline: Timeline, values: Floats) -> Floats:
        return timeline.restored(values)[self.at]
