"""From a new file to the rows that a saved model sees, by the code that built its training rows."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from treetrial.data.checks import Checks
from treetrial.features.dataset import Inputs
from treetrial.serving.manifest import Manifest


def needed_columns(saved: Manifest) -> list[str]:
    study = saved.settings
    if study.task != "forecast":
        return [each.name for each in saved.features]
    own = [study.current] if study.current and "current" in (study.history.forecasts or ()) else []
    return [*study.series, str(study.time), *study.known, *own]


def read_new_rows(
    path: Path, saved: Manifest, amounts: list[str], checks: Checks
) -> Iterator[pd.DataFrame]:
    """`amounts` are further columns of numbers that a decision needs."""
    study, needed = saved.settings, needed_columns(saved) + amounts
    daily = ((study.capacity and study.capacity.per_day) or study.label_delay) and study.time
    optional = [name for name in (study.id, study.target, daily, *saved.segments) if name]
    for table in saved.pipeline.read(path, needed, list(map(str, optional)), study, checks):
        saved.pipeline.refuse_blanks(table[needed_columns(saved)], checks)
        yield table


def encode_new_rows(
    table: pd.DataFrame, history: pd.DataFrame | None, saved: Manifest, checks: Checks
) -> Inputs:
    columns, references = dict(table.items()), table[[]]
    if history is not None:
        from treetrial.features.forecast.lags import features_of
        from treetrial.tasks.forecast.history import context_for

        context = context_for(table, history, saved, checks)
        wanted = {each.name for each in saved.features}
        columns = {each.name: each for each in features_of(context, wanted.__contains__, checks)}
        references = context.references().assign(silence=context.past.since())
    return Inputs(saved.pipeline.encode(columns, checks), references)
