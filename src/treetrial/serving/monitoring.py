"""Is the model still fit for today's file? Each finding is a note; `retrain` ones pass a limit."""

import numpy as np
import pandas as pd

from treetrial.config.sections import Retrain
from treetrial.data.checks import Checks
from treetrial.data.maturity import label_times
from treetrial.errors import listing
from treetrial.evaluation.bootstrap import Bootstrap
from treetrial.evaluation.metrics.registry import METRICS
from treetrial.evaluation.segments import find_segments, interval_of
from treetrial.formatting import rounded
from treetrial.serving.drift import FEWEST_ROWS, MOST_ROWS, Histogram
from treetrial.serving.manifest import OVERALL, Manifest, ModelRecord, main_score
from treetrial.tasks.decision import Batch

MOST_IDS = 2_000_000


class Monitor:
    """Sees every batch, and keeps a fair sample of their rows."""

    def __init__(self, saved: Manifest, checks: Checks) -> None:
        self._saved, self._checks, self._random = saved, checks, np.random.default_rng(0)
        self._sample: Batch | None = None
        self._draws, self._ids = np.empty(0), list[pd.Series]()
        self.rows = self._fallbacks = 0

    def see(self, batch: Batch) -> None:
        study, table = self._saved.settings, batch.table
        self.rows += len(table)
        self._fallbacks += int(batch.fallback.sum())
        if study.id in table and sum(map(len, self._ids)) < MOST_IDS:
            self._ids.append(table[study.id].dropna())
        elif study.id and study.id not in table:
            message = "The id column is missing; rows are numbered instead"
            self._checks.note("missing_column", study.id, message)
        if keys := self._saved.task.keys(study):
            repeats = table[study.time][table.duplicated(keys)].dropna()
            self._checks.note_rows("duplicate_ids", repeats, "repeat a series and time")
        # The rows with the lowest of all the draws so far.
        draws = self._random.random(len(table))
        bar = np.sort(np.append(self._draws, draws))[:MOST_ROWS][-1]
        new, old = np.flatnonzero(draws <= bar), np.flatnonzero(self._draws <= bar)
        drawn = batch.take(new)
        self._sample = self._sample.take(old).followed_by(drawn) if self._sample else drawn
        self._draws = np.append(self._draws[old], draws[new])

    def report(self, record: ModelRecord, limit: Retrain) -> None:
        saved, checks, sample = self._saved, self._checks, self._sample
        assert sample
        if self._fallbacks:
            message = f"{self._fallbacks:,} rows could not be scored, and got the baseline"
            checks.note("fallback", "", message)
        if self._ids and len(repeated := (ids := pd.concat(self._ids))[ids.duplicated()]):
            examples = listing(map(repr, repeated[:3]))
            checks.note_rows("duplicate_ids", repeated, f"repeat an id, such as {examples}")
        columns = sample.inputs.features.items()
        for feature, then, (_, column) in zip(saved.features, saved.profiles, columns, strict=True):
            if saved.task.is_watched(feature.name, sample.table, saved.settings):
                watch_column(feature.name, column, then, limit, checks)
        if saved.task.is_watched(None, sample.table, saved.settings):
            scores = main_score(sample.predicted, saved.classes)
            watch_column("(the predictions)", scores, record.scores, limit, checks)
        if saved.settings.target in sample.table:
            watch_errors(sample, saved, record, limit, checks)


def watch_column(
    name: str, column: pd.Series, then: Histogram, limit: Retrain, checks: Checks
) -> None:
    if len(column) < FEWEST_ROWS:
        checks.note("few_rows", "", "There are too few rows to check for drift.")
        return
    drift = then.drift(column) if column.count() >= FEWEST_ROWS else 0.0
    missing = column.isna().mean()
    found = f"drift {drift:.3f} (limit {limit.drift:g})"
    checks.note("retrain_drift" if drift > limit.drift else "drift", name, found)
    moved = abs(missing - then.missing) > limit.missing
    found = f"{missing:.1%} missing or unseen, against {then.missing:.1%} in training"
    checks.note("retrain_missing" if moved else "missing", name, found)


def watch_errors(
    sample: Batch,
    saved: Manifest,
    record: ModelRecord,
    limit: Retrain,
    checks: Checks,
) -> None:
    """Today's error beside the test interval, overall and in each segment."""
    table, scales = sample.table, sample.inputs.metadata.scales
    column = table[saved.settings.target]
    if saved.settings.label_delay:
        times = table.get(saved.settings.time)
        mature = times is not None and label_times(times, saved.settings) <= times.max()
        column = column.where(pd.Series(mature, column.index))
    if saved.classes:
        codes = column.cat.set_categories(saved.classes.names).cat.codes
        unknown = column[column.notna() & (codes < 0)]
        checks.note_rows("unknown_class", unknown, "had a class not in training")
        column = codes.astype(float).mask(codes < 0)
    weights = table.get(saved.settings.weight, pd.Series(1.0, table.index))
    labelled = np.flatnonzero(column.notna() & (weights > 0))
    if not len(labelled):
        return
    target = column.iloc[labelled].to_numpy(int if saved.classes else float)
    resamples = Bootstrap.of(np.arange(len(target)), 0, weights.to_numpy()[labelled])
    metric, predicted = METRICS[saved.metric], sample.predicted[labelled]
    tested = {(name, level): interval for name, level, *interval in record.losses}
    segments = find_segments(table.iloc[labelled], saved.segments, saved.features)
    for name, level, rows in [(*OVERALL, np.arange(len(target))), *segments]:
        if (name, level) not in tested:
            continue
        then, low, high = np.array(tested[name, level], float).tolist()
        own = scales and scales.take(labelled[rows])
        now, *limits = interval_of(
            metric, target[rows], predicted[rows], resamples.among(rows), own
        )
        past_limit = (
            now > high * (1 + limit.error) if metric.sign > 0 else now < low * (1 - limit.error)
        )
        # A few rows can look bad by chance, so today's own interval must clear the test's value too.
        clear = all(metric.sign * (each - then) > 0 for each in limits)
        worse = past_limit and clear and len(rows) >= FEWEST_ROWS
        place = "above" if now > high else "below" if now < low else "within"
        checks.note(
            "retrain_loss" if worse else "loss",
            f"{name} = {level}" if name else "all rows",
            f"{saved.metric} {rounded(float(now))} on {len(rows):,} rows, {place} the test interval "
            f"of {rounded(low)} to {rounded(high)}",
        )
