"""Every experiment, found by the `EXPERIMENT` that its file declares; and a study with their keys."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import create_model, model_validator

from treetrial.config.loading import read_study
from treetrial.config.sections import Switch
from treetrial.declarations import by_name, declared
from treetrial.errors import suggest
from treetrial.experiments.spec import Experiment
from treetrial.models.study import StudyModels

EXPERIMENTS: dict[str, Experiment] = by_name(
    replace(each, module=module, rule=each.rule or each.name)
    for module, each in declared("treetrial.experiments", "EXPERIMENT")
)
_KEYS: dict[str, Any] = {
    name: (Annotated[each.settings | None, Switch], None)
    for name, each in EXPERIMENTS.items()
    if each.settings
}
if TYPE_CHECKING:
    _WithKeys = StudyModels
else:
    _WithKeys = create_model("_WithKeys", __base__=StudyModels, **_KEYS)


class Study(_WithKeys):
    @property
    def experiments(self) -> list[Experiment]:
        return [each for name, each in EXPERIMENTS.items() if getattr(self, name)]

    @model_validator(mode="after")
    def _metric_suits(self) -> Self:
        if self.metric:
            # Imported late, since a run with nothing to do needs no NumPy.
            from treetrial.evaluation.metrics.registry import selectable

            if self.metric not in (names := selectable(self.has_classes, self.needs_time)):
                hint = suggest(self.metric, names)
                raise ValueError(f"metric: no metric {self.metric!r} for task: {self.task}. {hint}")
        return self

    @model_validator(mode="after")
    def _experiments_suit(self) -> Self:
        for each in self.experiments:
            if each.settings:
                getattr(self, each.name).require_suits(self)
        return self


def load_study(path: Path) -> Study:
    return read_study(path, Study)
