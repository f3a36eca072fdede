"""Keys of a study that are each valid, but do not go together."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from treetrial.config.study import StudySettings

MOST_OVERLAP = 100
FORECAST_KEYS = "series", "known", "horizon", "history", "gap", "holidays", "backtest", "chronos"
PANEL_KEYS = "period", "week_start", "absent", "returns", "stockouts", "wide", "totals"
TABLE_KEYS = "text", "derive"
DECISION_KEYS = "capacity", "costs", "recall", "precision", "rule", "calibration"


def require_consistent(study: StudySettings) -> None:
    _keys_suit_task(study)
    _decisions_are_possible(study)
    _forecasts_are_possible(study)
    _one_role_each(study)
    _entities_are_possible(study)
    _plans_are_possible(study)


def _keys_suit_task(study: StudySettings) -> None:
    only = {
        "classification": ("positive", "weighting", "resampling", *DECISION_KEYS),
        "forecast": (*FORECAST_KEYS, *PANEL_KEYS, "quantiles", "orders"),
    }
    for task, keys in only.items():
        for key in keys:
            if study.task != task and key in study.model_fields_set and getattr(study, key):
                raise ValueError(f"{key!r} applies only to task: {task}")
    for key in TABLE_KEYS if study.task == "forecast" else ():
        if key in study.model_fields_set and getattr(study, key):
            raise ValueError(f"{key!r} does not apply to a forecast")
    if study.task == "forecast" and not (study.time and study.horizon):
        raise ValueError("a forecast needs 'time' and 'horizon'")
    if study.tuning and (study.models is None or study.folds == 1):
        raise ValueError("tuning needs 'models', and more than one fold")
    if study.combine and study.folds == 1:
        raise ValueError("combine needs more than one fold")
    if study.task == "forecast" and study.split.group:
        raise ValueError("split.group does not apply to a forecast")


def _decisions_are_possible(study: StudySettings) -> None:
    if study.rule not in (None, "fixed", *study.rules):
        raise ValueError(f"rule: {study.rule!r} needs settings that the study does not have")
    if not study.time and (study.label_delay or (study.capacity and study.capacity.per_day)):
        raise ValueError("'label_delay' and 'capacity.per_day' need 'time'")
    if study.label_delay and study.task == "forecast":
        raise ValueError("'label_delay' does not apply to a forecast")
    if study.as_of and not study.label_delay:
        raise ValueError("'as_of' needs 'label_delay'")
    if (study.loss_column or "").casefold() == study.target.casefold():
        raise ValueError("costs.loss cannot be the target")
    if study.has_classes and any(each.loss or each.transform for each in study.params.values()):
        raise ValueError("params: 'loss' and 'transform' do not apply to task: classification")


def _forecasts_are_possible(study: StudySettings) -> None:
    horizon, every = study.horizon or 1, study.backtest and study.backtest.every
    if study.orders and (study.gap or study.orders.least_cover > horizon):
        raise ValueError(
            "orders need no 'gap', and a horizon of at least lead_time + review, which is "
            f"{study.orders.least_cover}"
        )
    if every and (every > horizon or (study.orders and every != study.orders.every)):
        raise ValueError("backtest.every must be within the horizon, and equal to orders.review")
    if horizon > MOST_OVERLAP * ((study.orders and study.orders.every) or every or horizon):
        raise ValueError(
            f"the horizon may be at most {MOST_OVERLAP} times orders.review, or backtest.every"
        )
    if study.needs_time and any(each.transform for each in study.params.values()):
        raise ValueError("params: 'transform' does not apply to a forecast")
    if study.week_start != "monday" and study.period != "week":
        raise ValueError("'week_start' needs 'period: week'")
    if study.backtest and study.folds:
        raise ValueError("give 'backtest' or 'folds', not both")
    if "current" in (study.history.forecasts or ()) and not study.current:
        raise ValueError("history.forecasts: 'current' needs the key of that name")


def _entities_are_possible(study: StudySettings) -> None:
    if study.entities and (study.task == "forecast" or not study.time):
        raise ValueError("'entities' needs 'time', and does not apply to a forecast")
    entities = {name.casefold() for name in study.entities or ()}
    for key, name in study.roles:
        if key not in ("ignore", "split.group") and name.casefold() in entities:
            raise ValueError(f"{name!r} is under both {key} and entities")


def _plans_are_possible(study: StudySettings) -> None:
    if study.totals is not None and not study.series:
        raise ValueError("'totals' needs 'series'")
    levels = [name.casefold() for name in study.totals or ()]
    if len(set(levels)) < len(levels):
        raise ValueError("'totals' names a column twice")
    settings = {name.casefold() for name in (study.orders.columns.values() if study.orders else ())}
    for key, name in study.roles:
        if name.casefold() in levels and key not in ("series", "ignore"):
            raise ValueError(f"{name!r} is under both {key} and totals")
        if name.casefold() in settings and key in ("target", "time", "series", "id"):
            raise ValueError(f"{name!r} is under both {key} and orders")
    if shared := settings.intersection(levels):
        raise ValueError(f"{min(shared)!r} is under both totals and orders")


def _one_role_each(study: StudySettings) -> None:
    # A forecast may be weighted by a column that it also knows in advance, such as the price.
    shared = [("weight", name) for name in study.known]
    exclusive = [role for role in study.roles if role[0] != "split.group" and role not in shared]
    barred = [role for role in exclusive if role[0] not in ("series", "known")]
    lists = {"features": study.features, "text": study.text, "monotone": study.monotone}
    listed = ([(key, name) for name in names or ()] for key, names in lists.items())
    for roles in exclusive, *(barred + each for each in listed):
        seen: dict[str, str] = {}
        for key, name in roles:
            if seen.setdefault(name.casefold(), key) != key:
                raise ValueError(f"{name!r} is under both {seen[name.casefold()]} and {key}")
