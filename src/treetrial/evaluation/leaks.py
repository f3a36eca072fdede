"""Is a result too good to be true? The alarms look at training and validation labels only."""

from collections.abc import Iterator
from typing import Any

import lightgbm
import numpy as np
import pandas as pd

from treetrial.arrays import Floats
from treetrial.evaluation.metrics.registry import all_metrics
from treetrial.features.dataset import Dataset
from treetrial.models.losses import row_losses
from treetrial.streams import stream

NEARLY_ALL = 0.9  # of the baseline's loss, removed by one column
NEARLY_PERFECT_AUC = 0.99
ABOUT_HALF = 0.45  # of the model's skill, lost with one column
REAL_SKILL = 0.1
ENOUGH_TO_MATTER = 0.002  # of the held-out rows, repeated from an earlier side
MOST_ROWS = 30_000
SUSPECTS = 4
type Note = dict[str, str]


class QuickModel:
    """A quick model, to be fitted on any choice of columns."""

    def __init__(self, dataset: Dataset, seed: int) -> None:
        self.train = dataset.rows("train").sample(MOST_ROWS, stream(seed, "leaks"))
        self.valid = dataset.rows("valid").sample(MOST_ROWS, stream(seed, "leaks"))
        self.classes = dataset.n_classes
        y = self.train.target
        self._centre = 0.0 if self.classes else float(y.mean())
        self._spread = 1.0 if self.classes else float(y.std()) or 1.0
        constant = np.bincount(y, minlength=self.classes) / len(y) if self.classes else y.mean()
        self.baseline = self.loss(np.full((len(self.valid.target), *np.shape(constant)), constant))

    def loss(self, predicted: Floats) -> float:
        return float(row_losses(self.valid.target, predicted).mean())

    def skill(self, predicted: Floats) -> float:
        """The share of the constant prediction's loss that is removed."""
        return 1 - self.loss(predicted) / self.baseline if self.baseline else 0.0

    def fit(self, columns: list[str]) -> tuple[Floats, Floats]:
        """Validation predictions, and each column's gain."""
        params: dict[str, Any] = {"learning_rate": 0.25, "num_leaves": 15, "lambda_l2": 1}
        params["max_bin"] = 63 if len(columns) > 1 else 255
        params |= {"min_data_in_leaf": 5, "min_data_per_group": 5, "max_delta_step": 3}
        params |= {"deterministic": True, "force_col_wise": True, "num_threads": 1, "verbose": -1}
        if self.classes > 2:
            params |= {"objective": "multiclass", "num_class": self.classes}
        elif self.classes:
            params["objective"] = "binary"
        train, valid = (
            lightgbm.Dataset(rows.features[columns], (rows.target - self._centre) / self._spread)
            for rows in (self.train, self.valid)
        )
        stop = lightgbm.early_stopping(5, verbose=False)
        model = lightgbm.train(params, train, 60, [valid], callbacks=[stop])
        scaled = np.asarray(model.predict(self.valid.features[columns], num_threads=1))
        predicted = scaled * self._spread + self._centre
        both = np.column_stack([1 - predicted, predicted]) if self.classes == 2 else predicted
        return both, model.feature_importance("gain")


def find_leaks(
    dataset: Dataset, seed: int, trusted: set[str], hidden: set[str], compare_rows: bool
) -> list[Note]:
    """The last three are a task's `LeakScope`."""
    features = enumerate(dataset.features)
    names = {f"f{at}": each.name for at, each in features if each.name not in hidden}
    alarms = [*_suspect_columns(probe := QuickModel(dataset, seed), names, trusted)]
    alarms += _suspect_derived(probe, dataset, trusted, {each["column"] for each in alarms})
    return [*alarms, *_shared_rows(dataset)] if compare_rows and dataset.in_row_columns else alarms


