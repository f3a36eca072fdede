"""A planner's own numbers, kept beside the model's until the sales show which were closer."""

from pathlib import Path

import pandas as pd

from treetrial.config.study import OVERRIDE
from treetrial.data.checks import Checks
from treetrial.data.formats.labels import on_shared_levels
from treetrial.data.joins import matches
from treetrial.files import read_parquet, write_parquet
from treetrial.tasks.decision import ServedRun

MODEL = "model_prediction"


class OverrideLog:
    """The model's forecast is kept as it was, since a later one would know more than the planner did."""

    def __init__(self, path: Path, served: ServedRun) -> None:
        self._path, self._served = path, served
        self._keys = [*served.study.series, str(served.study.time)]
        self._rows = read_parquet(path)[0] if path.exists() else None
        self._changed = False
        if self._rows is not None and not self._fits(self._rows):
            self._rows = None

    def _fits(self, rows: pd.DataFrame) -> bool:
        """A study that is run again may have other keys."""
        same_keys = list(rows) == [*self._keys, MODEL, OVERRIDE]
        return (
            same_keys and rows.dtypes[self._keys[-1]] == self._served.history.dtypes[self._keys[-1]]
        )

    def add(self, rows: pd.DataFrame) -> None:
        """A row with no override withdraws an earlier one. Periods that have their sales are settled."""
        if self._rows is None and rows[OVERRIDE].isna().all():
            return
        rows = rows.loc[self._sales(rows).isna(), [*self._keys, MODEL, OVERRIDE]]
        earlier = rows[:0] if self._rows is None else self._rows
        both = pd.concat(on_shared_levels(earlier, rows), ignore_index=True)
        self._rows = both.drop_duplicates(self._keys, keep="last").dropna()
        self._changed = bool(len(self._rows) or len(earlier))

    def save(self) -> None:
        if self._changed:
            write_parquet(self._rows, {}, self._path)

    def _sales(self, rows: pd.DataFrame) -> pd.Series:
        history, study = self._served.history, self._served.study
        history = history[history[study.time] >= rows[study.time].min()]
        at = matches(rows, history, self._keys, self._served.pipeline.formats)
        return pd.Series(history[study.target].array.take(at, allow_fill=True), rows.index)

    def judge(self, new: pd.DataFrame, checks: Checks) -> None:
        """`new` are this file's rows, which may bring their own sales."""
        target, parts = self._served.study.target, []
        if self._rows is not None:
            parts.append(self._rows.assign(**{target: self._sales(self._rows)}))
        if target in new:
            parts.append(new[[*self._keys, MODEL, OVERRIDE, target]])
        if not parts:
            return
        rows = pd.concat(on_shared_levels(*parts)).dropna().drop_duplicates(self._keys)
        change = rows[OVERRIDE] - rows[MODEL]
        if len(rows):
            checks.note("overrides_judged", "", f"On {_verdict(rows, target)}")
        if (change > 0).any() and (change < 0).any():
            for word, own in ("raised", rows[change > 0]), ("lowered", rows[change < 0]):
                checks.note(
                    "overrides_judged",
                    "",
                    f"Where they {word} the forecast, on {_verdict(own, target)}",
                )


def _verdict(rows: pd.DataFrame, target: str) -> str:
    own, model = ((rows[name] - rows[target]).abs() for name in (OVERRIDE, MODEL))
    word = "helped" if own.sum() < model.sum() else "did not help"
    return (
        f"{len(rows):,} rows with sales, overrides {word}. They missed by {own.sum():,.1f} in all, and "
        f"the model by {model.sum():,.1f}; they were closer in {(own < model).sum():,}"
    )
