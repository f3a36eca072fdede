"""Every model, found by the `SPECS` that its file declares."""

from collections.abc import Callable
from dataclasses import replace

from treetrial.declarations import declared
from treetrial.models.portfolio import members
from treetrial.models.spec import ModelSpec


def _tuned(spec: ModelSpec) -> ModelSpec:
    """A search starts from the model's own defaults, not from its settings in the portfolio."""
    named = replace(spec, name=f"{spec.name}_tuned", variant_of=spec.name, tuned=True)
    return replace(named, portfolio_for=(), settings={}, most_cells=None)


def _find() -> dict[str, ModelSpec]:
    found = {
        spec.name: replace(spec, module=module)
        for module, specs in declared("treetrial.models", "SPECS")
        for spec in specs
    }
    variants = members(found) + [_tuned(spec) for spec in found.values() if spec.params]
    return {spec.name: spec for spec in sorted([*found.values(), *variants], key=lambda s: s.rank)}


MODELS = _find()


def models_where(wanted: Callable[[ModelSpec], object]) -> list[str]:
    return [name for name, spec in MODELS.items() if wanted(spec)]


def modules_of(name: str) -> list[str]:
    """The modules that fitting this model imports by name."""
    spec = MODELS[name]
    learner = [f"treetrial.learners.{spec.learner.partition(':')[0]}"] if spec.learner else []
    return [spec.module, *learner, *(modules_of(spec.uses) if spec.uses else ())]