def _suspect_derived(
    probe: QuickModel, dataset: Dataset, trusted: set[str], accused: set[str]
) -> Iterator[Note]:
    """A note written after the event, or the days until a case closed, leaks through its features."""
    derived = {
        f"f{at}": each
        for at, each in enumerate(dataset.features)
        if each.family not in ("", "entities")
        and not (trusted.issuperset(each.sources) or accused.intersection(each.sources))
    }
    if derived:
        column = list(derived)[probe.fit(list(derived))[1].argmax()]
        if evidence := _gives_target_away(probe, column):
            feature = derived[column]
            name = [name for name in feature.sources if name not in trusted][-1]
            finding = f"nearly gives the target, as {feature.name!r} ({evidence})"
            yield _alarm("leak_single_column", name, finding)


def _suspect_columns(probe: QuickModel, names: dict[str, str], trusted: set[str]) -> Iterator[Note]:
    columns = list(names)
    cleared = False
    # One leak can hide another, so each that gives the target away is dropped before looking again.
    while columns and not cleared:
        predicted, gains = probe.fit(columns)
        skill, cleared = probe.skill(predicted), True
        suspects = [columns[at] for at in np.argsort(-gains, kind="stable")[:SUSPECTS]]
        for column in suspects if skill >= REAL_SKILL else ():
            if names[column] not in trusted and (evidence := _gives_target_away(probe, column)):
                finding = f"alone nearly gives the target ({evidence})"
                yield _alarm("leak_single_column", names[column], finding)
                columns, cleared = [each for each in columns if each != column], False
    if len(columns) < max(2, len(names)) or skill < REAL_SKILL or names[suspects[0]] in trusted:
        return
    reduced = [[name for name in columns if name != each] for each in suspects[:2]]
    lost = [1 - probe.skill(probe.fit(others)[0]) / skill for others in reduced]
    # Two columns that matter only together are an interaction, not a leak.
    if lost[0] >= max(ABOUT_HALF, 2 * lost[1]):
        finding = f"carries most of the model's skill: without it, {min(lost[0], 1):.0%} is lost"
        yield _alarm("leak_dominant_column", names[suspects[0]], finding)


def _gives_target_away(probe: QuickModel, column: str) -> str | None:
    alone = probe.fit([column])[0]
    auc = all_metrics(probe.valid.target, alone)["roc_auc"] if probe.classes else 0.0
    if auc >= NEARLY_PERFECT_AUC:
        return f"ROC-AUC {auc:.3f}"
    if (skill := probe.skill(alone)) >= NEARLY_ALL:
        return f"it removes {skill:.0%} of a constant prediction's loss"
    return None


def _alarm(check: str, name: str, finding: str) -> Note:
    advice = (
        "List it under 'ignore' if it is not known when a prediction is made, else under 'keep'"
    )
    return {"check": check, "column": name, "message": f"{name} {finding}. {advice}"}


def _shared_rows(dataset: Dataset) -> Iterator[Note]:
    """Features alone are compared, so that no test label is looked at."""
    train, valid, test = (
        pd.util.hash_pandas_object(
            dataset.rows(split).features[dataset.in_row_columns], index=False
        )
        for split in ("train", "valid", "test")
    )
    copies = pd.concat([valid[valid.isin(train)], test[test.isin(train) | test.isin(valid)]])
    copies = copies.sort_index()
    # Where rows can take only a few forms, repeats are bound to happen and mean nothing.
    if len(copies) and train.nunique() > len(train) / 4:
        share = len(copies) / (len(valid) + len(test))
        yield {
            "check": "leak_identical_rows" if share >= ENOUGH_TO_MATTER else "identical_rows",
            "column": "",
            "message": f"{len(copies):,} of {len(valid) + len(test):,} valid and test rows are "
            "identical, in every feature, to a row on an earlier side of the split (first at row "
            f"{copies.index[0]}). If they are copies, scores are too high: remove them, or keep "
            "them together with 'split: {group: COLUMN}'",
        }
