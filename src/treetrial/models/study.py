"""Which models a study fits."""

from typing import Any, Literal, Self

from pydantic import model_validator

from treetrial.config.study import StudySettings
from treetrial.errors import suggest
from treetrial.models.portfolio import USUAL_MODEL
from treetrial.models.registry import MODELS, models_where
from treetrial.models.spec import ModelSpec


class StudyModels(StudySettings):
    @property
    def tree_models(self) -> list[str]:
        """The tree models, each followed by its tuned version if the study tunes."""
        portfolio = models_where(lambda spec: self.task in spec.portfolio_for)
        portfolio = [m for m in portfolio if MODELS[m].can_be_monotone or not self.monotone]
        listed = dict.fromkeys(portfolio if self.models is None else self.models)
        suffixes = ["", "_tuned"] if self.tuning else [""]
        names = [name + suffix for name in listed for suffix in suffixes]
        return [name for name in names if name in MODELS and MODELS[name].is_tree_model]

    @property
    def ensembles(self) -> list[str]:
        wanted = self.models is None if self.combine is None else self.combine
        possible = wanted and self.tree_models and self.folds != 1
        return models_where(lambda spec: possible and spec.kind == "ensemble")

    @property
    def all_models(self) -> list[str]:
        # A generator knows the truth about its own target only.
        has_truth = self.is_generated and self.target == "y"
        oracle = models_where(lambda spec: has_truth and spec.kind == "oracle")
        return self.tree_models + self.ensembles + models_where(self._is_baseline) + oracle

    def _is_baseline(self, spec: ModelSpec) -> bool:
        usual = self.models is None and self.task in spec.portfolio_for
        asked = not spec.on_request or usual or spec.name in (self.models or ())
        possible = self.task in spec.tasks and (not spec.needs or getattr(self, spec.needs))
        return bool(spec.kind == "baseline" and asked and possible)

    def members_of(self, ensemble: str) -> list[str]:
        return self.tree_models + [m for m in self.all_models if ensemble in MODELS[m].joins]

    @property
    def untuned(self) -> list[str]:
        """The models that experiments fit again and again."""
        return [name for name in self.tree_models if not MODELS[name].tuned] or [USUAL_MODEL]

    @property
    def fallback(self) -> str:
        """What `predict` gives a row that the model cannot score."""
        return models_where(lambda spec: self.task in spec.fallback_for)[0]

    @property
    def benchmarks(self) -> list[str]:
        return [name for name in self.all_models if self.task in MODELS[name].benchmark_for]

    @property
    def cross_validation(self) -> int | Literal["auto"] | None:
        """The number of folds. Tuning and combining need some; otherwise there are none unless asked."""
        if self.backtest and self.backtest.rounds:
            return self.backtest.rounds
        if self.folds:
            return self.folds if self.folds > 1 else None
        needed = self.models is None or self.tuning or self.ensembles or self.backtest
        return "auto" if needed else None

    @model_validator(mode="before")
    @classmethod
    def _listed_chronos(cls, given: Any) -> Any:
        models = given.get("models") if isinstance(given, dict) else None
        listed = models == "chronos" or (isinstance(models, list) and "chronos" in models)
        return {"chronos": True} | given if listed else given

    @model_validator(mode="after")
    def _models_exist(self) -> Self:
        usable = models_where(
            lambda spec: (spec.is_tree_model or spec.kind == "baseline") and self.task in spec.tasks
        )
        listed = [name for name in usable if not MODELS[name].tuned]
        for key, names in ("models", self.models or []), ("params", self.params):
            for name in names:
                if name not in (listed if key == "models" else usable):
                    hint = suggest(name, listed)
                    raise ValueError(f"{key}: no model {name!r} for task: {self.task}. {hint}")
        for name in self.models or () if self.monotone else ():
            if not MODELS[name].can_be_monotone:
                raise ValueError(f"models: {name!r} cannot obey 'monotone'; only the boosters can")
        for name in self.params:
            accepted = MODELS[name].params.split()
            for key in self.params_of(name):
                if key not in accepted:
                    hint = suggest("", accepted)
                    raise ValueError(f"params.{name}: {key!r} does not apply. {hint}")
        return self
