"""The manifest of a study's saved models: all that `predict` needs besides the models themselves."""

import json
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import BaseModel, ValidationError

from treetrial.arrays import Floats
from treetrial.catalog import UNSERVED
from treetrial.errors import InputError
from treetrial.experiments.decisions import Decider, Policy
from treetrial.experiments.planning import Uncertainty
from treetrial.experiments.predictions import EVERY_SPLIT, Scored, by_split
from treetrial.experiments.results import Results
from treetrial.experiments.segments import chosen_segments
from treetrial.files import read_json
from treetrial.serving.drift import Profile
from treetrial.study import Study
from treetrial.tables.classes import Classes
from treetrial.tables.columns import Schema
from treetrial.tables.dataset import Dataset
from treetrial.tables.encoding import Feature

FORMAT = 1
OVERALL = ("", "")


class Record(BaseModel):
    """What one model did in the run."""

    policy: Policy
    uncertainty: Uncertainty | None
    scores: Profile
    losses: list[
        tuple[str, str, float | None, float | None, float | None]
    ]  # column, level, interval


class Predictor(BaseModel):
    format: int = FORMAT
    study: dict[str, Any]
    data: str | None  # the training file's digest
    marks: dict[str, str]  # of the saved models that the rest describes
    reading: Schema
    features: list[Feature]
    classes: Classes | None
    profiles: list[Profile]
    segments: dict[str, list[Any]]
    metric: str
    winner: str
    refit: Policy | None  # of the winner once fitted again, if that is a classifier
    usual_loss: float
    baseline: str
    models: dict[str, Record]

    @cached_property
    def settings(self) -> Study:
        return Study(**self.study)

    @classmethod
    def load(cls, path: Path) -> "Predictor":
        try:
            saved = read_json(path)
            if saved["format"] > FORMAT:
                raise InputError(f"{path} was saved by a newer treetrial; upgrade to use it")
            return cls.model_validate(saved)
        except FileNotFoundError:
            raise InputError(
                f"there are no saved models in {path.parent.resolve()}. Run the study first, or "
                "give the --directory that it ran in"
            ) from None
        except (ValidationError, KeyError, json.JSONDecodeError):
            raise InputError(f"{path} is damaged; delete it and run the study again") from None


def main_score(predicted: Floats, classes: Classes | None) -> pd.Series:
    """The one number of a prediction that is watched, and that raises alerts."""
    if classes is None:
        return pd.Series(predicted)
    return pd.Series(
        predicted.max(axis=1) if classes.positive is None else predicted[:, classes.positive]
    )


def describe_run(
    results: Results,
    dataset: Dataset,
    table: pd.DataFrame,
    scored: Iterable[Scored],
    decider: Decider,
    study: Study,
) -> dict[str, Any]:
    """The parts of a `Predictor` that come from the results."""
    overall = results.metrics.query("condition == 'base' and split == 'test'").assign(
        column="", level=""
    )
    losses = pd.concat([overall, results.segments]).query("metric == @results.main_metric")
    losses = losses.set_index("model")[["column", "level", "value", "low", "high"]]

    def held_out(model: str) -> tuple[str, ...]:
        return EVERY_SPLIT if study.refits and model == results.best() else ("oof", "valid")

    models = {
        each.model: Record(
            policy=decider.policy_of(splits),
            uncertainty=Uncertainty.of(dataset, splits, study, *held_out(each.model))
            if dataset.is_panel
            else None,
            scores=Profile.of(main_score(each.predicted, dataset.classes)),
            losses=list(losses.loc[[each.model]].itertuples(index=False, name=None)),
        )
        for splits in by_split(scored)
        if (each := splits["valid"]).condition == "base" and each.model not in UNSERVED
    }
    # A forecast's first rows lack their lags, so its latest rows stand for what is usual.
    usual = dataset.rows("test" if study.task == "forecast" else "train")
    return {
        "features": dataset.features,
        "classes": dataset.classes,
        "profiles": [Profile.of(column) for _, column in usual.features.items()],
        "segments": chosen_segments(study, dataset, table),
        "metric": results.main_metric,
        "winner": results.best(),
        "baseline": {"classification": "prior", "regression": "mean"}.get(
            study.task, "trailing_mean"
        ),
        "models": models,
    }
