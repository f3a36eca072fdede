"""`treetrial runs`: the kept runs, and how two of them do on rows that neither has seen."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from treetrial.data.checks import LenientChecks
from treetrial.data.maturity import is_final
from treetrial.errors import InputError
from treetrial.evaluation.bootstrap import resample
from treetrial.evaluation.metrics.base import Sample
from treetrial.evaluation.metrics.registry import METRICS
from treetrial.features.dataset import Rows
from treetrial.files import read_parquet
from treetrial.formatting import rounded
from treetrial.serving import runs
from treetrial.serving.manifest import OVERALL, Manifest
from treetrial.serving.scoring import Scorer
from treetrial.serving.seen import SEEN, row_digests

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


@dataclass
class _Contender:
    folder: Path
    saved: Manifest
    file: Path
    threads: int

    def scorer(self, refit: bool) -> Scorer:
        newer = self.file if self.saved.pipeline.uses_history(self.saved.settings) else None
        model = None if refit else self.saved.winner
        return Scorer.of(self.folder, self.saved, model, self.threads, newer, LenientChecks(""))

    @cached_property
    def table(self) -> pd.DataFrame:
        """The file's labelled rows, indexed alike for every run."""
        saved, study, checks = self.saved, self.saved.settings, LenientChecks(str(self.file))
        scorer = self.scorer(True)
        table = saved.task.labelled_rows(
            self.file, scorer.history, scorer.saved.pipeline, study, checks
        )
        if study.label_delay:
            table = table[
                is_final(table[study.time], study.model_copy(update={"as_of": None}), checks)
            ]
        known = saved.classes.names if saved.classes else table[study.target].dropna()
        table = table[table[study.target].isin(known)]
        return (
            table.set_axis(row_digests(table, saved.pipeline, study))
            if saved.task.keys(study)
            else table
        )

    def unseen(self, refit: bool) -> pd.Index:
        if SEEN not in self.saved.digests:
            return self.table.index
        self.saved.require_intact(self.folder, [SEEN])
        seen, study = read_parquet(self.folder / SEEN)[0], self.saved.settings
        seen = seen if refit and study.refits else seen[~seen["late"]]
        return self.table.index[
            ~np.isin(row_digests(self.table, self.saved.pipeline, study), seen["digest"])
        ]

    def scored(self, at: pd.Index, refit: bool) -> tuple[Rows, np.ndarray]:
        study, classes, table = self.saved.settings, self.saved.classes, self.table.loc[at]
        batch, target = self.scorer(refit).scored(table, LenientChecks("")), table[study.target]
        target = target.cat.set_categories(classes.names).cat.codes if classes else target
        roles = {"time": study.time, "group": study.split.group, "weight": study.weight}
        given = {
            role: table[name]
            for role, name in roles.items()
            if name in table and table[name].notna().all()
        }
        metadata = replace(batch.inputs.metadata, **given)
        return Rows(batch.inputs.features, metadata, target.to_numpy()), batch.predicted


def compare(folder: Path, file: Path, vouched: bool, threads: int) -> list[str]:
    """A sentence for each run but the served one. `vouched` says that the user chose the file."""
    number, lines = runs.read_manifest(folder).get("run", 0), []
    served = _Contender(*runs.load(folder, number)[::-1], file, threads)
    for other in sorted(set(runs.numbers(folder)) - {number}, reverse=True):
        try:
            rival = _Contender(*runs.load(folder, other)[::-1], file, threads)
            verdict = _verdict(rival, served, vouched)
        except InputError as error:
            verdict = f"not compared, since {error}"
        lines.append(f"Run {other} against run {number}: {verdict}.")
    return lines


def _verdict(own: _Contender, other: _Contender, vouched: bool) -> str:
    pair = own, other
    if (
        len(
            {
                repr(
                    (
                        each.saved.settings.target,
                        each.saved.classes and each.saved.classes.names,
                        each.saved.task.keys(each.saved.settings),
                    )
                )
                for each in pair
            }
        )
        > 1
    ):
        raise InputError("they answer different questions")
    if not vouched and any(SEEN not in each.saved.digests for each in pair):
        raise InputError(
            "one has no record of its rows. Give rows that both have not seen with --rows"
        )
    # A refit has seen the test rows, but the model that was scored on them has not.
    for refit in True, False:
        if len(at := own.unseen(refit).intersection(other.unseen(refit))) >= FEWEST_ROWS:
            break
    else:
        raise InputError(
            f"under {FEWEST_ROWS} labelled rows are new to both. Give newer ones with --rows"
        )
    (_, first), (rows, second) = (each.scored(at, refit) for each in pair)
    metric, resamples = METRICS[other.saved.metric], resample(rows, 0)
    drawn = [
        metric.function(Sample(rows.target, each, resamples, rows.metadata.scales))
        for each in (first, second)
    ]
    gap, low, high = resamples.interval(drawn[0] - drawn[1])
    word = (
        "no clear difference"
        if not low * high > 0
        else "better"
        if metric.sign * gap < 0
        else "worse"
    )
    scores = f"{metric.name} {rounded(float(drawn[0][0]))} against {rounded(float(drawn[1][0]))}"
    models = "" if refit else ", before the refit"
    return (
        f"{word}. It has {scores} on {len(at):,} rows that neither has seen{models}; the 95% interval "
        f"of the difference is {rounded(low)} to {rounded(high)}"
    )
