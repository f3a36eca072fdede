"""`treetrial predict`: a row of predictions for each row of a new file."""

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

import pandas as pd

from treetrial.config.sections import Retrain
from treetrial.data.checks import Checks, LenientChecks, notes_table
from treetrial.digests import data_digest
from treetrial.errors import InputError, listing
from treetrial.experiments.registry import Study
from treetrial.serving import runs
from treetrial.serving.exports import exporting
from treetrial.serving.lines import output_lines, ranked, reasons_for
from treetrial.serving.manifest import Manifest
from treetrial.serving.monitoring import Monitor
from treetrial.serving.scoring import Scorer
from treetrial.tasks.decision import Append, Batch, Decision, NeedsInput, Request, ServedRun

QUEUE_REASONS = 3


def predict(study: Study, asked: Request) -> tuple[str, pd.DataFrame]:
    """Write the files that are asked for. Returns what was done, and the notes on the new file."""
    try:
        return _predict(study, asked.results / "models", asked)
    except NeedsInput as error:
        with exporting([error.path]) as append:
            append[error.path](error.table)
        advice = (
            f"Fill in {error.path}, which has been written for you, and give this command again"
        )
        raise InputError(f"{error}. {advice}{error.other_way}") from None


def _predict(study: Study, folder: Path, asked: Request) -> tuple[str, pd.DataFrame]:
    (saved, run), checks = runs.load(folder), LenientChecks(str(asked.new or asked.output))
    _require_possible(asked, saved)
    if problem := runs.why_unfinished(folder):
        message = f"These predictions come from the last complete run. {problem}"
        checks.note("older_run", "", message)
    if runs.read_manifest(folder).get("held"):
        message = f"Run {runs.number_of(run)} is served until 'treetrial runs --serve latest'"
        checks.note("older_run", "", message)
    saved = saved.with_lookups_of(study)
    _note_changes(study, saved, checks)
    scorer = Scorer.of(run, saved, asked.model, asked.threads, asked.history, checks)
    with exporting(asked.outputs) as append:
        rows, decision = write_predictions(scorer, asked, append, study.retrain, checks)
        notes = notes_table(checks.notes)
        if asked.checks:
            append[asked.checks](notes)
    decision.finish()
    model = scorer.name + ", refitted on every labelled row" * scorer.refit
    done = f"Scored {rows:,} rows with {model}: {asked.output}"
    return f"{done}\nThe predictions come from run {runs.number_of(run)}.", notes


def write_predictions(
    scorer: Scorer,
    asked: Request,
    append: dict[Path, Append],
    limits: Retrain,
    checks: LenientChecks,
) -> tuple[int, Decision]:
    """The command and `treetrial.load` both come here. Returns the number of rows, and their decision."""
    saved, monitor = scorer.saved, Monitor(scorer.saved, checks)
    if saved.classes and len(names := saved.classes.names) == 2:
        checks.note("positive_class", "", f"'prediction' is the probability of {names[1]!r}")
    served = ServedRun(
        saved.settings,
        saved.classes,
        saved.usual_loss,
        lambda: scorer.baseline,
        scorer.history,
        saved.pipeline,
        lambda table: scorer.scored(table, LenientChecks("")),
        asked,
        append,
    )
    own = (scorer.refit and saved.refit) or saved.models[scorer.name].decision
    decision, queue = saved.task.decision(own, served), []
    for batch in _batches(asked, scorer, decision, checks):
        monitor.see(batch)
        decided, places = decision.decide(batch, checks)
        lines = output_lines(batch, decision.calibrated(batch.predicted), decided, saved)
        append[asked.output](lines.join(reasons_for(batch, scorer.model, saved, asked.reasons)))
        if asked.queue:
            queued = batch.take(batch.table.index.get_indexer(places.index))
            count = (asked.reasons or QUEUE_REASONS) * scorer.model.explainer_model().explains
            reasons = reasons_for(queued, scorer.model, saved, count, queued=True)
            queue.append((lines.loc[places.index].join(reasons), places))
    if asked.queue:
        append[asked.queue](ranked(queue))
    monitor.report(saved.models[scorer.name], limits)
    decision.report(checks)
    return monitor.rows, decision


def _batches(
    asked: Request, scorer: Scorer, decision: Decision, checks: LenientChecks
) -> Iterator[Batch]:
    batches = scorer.batches(asked, checks)
    if not decision.needs_survey:
        return batches
    if len(first := list(islice(batches, 2))) > 1:
        decision.survey(scorer.batches(asked, LenientChecks(checks.file)))
    return chain(first, batches)


def _require_possible(asked: Request, saved: Manifest) -> None:
    if asked.queue and (not saved.classes or saved.classes.positive is None):
        raise InputError("--queue needs a classification with a positive class")
    if asked.orders and not saved.settings.orders:
        raise InputError("--orders needs a run of a forecast with the key 'orders'")
    if asked.totals and saved.settings.totals is None:
        raise InputError("--totals needs a run of a forecast with the key 'totals'")
    if asked.history and not saved.pipeline.uses_history(saved.settings):
        raise InputError(
            "--history applies only to a forecast, or to a study that uses the history of entities"
        )


def _note_changes(study: Study, saved: Manifest, checks: Checks) -> None:
    now = study.model_dump(mode="json", exclude={"retrain", "data"})
    then = saved.settings.model_dump(mode="json")
    changed = [key for key in now if now[key] != then[key]]
    if not isinstance(study.data, str):
        changed += ["data"] * (study.data.model_dump() != then["data"])
    elif Path(study.data).exists() and data_digest(Path(study.data)) != saved.data:
        changed.append("data")
    if changed:
        message = f"The study has changed since the run ({listing(changed)})"
        checks.note("study_changed", "", f"{message}. These predictions come from the run")
