"""`treetrial predict`: a row of predictions for each row of a new file."""

import json
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from treetrial.arrays import Flags, Floats
from treetrial.digests import file_digest
from treetrial.errors import InputError, listing, suggest
from treetrial.experiments.explaining import top_reasons
from treetrial.experiments.quantiles import with_units
from treetrial.files import read_json
from treetrial.models.base import Model, load_model
from treetrial.serving.forecasting import load_history
from treetrial.serving.monitoring import watch
from treetrial.serving.new_rows import encode_new_rows, needed_columns, read_new_rows
from treetrial.serving.ordering import order_lines
from treetrial.serving.predictor import Predictor, main_score
from treetrial.serving.queueing import triage
from treetrial.study import Study
from treetrial.tables.checks import Checks, LenientChecks
from treetrial.tables.dataset import Inputs

QUEUE_REASONS = 3


@dataclass(frozen=True)
class Request:
    new: Path
    model: str | None = None
    threads: int = 1
    reasons: int = 0
    history: Path | None = None
    queue: bool = False
    orders: bool = False


@dataclass(frozen=True)
class Outcome:
    model: str
    predictions: pd.DataFrame
    notes: pd.DataFrame
    files: dict[str, pd.DataFrame]  # the queue or the orders, if asked for


def predict(study: Study, folder: Path, asked: Request) -> Outcome:
    saved, checks = Predictor.load(folder / "manifest.json"), LenientChecks(str(asked.new))
    name, run = asked.model or saved.winner, saved.settings
    _require_possible(asked, saved)
    _note_changes(study, saved, checks)
    history = load_history(folder, asked.history, saved, checks) if run.task == "forecast" else None
    table = read_new_rows(asked.new, saved, _amounts(run, asked), checks)
    inputs = encode_new_rows(table, history, saved, checks)
    fallback, refit = _unusable(inputs, saved, checks), run.refits and asked.model is None
    model, record = _load(folder, name, refit, saved, asked.threads), saved.models[name]
    predicted = np.array(model.predict(inputs))
    if fallback.any():
        predicted[fallback] = _load(folder, saved.baseline, False, saved, 1).predict(inputs)[
            fallback
        ]
    _note_ids(table, saved, checks)
    watch(table, inputs, predicted, saved, record, study.retrain, checks)

    policy, decided, order, files = (refit and saved.refit) or record.policy, table[[]], None, {}
    if record.policy.rules:
        decided, order = triage(table, predicted, policy, saved, checks)
    if record.uncertainty:
        forecasts = with_units(inputs.references.assign(predicted=predicted, fallback=fallback))
        names = [f"quantile_{level:g}" for level in run.quantiles]
        decided = pd.DataFrame(record.uncertainty.rows(forecasts), table.index, names)
        if asked.orders:
            files["orders"] = order_lines(table, forecasts, record.uncertainty, run)
    output = _output(table, policy.calibrator(predicted), fallback, saved, decided)
    explain = partial(_with_reasons, model, inputs, predicted, saved)
    if asked.queue:
        ranked = output.loc[order].drop(columns="alert", errors="ignore")
        ranked.insert(0, "rank", range(1, len(ranked) + 1), allow_duplicates=True)
        files["queue"] = explain(
            ranked, (asked.reasons or QUEUE_REASONS) * model.spokesman().explains
        )
    notes = pd.DataFrame(checks.notes, columns=["check", "column", "message"])
    return Outcome(
        name + ", refitted on every labelled row" * refit,
        explain(output, asked.reasons),
        notes,
        files,
    )


def _require_possible(asked: Request, saved: Predictor) -> None:
    if asked.model and asked.model not in saved.models:
        raise InputError(
            f"the run has no model {asked.model!r}. {suggest(asked.model, saved.models)}"
        )
    if asked.queue and not saved.models[saved.winner].policy.rules:
        raise InputError("--queue needs a classification with a positive class")
    if asked.orders and not saved.settings.orders:
        raise InputError("--orders needs a run of a forecast with the key 'orders'")
    if asked.history and saved.settings.task != "forecast":
        raise InputError("--history applies only to a forecast")


