"""`treetrial runs`: the kept runs, and how two of them do on rows that neither has seen."""

from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from treetrial.arrays import Floats
from treetrial.data.checks import LenientChecks
from treetrial.data.maturity import is_final
from treetrial.data.splits import groups_of
from treetrial.errors import InputError
from treetrial.evaluation.bootstrap import resample
from treetrial.evaluation.metrics.base import Sample
from treetrial.evaluation.metrics.registry import METRICS
from treetrial.experiments.registry import Study
from treetrial.features.dataset import Rows
from treetrial.files import read_parquet
from treetrial.formatting import rounded
from treetrial.serving import runs
from treetrial.serving.manifest import OVERALL
from treetrial.serving.scoring import Scorer
from treetrial.serving.seen import SEEN, row_digests, was_seen

FEWEST_ROWS = 30


def runs_table(folder: Path) -> pd.DataFrame:
    """Each score is on that run's own test rows, so two scores may not be comparable."""
    served, rows = runs.read_manifest(folder), list[tuple[object, ...]]()
    for number in runs.numbers(folder):
        state = ("held" if served.get("held") else "yes") * (number == served.get("run", 0))
        try:
            saved = runs.load(folder, number)[0]
        except InputError:
            rows.append((number, state, "", "(damaged)", "", np.nan))
            continue
        score = next(each[2] for each in saved.models[saved.winner].losses if each[:2] == OVERALL)
        rows.append((number, state, (saved.data or "")[:12], saved.winner, saved.metric, score))
    return pd.DataFrame(rows, columns=["run", "served", "data", "winner", "metric", "test score"])


class _Contender:
    def __init__(self, folder: Path, number: int, now: Study, file: Path, threads: int) -> None:
        saved, self.folder = runs.load(folder, number)
        self.saved, self.study = saved.with_lookups_of(now), saved.settings
        self.scorer = cache(lambda refit: self._scorer(refit, file, threads))
        self._file, self.unseen = file, cache(self._unseen)

    @property
    def question(self) -> tuple[object, ...]:
        study, classes = self.study, self.saved.classes
        keys = self.saved.task.keys(study)
        return study.target, classes and classes.names, keys, study.period, study.week_start

    def _scorer(self, refit: bool, file: Path, threads: int) -> Scorer:
        newer = file if self.saved.pipeline.uses_history(self.study) else None
        model = None if refit else self.saved.winner
        return Scorer.of(self.folder, self.saved, model, threads, newer, LenientChecks(""))

    @cached_property
    def table(self) -> pd.DataFrame:
        """The file's labelled rows, indexed alike for every run."""
        saved, checks = self.scorer(True).saved, LenientChecks(str(self._file))
        study, history = saved.settings, self.scorer(True).history
        table = saved.task.labelled_rows(self._file, history, saved.pipeline, study, checks)
        known = saved.classes.names if saved.classes else table[study.target].dropna()
        usable = table[study.target].isin(known) & (table.get(study.weight, 1) > 0)
        if study.label_delay:
            usable &= is_final(table[study.time], study.model_copy(update={"as_of": None}), checks)
        if saved.task.keys(study):
            table, usable = (
                table.set_axis(row_digests(table, saved.pipeline, study)[0]),
                usable.array,
            )
        return table[usable]

    def _unseen(self, refit: bool) -> pd.Index:
        if SEEN not in self.saved.digests:
            return self.table.index
        self.saved.require_intact(self.folder, [SEEN])
        digests = row_digests(self.table, self.saved.pipeline, self.study)
        seen = read_parquet(self.folder / SEEN)[0]
        return self.table.index[~was_seen(digests, seen, refit and self.study.refits)]

    def scored(self, at: pd.Index, refit: bool) -> tuple[Rows, Floats]:
        study, classes, table = self.study, self.saved.classes, self.table.loc[at]
        batch, target = self.scorer(refit).scored(table, LenientChecks("")), table[study.target]
        target = target.cat.set_categories(classes.names).cat.codes if classes else target
        roles = {"time": study.time, "weight": study.weight}
        given = {role: table[name] for role, name in roles.items() if name in table}
        if study.split.group in table:
            given["group"] = groups_of(table, study.split.group)
        metadata = replace(batch.inputs.metadata, **given)
        return Rows(batch.inputs.features, metadata, target.to_numpy()), batch.predicted


def compare(folder: Path, study: Study, file: Path, vouched: bool, threads: int) -> list[str]:
    """A sentence for each run but the served one. `vouched` says that the user chose the file."""
    number, lines = runs.read_manifest(folder).get("run", 0), []
    served = _Contender(folder, number, study, file, threads)
    if vouched and served.table.empty:
        raise InputError(f"{file}: no row has a final value of {study.target!r}")
    for other in sorted(set(runs.numbers(folder)) - {number}, reverse=True):
        try:
            verdict = _verdict(_Contender(folder, other, study, file, threads), served, vouched)
        except InputError as error:
            verdict = f"not compared, since {error}"
        lines.append(f"Run {other} against run {number}: {verdict}.")
    return lines


def _verdict(own: _Contender, other: _Contender, vouched: bool) -> str:
    pair, advice = (own, other), "Give rows that are new to both with --rows"
    if own.question != other.question:
        raise InputError("they answer different questions")
    if not vouched and any(SEEN not in each.saved.digests for each in pair):
        raise InputError(f"one has no record of its rows. {advice}")
    # A refit has seen the test rows, but the model that was scored on them has not.
    for refit in True, False:
        if len(at := own.unseen(refit).intersection(other.unseen(refit))) >= FEWEST_ROWS:
            break
    else:
        raise InputError(f"under {FEWEST_ROWS} labelled rows are unseen. {advice}")
    (_, first), (rows, second) = (each.scored(at, refit) for each in pair)
    metric, resamples = METRICS[other.saved.metric], resample(rows, 0)
    drawn = [
        metric.function(Sample(rows.target, each, resamples, rows.metadata.scales))
        for each in (first, second)
    ]
    gap, low, high = resamples.interval(drawn[0] - drawn[1])
    word = "no clear difference"
    if low * high > 0:
        word = "better" if metric.sign * gap < 0 else "worse"
    scores = f"{metric.name} {rounded(float(drawn[0][0]))} against {rounded(float(drawn[1][0]))}"
    models = "" if refit else ", before the refit"
    return (
        f"{word}. It has {scores} on {len(at):,} rows that neither has seen{models}; the 95% interval "
        f"of the difference is {rounded(low)} to {rounded(high)}"
    )
