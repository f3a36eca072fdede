"""`treetrial predict`: a row of predictions for each row of a new file."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from treetrial.arrays import Flags, Floats
from treetrial.digests import file_digest
from treetrial.errors import InputError, listing, suggest
from treetrial.experiments.explaining import top_reasons
from treetrial.files import read_json
from treetrial.models.base import Model, load_model
from treetrial.serving.monitoring import is_watched, watch_column, watch_errors
from treetrial.serving.new_rows import needed_columns, read_new_rows
from treetrial.serving.predictor import Predictor, main_score
from treetrial.serving.queueing import triage
from treetrial.study import Study
from treetrial.tables.checks import Checks, LenientChecks
from treetrial.tables.dataset import Inputs

QUEUE_REASONS = 3


@dataclass(frozen=True)
class Outcome:
    model: str
    predictions: pd.DataFrame
    notes: pd.DataFrame
    queue: pd.DataFrame | None


def predict(
    study: Study,
    folder: Path,
    new: Path,
    model: str | None,
    threads: int,
    reasons: int = 0,
    queue: bool = False,
) -> Outcome:
    saved, checks = Predictor.load(folder / "manifest.json"), LenientChecks(str(new))
    name = model or saved.winner
    if name not in saved.models:
        raise InputError(f"the run has no model {name!r}. {suggest(name, saved.models)}")
    has_positive = saved.classes is not None and saved.classes.positive is not None
    if queue and not has_positive:
        raise InputError("--queue needs a classification with a positive class")
    _note_changes(study, saved, checks)
    table, inputs = read_new_rows(new, saved, folder, checks)
    target = saved.settings.target
    blank = inputs.features.isna().all(axis="columns")
    checks.note_rows("unusable", blank[blank], "had no usable value in any feature")
    spoilt = [row for name in needed_columns(saved) for row in checks.unusable.get(name, [])]
    fallback = table.index.isin(spoilt) | blank.to_numpy()
    refit = saved.settings.refits and model is None
    chosen = _load(folder, name, refit, saved, threads)
    predicted = np.array(chosen.predict(inputs))
    if fallback.any():
        predicted[fallback] = _load(folder, saved.baseline, False, saved, threads).predict(inputs)[
            fallback
        ]

    _note_ids(table, saved, checks)
    for feature, then, (_, column) in zip(
        saved.features, saved.profiles, inputs.features.items(), strict=True
    ):
        if is_watched(feature.name, table, saved.settings):
            watch_column(feature.name, column, then, study.retrain, checks)
    record = saved.models[name]
    watch_column(
        "(the predictions)",
        main_score(predicted, saved.classes),
        record.scores,
        study.retrain,
        checks,
    )
    if target in table:
        watch_errors(table, predicted, saved, record, study.retrain, checks)
    policy = (refit and saved.refit) or record.policy
    decided, order = (
        triage(table, predicted, policy, saved, checks) if has_positive else (table[[]], None)
    )
    output, ranked = _output(table, policy.calibrator(predicted), fallback, saved, decided), None
    if queue:
        ranked = output.loc[order].drop(columns="alert", errors="ignore")
        ranked.insert(0, "rank", range(1, len(ranked) + 1))
        if (
            len(at := table.index.get_indexer(ranked.index[ranked["fallback"] == 0]))
            and chosen.spokesman().explains
        ):
            own = Inputs(inputs.features.iloc[at], inputs.references.iloc[at])
            ranked = ranked.join(
                _reasons(chosen, own, predicted[at], saved, reasons or QUEUE_REASONS)
            )
    if reasons:
        output = output.join(_reasons(chosen, inputs, predicted, saved, reasons)[~fallback])
    return Outcome(
        name + ", refitted on every labelled row" * refit,
        output,
        pd.DataFrame(checks.notes, columns=["check", "column", "message"]),
        ranked,
    )


def _load(folder: Path, name: str, refit: bool, saved: Predictor, threads: int) -> Model:
    place = folder / "refit" if refit else folder / name
    try:
        if read_json(place / "trained_on.json") != saved.dataset:
            raise InputError(f"the last run in {folder.parent} did not finish; run the study again")
        return load_model(place / name if refit else place, threads)
    except (OSError, json.JSONDecodeError) as error:
        raise InputError(f"cannot load the model {name!r}: {error}. Run the study again") from None


def _reasons(
    model: Model, inputs: Inputs, predicted: Floats, saved: Predictor, count: int
) -> pd.DataFrame:
    if not (spokesman := model.spokesman()).explains:
        raise InputError(f"{spokesman.setup.name} cannot give reasons; choose another --model")
    likeliest = predicted.argmax(axis=1) if saved.classes and len(saved.classes.names) > 2 else None
    return top_reasons(spokesman, inputs, [each.name for each in saved.features], likeliest, count)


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
