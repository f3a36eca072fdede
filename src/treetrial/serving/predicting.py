"""`treetrial predict`: a row of predictions for each row of a new file."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from treetrial.arrays import Flags, Floats
from treetrial.digests import file_digest
from treetrial.errors import InputError, listing, suggest
from treetrial.files import read_json
from treetrial.models.base import load_model
from treetrial.serving.monitoring import watch_column, watch_errors
from treetrial.serving.new_rows import read_new_rows
from treetrial.serving.predictor import Predictor, main_score
from treetrial.study import Study
from treetrial.tables.checks import Checks, LenientChecks
from treetrial.tables.dataset import Inputs


@dataclass(frozen=True)
class Outcome:
    model: str
    predictions: pd.DataFrame
    notes: pd.DataFrame


def predict(study: Study, folder: Path, new: Path, model: str | None, threads: int) -> Outcome:
    saved, checks = Predictor.load(folder / "manifest.json"), LenientChecks(str(new))
    name = model or saved.winner
    if name not in saved.models:
        raise InputError(f"the run has no model {name!r}. {suggest(name, saved.models)}")
    _note_changes(study, saved, checks)
    table, inputs = read_new_rows(new, saved, folder, checks)
    target = saved.settings.target
    blank = inputs.features.isna().all(axis="columns")
    checks.note_rows("unusable", blank[blank], "had no usable value in any feature")
    # A bad target spoils the check on today's error, not the prediction.
    spoilt = [row for column, rows in checks.unusable.items() if column != target for row in rows]
    fallback = table.index.isin(spoilt) | blank.to_numpy()
    predicted = _scores(folder, name, saved, inputs, threads)
    if fallback.any():
        predicted[fallback] = _scores(folder, saved.baseline, saved, inputs, threads)[fallback]

    _note_ids(table, saved, checks)
    for feature, then, (_, column) in zip(
        saved.features, saved.profiles, inputs.features.items(), strict=True
    ):
        # A forecast's calendar moves on by design.
        if not feature.name.startswith(f"{saved.settings.time}_") or not saved.settings.horizon:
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
    output = _output(table, predicted, fallback, saved, record.threshold)
    return Outcome(name, output, pd.DataFrame(checks.notes, columns=["check", "column", "message"]))


def _scores(folder: Path, name: str, saved: Predictor, inputs: Inputs, threads: int) -> Floats:
    try:
        if read_json(folder / name / "trained_on.json") != saved.dataset:
            raise InputError(f"the last run in {folder.parent} did not finish; run the study again")
        return np.array(load_model(folder / name, threads).predict(inputs))
    except OSError as error:
        raise InputError(f"cannot load the model {name!r}: {error}. Run the study again") from None


def _note_changes(study: Study, saved: Predictor, checks: Checks) -> None:
    now = study.model_dump(mode="json", exclude={"retrain", "data"})
    then = Study(**saved.study).model_dump(mode="json")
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
    threshold: float | None,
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
    if threshold is not None:
        results["alert"] = (score >= threshold).astype(int)
    results["fallback"] = fallback.astype(int)
    ids = table[keys] if keys else table.index.to_frame(name="row")
    return ids.join(results, lsuffix="_id")
