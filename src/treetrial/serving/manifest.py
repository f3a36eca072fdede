"""The manifest of a study's saved models: all that `predict` needs besides the models themselves."""

import json
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import pandas as pd
from pydantic import BaseModel, Field, ValidationError, model_validator

from treetrial.arrays import Floats
from treetrial.data.classes import Classes
from treetrial.digests import content_digest
from treetrial.errors import InputError
from treetrial.experiments.registry import Study
from treetrial.features.encoding import Feature
from treetrial.features.pipeline import FeaturePipeline
from treetrial.files import read_json
from treetrial.serving.drift import Histogram
from treetrial.serving.format_1 import upgraded
from treetrial.tasks.base import Task
from treetrial.tasks.registry import task_for

FORMAT = 2
OVERALL = ("", "")


class ModelRecord(BaseModel):
    """What one model did in the run."""

    decision: Any  # from the task's `fit_decision`
    scores: Histogram
    # A segment's column and level, and its test loss with the limits.
    losses: list[tuple[str, str, float | None, float | None, float | None]]


class Manifest(BaseModel):
    format: int = FORMAT
    run: int = Field(default=0, exclude=True)  # in the copy that names the served run
    study: dict[str, Any]
    data: str | None  # the training file's digest
    digests: dict[str, str]  # of the saved models and history that the rest describes
    pipeline: FeaturePipeline
    classes: Classes | None
    profiles: list[Histogram]
    segments: dict[str, list[Any]]
    metric: str
    winner: str
    refit: Any  # the decision of the winner once fitted again, if it needs its own
    usual_loss: float
    baseline: str
    models: dict[str, ModelRecord]

    @cached_property
    def settings(self) -> Study:
        return Study(**self.study)

    @cached_property
    def task(self) -> Task:
        return task_for(self.settings.task)

    @model_validator(mode="after")
    def _decisions_are_whole(self) -> Self:
        for record in self.models.values():
            self.task.load_decision(record.decision)
        if self.refit:
            self.task.load_decision(self.refit)
        return self

    @property
    def features(self) -> list[Feature]:
        return self.pipeline.features

    def with_lookups_of(self, study: Study) -> Manifest:
        """The study says where its lookup files are today, as long as it joins by the same keys."""
        if not study.join or [each.by for each in study.join] != [e.by for e in self.settings.join]:
            return self
        moved = self.study | study.model_dump(mode="json", include={"join"})
        return Manifest.model_validate(dict(self) | {"study": moved})

    def require_intact(self, folder: Path, names: list[str]) -> None:
        """A library may read a damaged model without complaint, or crash on it."""
        for name in names:
            if content_digest(folder / name) != self.digests[name]:
                raise InputError(f"{folder / name} is damaged; run the study again")

    @classmethod
    def load(cls, path: Path, models: Path) -> Manifest:
        try:
            saved = read_json(path)
            if saved["format"] > FORMAT:
                raise InputError(f"{path} was saved by a newer treetrial; upgrade to use it")
            if saved["format"] == 1:
                saved = upgraded(saved, models)
            return cls.model_validate(saved)
        except FileNotFoundError:
            raise InputError(
                f"there are no saved models in {path.parent.resolve()}. Run the study first, or "
                "give the --directory that it ran in"
            ) from None
        except ValidationError, KeyError, TypeError, UnicodeError, json.JSONDecodeError:
            raise InputError(f"{path} is damaged; delete it and run the study again") from None


def main_score(predicted: Floats, classes: Classes | None) -> pd.Series:
    """The one number of a prediction that is watched, and that raises alerts."""
    if classes is None:
        return pd.Series(predicted)
    scores = predicted.max(axis=1) if classes.positive is None else predicted[:, classes.positive]
    return pd.Series(scores)
