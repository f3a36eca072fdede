"""Is the model still fit for today's file? Each finding is a note; `retrain` ones pass a limit."""

import numpy as np
import pandas as pd

from treetrial.arrays import Floats
from treetrial.experiments.resampling import Resamples
from treetrial.experiments.segments import find_segments, loss_interval
from treetrial.report.markdown import cell
from treetrial.sections import Retrain
from treetrial.serving.drift import FEWEST_ROWS, MOST_ROWS, Profile
from treetrial.serving.predictor import OVERALL, Predictor, Record, main_score
from treetrial.study import FeatureSettings
from treetrial.tables.checks import Checks
from treetrial.tables.dataset import Inputs
from treetrial.tables.labels import fold

FEWEST_PERIODS = 14


def watch(
    table: pd.DataFrame,
    inputs: Inputs,
    predicted: Floats,
    saved: Predictor,
    record: Record,
    limit: Retrain,
    checks: Checks,
) -> None:
    for feature, then, (_, column) in zip(
        saved.features, saved.profiles, inputs.features.items(), strict=True
    ):
        if is_watched(feature.name, table, saved.settings):
            watch_column(feature.name, column, then, limit, checks)
    if saved.settings.task != "forecast" or len(saved.settings.series):
        watch_column(
            "(the predictions)", main_score(predicted, saved.classes), record.scores, limit, checks
        )
    if saved.settings.target in table:
        watch_errors(table, predicted, saved, record, limit, checks)


def is_watched(name: str, table: pd.DataFrame, study: FeatureSettings) -> bool:
    """A forecast has one origin, and a few days' weather or prices are no sample."""
    if study.task != "forecast" or name in study.series:
        return True
    if name == f"{study.target}_size":
        return bool(study.series) and len(table.drop_duplicates(study.series)) >= FEWEST_ROWS
    times = table[study.time]
    days = times.dt.tz_localize(None).dt.normalize() if times.dtype.kind == "M" else times
    return name in study.known and days.nunique() >= FEWEST_PERIODS


def watch_column(
    name: str, column: pd.Series, then: Profile, limit: Retrain, checks: Checks
) -> None:
    if len(column) < FEWEST_ROWS:
        return
    drift, missing = (
        then.drift(column) if column.count() >= FEWEST_ROWS else 0.0,
        column.isna().mean(),
    )
    found = f"drift {drift:.3f} (limit {limit.drift:g})"
    checks.note("retrain_drift" if drift > limit.drift else "drift", name, found)
    moved = abs(missing - then.missing) > limit.missing
    found = f"{missing:.1%} missing or unseen, against {then.missing:.1%} in training"
    checks.note("retrain_missing" if moved else "missing", name, found)


def watch_errors(
    table: pd.DataFrame,
    predicted: Floats,
    saved: Predictor,
    record: Record,
    limit: Retrain,
    checks: Checks,
) -> None:
    """Today's error beside the test interval, overall and in each segment."""
    column = table[saved.settings.target]
    if saved.classes:
        codes = (
            column.cat.rename_categories(fold)
            .cat.set_categories(list(map(fold, saved.classes.names)))
            .cat.codes
        )
        checks.note_rows(
            "unknown_class", column[column.notna() & (codes < 0)], "had a class not in training"
        )
        column = codes.astype(float).mask(codes < 0)
    labelled = np.flatnonzero(column.notna())
    if not len(labelled):
        return
    labelled = labelled[:: -(-len(labelled) // MOST_ROWS)]
    target = column.iloc[labelled].to_numpy(int if saved.classes else float)
    resamples, predicted = Resamples.of(np.arange(len(target)), seed=0), predicted[labelled]
    tested = {(name, level): interval for name, level, *interval in record.losses}
    segments = find_segments(table.iloc[labelled], saved.segments, saved.features)
    for name, level, rows in [(*OVERALL, np.arange(len(target))), *segments]:
        if (name, level) not in tested:
            continue
        then, low, high = np.array(tested[name, level], float).tolist()
        now, at_least, _ = loss_interval(target[rows], predicted[rows], resamples.among(rows))
        # A few rows can look bad by chance, so today's own interval must clear the test's value too.
        worse = now > high * (1 + limit.error) and at_least > then and len(rows) >= FEWEST_ROWS
        place = "above" if now > high else "below" if now < low else "within"
        checks.note(
            "retrain_loss" if worse else "loss",
            f"{name} = {level}" if name else "all rows",
            f"{saved.metric} {cell(float(now))} on {len(rows):,} rows, {place} the test interval "
            f"of {cell(low)} to {cell(high)}",
        )