def _amounts(study: Study, asked: Request) -> list[str]:
    orders = study.orders if asked.orders else None
    names = [study.loss_column, *((orders.on_hand, orders.on_order, orders.pack) if orders else ())]
    return [name for name in names if isinstance(name, str)]


def _unusable(inputs: Inputs, saved: Predictor, checks: LenientChecks) -> Flags:
    blank = inputs.features.isna().all(axis="columns")
    checks.note_rows("unusable", blank[blank], "had no usable value in any feature")
    spoilt = [row for name in needed_columns(saved) for row in checks.unusable.get(name, [])]
    return blank.index.isin(spoilt) | blank.to_numpy()


def _load(folder: Path, name: str, refit: bool, saved: Predictor, threads: int) -> Model:
    place = folder / "refit" if refit else folder / name
    try:
        if read_json(place / "trained_on.json") != saved.dataset:
            raise InputError(f"the last run in {folder.parent} did not finish; run the study again")
        return load_model(place / name if refit else place, threads)
    except (OSError, json.JSONDecodeError) as error:
        raise InputError(f"cannot load the model {name!r}: {error}. Run the study again") from None


def _with_reasons(
    model: Model,
    inputs: Inputs,
    predicted: Floats,
    saved: Predictor,
    lines: pd.DataFrame,
    count: int,
) -> pd.DataFrame:
    if not count or lines["fallback"].all():
        return lines
    if not (spokesman := model.spokesman()).explains:
        raise InputError("this model cannot give reasons; choose another --model")
    at = inputs.features.index.get_indexer(lines.index[lines["fallback"] == 0])
    own, names = (
        Inputs(inputs.features.iloc[at], inputs.references.iloc[at]),
        [each.name for each in saved.features],
    )
    classes = None
    if saved.classes and len(saved.classes.names) > 2:
        queued = "rank" in lines and saved.classes.positive is not None
        classes = (
            np.full(len(at), saved.classes.positive) if queued else predicted[at].argmax(axis=1)
        )
    return lines.join(top_reasons(spokesman, own, names, classes, count))


def _note_changes(study: Study, saved: Predictor, checks: Checks) -> None:
    now = study.model_dump(mode="json", exclude={"retrain", "data"})
    then = saved.settings.model_dump(mode="json")
    changed = [key for key in now if now[key] != then[key]]
    if not isinstance(study.data, str):
        changed += ["data"] * (study.data.model_dump() != then["data"])
    elif Path(study.data).is_file() and file_digest(Path(study.data)) != saved.data:
        changed.append("data")
    if changed:
        checks.note(
            "study_changed",
            "",
            f"The study has changed since the run ({listing(changed)}). "
            "These predictions come from the run",
        )


def _note_ids(table: pd.DataFrame, saved: Predictor, checks: Checks) -> None:
    study = saved.settings
    if study.id in table:
        ids = table[study.id].dropna()
        repeated = ids[ids.duplicated()]
        checks.note_rows(
            "duplicate_ids", repeated, f"repeat an id, such as {listing(map(repr, repeated[:3]))}"
        )
    elif study.id:
        checks.note(
            "missing_column", study.id, "The id column is missing; rows are numbered instead"
        )
    if study.task == "forecast":
        repeats = table.duplicated([*study.series, study.time])
        checks.note_rows("duplicate_ids", table[study.time][repeats], "repeat a series and time")


def _output(
    table: pd.DataFrame,
    predicted: Floats,
    fallback: Flags,
    saved: Predictor,
    decided: pd.DataFrame,
) -> pd.DataFrame:
    study, classes = saved.settings, saved.classes
    keys = [study.id] * (study.id in table) + [*study.series, study.time] * (
        study.task == "forecast"
    )
    results = pd.DataFrame(index=table.index)
    score = main_score(predicted, classes).to_numpy()
    if classes and len(classes.names) > 2:
        results["prediction"] = np.array(classes.names)[predicted.argmax(axis=1)]
        results[[f"probability_{name}" for name in classes.names]] = predicted
    else:
        results["prediction"] = score
    results = results.join(decided)
    results["fallback"] = fallback.astype(int)
    ids = table[keys] if keys else table.index.to_frame(name="row")
    return ids.rename(columns={name: f"{name}_id" for name in results}).join(results)
