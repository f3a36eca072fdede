"""`treetrial predict`: a row of predictions for each row of a new file."""

from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import pandas as pd

from treetrial.digests import file_digest
from treetrial.errors import InputError, listing, suggest
from treetrial.files import appending_csv, write_csv
from treetrial.serving.lines import output_lines, reasons_for
from treetrial.serving.monitoring import Monitor
from treetrial.serving.predictor import Predictor
from treetrial.serving.queueing import Reviewer, ranked
from treetrial.serving.scoring import Scorer
from treetrial.study import Study
from treetrial.tables.checks import Checks, LenientChecks, notes_table

QUEUE_REASONS = 3


@dataclass(frozen=True)
class Request:
    new: Path
    output: Path
    model: str | None = None
    threads: int = 1
    reasons: int = 0
    history: Path | None = None
    queue: Path | None = None
    orders: Path | None = None


def predict(study: Study, folder: Path, asked: Request) -> tuple[str, pd.DataFrame]:
    """Write the files that are asked for. Returns what was done, and the notes on the new file."""
    saved, checks = Predictor.load(folder / "manifest.json"), LenientChecks(str(asked.new))
    _require_possible(asked, saved)
    _note_changes(study, saved, checks)
    scorer = _scorer(folder, saved, asked, checks)
    record, amounts = saved.models[scorer.name], _amounts(saved.settings, asked)
    policy, monitor = (scorer.refit and saved.refit) or record.policy, Monitor(saved, checks)
    reviewer, queue = Reviewer(policy, saved) if policy.rules else None, []
    batches = scorer.batches(asked.new, amounts, checks)
    if reviewer and reviewer.rule.most is not None:
        if len(first := list(islice(batches, 2))) > 1:
            reviewer.survey(scorer.batches(asked.new, amounts, LenientChecks(checks.file)))
        batches = chain(first, batches)
    with appending_csv(asked.output) as append:
        for batch in batches:
            monitor.see(batch)
            decided, places = batch.table[[]], batch.table[[]]
            if reviewer:
                decided, places = reviewer.decide(batch, checks)
            elif record.uncertainty:
                from treetrial.serving.ordering import plan

                decided = plan(batch, scorer, asked.orders, checks)
            lines = output_lines(batch, policy.calibrator, decided, saved)
            append(lines.join(reasons_for(batch, scorer.model, saved, asked.reasons)))
            if asked.queue:
                queued = batch.take(batch.table.index.get_indexer(places.index))
                count = (asked.reasons or QUEUE_REASONS) * scorer.model.spokesman().explains
                reasons = reasons_for(queued, scorer.model, saved, count, queued=True)
                queue.append((lines.loc[places.index].join(reasons), places))
    if asked.queue:
        write_csv(ranked(queue), asked.queue)
    monitor.report(record, study.retrain)
    if reviewer:
        reviewer.report(checks)
    model = scorer.name + ", refitted on every labelled row" * scorer.refit
    return f"Scored {monitor.rows:,} rows with {model}: {asked.output}", notes_table(checks.notes)


def _scorer(folder: Path, saved: Predictor, asked: Request, checks: Checks) -> Scorer:
    history, refit = None, saved.settings.refits and asked.model is None
    if saved.settings.task == "forecast":
        from treetrial.serving.forecasting import load_history

        history = load_history(folder, asked.history, saved, checks)
    return Scorer(folder, saved, asked.model or saved.winner, refit, asked.threads, history)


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
