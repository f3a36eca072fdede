"""Every model, found by the `SPECS` that its file declares."""

from collections.abc import Callable
from dataclasses import replace

from treetrial.declarations import by_name, declared
from treetrial.models.portfolio import members
from treetrial.models.spec import ModelSpec


def _tuned(spec: ModelSpec) -> ModelSpec:
    """A search starts from the model's own defaults, not from its settings in the portfolio."""
    named = replace(spec, name=f"{spec.name}_tuned", variant_of=spec.name, tuned=True)
    return replace(named, portfolio_for=(), settings={}, most_cells=None)


_SPECS = declared("treetrial.models", "SPECS")
_FOUND = by_name(replace(spec, module=module) for module, specs in _SPECS for spec in specs)
_ALL = [*_FOUND.values(), *members(_FOUND), *(_tuned(s) for s in _FOUND.values() if s.params)]
MODELS: dict[str, ModelSpec] = by_name(sorted(_ALL, key=lambda spec: spec.rank))


def models_where(wanted: Callable[[ModelSpec], object]) -> list[str]:
    return [name for name, spec in MODELS.items() if wanted(spec)]


def modules_of(name: str) -> list[str]:
    """The modules that fitting this model imports by name."""
    spec = MODELS[name]
    learner = [f"treetrial.learners.{spec.learner.partition(':')[0]}"] if spec.learner else []
    return [spec.module, *learner, *(modules_of(spec.uses) if spec.uses else ())]
