"""How much do wrong labels hurt, and which loss resists them? The test labels are never altered."""

import operator
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import Field
from scipy.special import stdtrit

from treetrial.arrays import Flags, ratio
from treetrial.config.sections import AsList, Loss, Shares
from treetrial.config.study import StudySettings, TrainingSettings
from treetrial.errors import InputError
from treetrial.evaluation.metrics.registry import METRICS, all_metrics
from treetrial.experiments.conditions import contamination_stream
from treetrial.experiments.contamination import contaminate
from treetrial.experiments.inputs import ExperimentInputs
from treetrial.experiments.spec import Experiment, ExperimentSettings
from treetrial.features.dataset import Dataset, Rows
from treetrial.models.base import ModelConfig
from treetrial.training.fitting import fit_model

KEYS = ["model", "loss", "kind", "rate", "size", "metric"]
COLUMNS = [*KEYS, "value", "low", "high", "clean", "recovered"]
SEGMENT_SHARE = 0.25


class Settings(ExperimentSettings):
    kinds: (
        Annotated[list[Literal["flip", "missed", "segment", "shock", "unit", "duplicate"]], AsList]
        | None
    ) = None
    rates: Shares = Field([0.01, 0.03, 0.1])
    sizes: Annotated[list[Annotated[float, Field(ge=0, le=1000)]], AsList] = Field(
        [5.0], min_length=1
    )
    repeats: Annotated[int, Field(ge=1, le=1000)] = 3
    losses: Annotated[list[Loss], AsList] = Field(
        ["squared_error", "absolute_error", "huber"], min_length=1
    )
    valid: bool = False
    segment: str | None = None

    @staticmethod
    def kinds_for(has_classes: bool) -> list[str]:
        return ["flip", "missed", "segment"] if has_classes else ["shock", "unit", "duplicate"]

    def require_suits(self, study: StudySettings) -> None:
        for kind in self.kinds or ():
            if kind not in self.kinds_for(study.has_classes):
                raise ValueError(f"sweep.kinds: {kind!r} does not apply to task: {study.task}")


EXPERIMENT = Experiment("sweep", Settings, ("sweep",), rule="sweep_labels", models="each")


def run(inputs: ExperimentInputs, settings: Settings) -> dict[str, pd.DataFrame]:
    return {"sweep": sweep(inputs.dataset, inputs.models[0], inputs.study, settings)}


def sweep(
    dataset: Dataset, config: ModelConfig, study: TrainingSettings, how: Settings
) -> pd.DataFrame:
    """One model's test metrics, from one fit for each loss, kind of error and draw."""
    test, found = dataset.rows("test"), []
    has_losses = not config.n_classes and config.spec.accepts("loss")
    usual = "log_loss" if config.n_classes else "squared_error"
    for keys, sides in _draws(dataset, study, how):
        for loss in how.losses if has_losses else [usual]:
            own = replace(config, params=config.params | {"loss": loss}) if has_losses else config
            predicted = fit_model(own, *sides).predict(test)
            metrics = all_metrics(test.target, predicted, test.metadata.scales, test.weights)
            found += [(config.name, loss, *keys, *item) for item in metrics.items()]
    return _summarised(pd.DataFrame(found, columns=[*KEYS, "value"]))


def _draws(
    dataset: Dataset, study: TrainingSettings, how: Settings
) -> Iterator[tuple[tuple[str, float, float], tuple[Rows, Rows]]]:
    train, valid = dataset.rows("train"), dataset.rows("valid")
    yield ("clean", 0.0, np.nan), (train, valid)
    classes, positive = dataset.n_classes, dataset.positive
    kinds = how.kinds or how.kinds_for(classes > 0)
    if "missed" in (how.kinds or ()) and positive is None:
        raise InputError("sweep.kinds: with more than two classes, 'missed' needs 'positive'")
    kinds = [kind for kind in kinds if kind != "missed" or positive is not None]
    segments = _segment(dataset, how.segment, train, valid) if "segment" in kinds else (None, None)
    for kind, rate, size in product(kinds, how.rates, [np.nan] if classes else how.sizes):
        for repeat in range(how.repeats):
            random = contamination_stream(study, repeat)
            spoilt = contaminate(train, kind, rate, size, random, classes, positive, segments[0])
            judge = valid
            if how.valid:
                judge = contaminate(valid, kind, rate, size, random, classes, positive, segments[1])
            yield (kind, rate, size), (spoilt, judge)


def _segment(dataset: Dataset, name: str | None, train: Rows, valid: Rows) -> tuple[Flags, Flags]:
    """A number's top quarter, or the level of a category that is nearest a quarter of the rows."""
    names = [each.name.casefold() for each in dataset.features]
    if name and name.casefold() not in names:
        raise InputError(f"sweep.segment: {name!r} is not one of the features")
    sizes = [len(each.levels or ()) or np.inf for each in dataset.features]
    column = f"f{names.index(name.casefold()) if name else np.argmin(sizes)}"
    first, second = train.features[column], valid.features[column]
    if first.dtype == "category":
        level = (first.value_counts(normalize=True) - SEGMENT_SHARE).abs().idxmin()
        return (first == level).to_numpy(), (second == level).to_numpy()
    edge = first.quantile(1 - SEGMENT_SHARE)
    above = min(
        operator.ge, operator.gt, key=lambda test: abs(test(first, edge).mean() - SEGMENT_SHARE)
    )
    return above(first, edge).to_numpy(), above(second, edge).to_numpy()


def _summarised(draws: pd.DataFrame) -> pd.DataFrame:
    """The mean over draws with its t interval, and the share of squared error's damage undone."""
    values = draws.groupby(KEYS, sort=False, dropna=False)["value"]
    table = values.agg(value="mean", sem="sem", n="size")
    table, margin = table.reset_index(), (stdtrit(table["n"] - 1, 0.975) * table["sem"]).to_numpy()
    table["low"], table["high"] = table["value"] - margin, table["value"] + margin
    clean = table.query("kind == 'clean'")[["loss", "metric", "value"]]
    table = table.merge(clean.rename(columns={"value": "clean"}), "left")
    squared = table.query("loss == 'squared_error'").drop(columns="loss")
    shared = [key for key in KEYS if key != "loss"]
    beside = table.merge(squared, "left", on=shared, suffixes=("", "_squared"))
    damage = (beside["value_squared"] - beside["clean_squared"]).clip(lower=0)
    one_sided = table["metric"].map(lambda name: METRICS[name].best != "zero")
    robust = (table["loss"] != "squared_error") & one_sided
    table["recovered"] = ratio(beside["value_squared"] - beside["value"], damage).where(robust)
    return table[COLUMNS]
