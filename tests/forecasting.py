"""A default forecast study in one process, with smaller boosters."""

from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from helpers import PANEL, file_of

from treetrial.config.sections import Backtest
from treetrial.config.study import FeatureSettings
from treetrial.data.checks import Checks, LenientChecks
from treetrial.evaluation.predictions import EVERY_SPLIT, load_predictions
from treetrial.evaluation.scoring import choose_winner
from treetrial.experiments.registry import Study
from treetrial.files import write_parquet
from treetrial.models.base import load_model
from treetrial.tasks.base import TrainedStudy
from treetrial.tasks.decision import Batch, Request, ServedRun
from treetrial.tasks.forecast.backtests import backtest
from treetrial.tasks.forecast.task import Forecast
from treetrial.training.budget import model_config
from treetrial.training.ensembles import combine
from treetrial.training.refit import refit_winner
from treetrial.training.train import Condition, train_model

TASK = Forecast()


def long(values, step="D", start="2022-01-03", **columns):
    """A table from a series by period array. Other columns are arrays that broadcast to it."""
    dates = pd.date_range(start, periods=values.shape[1], freq=step)
    names = [f"i{at:02}" for at in range(len(values))]
    table = pd.MultiIndex.from_product([names, dates], names=["item", "date"]).to_frame(False)
    given = {"qty": values} | columns
    return table.assign(**{k: np.broadcast_to(v, values.shape).ravel() for k, v in given.items()})


def held_back(table, periods):
    """Each series' past, and its last periods."""
    late = table.groupby("item").cumcount(ascending=False) < periods
    return table[~late], table[late].reset_index(drop=True)


def built(table, **keys):
    study = Study(**PANEL | {"data": "data.csv"} | keys)
    settings, checks = FeatureSettings(**study.part(FeatureSettings)), Checks("data.csv")
    with file_of(table, "data.csv") as path:
        typed, pipeline = TASK.read(path, settings, checks)
    return study, typed, TASK.build(typed, pipeline.with_labels(typed), settings, checks), checks


@dataclass
class Trained:
    run: TrainedStudy
    winner: str
    model: object

    def split(self, model, name):
        return next(e for e in self.run.scored if (e.model, e.split) == (model, name))

    def predict(self, new, model=None):
        """The output's columns, the order file if the study has orders, and the checks."""
        run, checks, orders = self.run, LenientChecks("new.csv"), []
        study, pipeline = run.study, run.dataset.pipeline
        with file_of(new, "new.csv") as path:
            wanted = path.with_name("orders.csv") if study.orders else None
            asked = Request(
                path.parent, path.parent, path.with_name("out.csv"), path, orders=wanted
            )
            [rows] = TASK.new_rows(asked, [], run.table, pipeline, study, checks)
        pipeline.refuse_blanks(rows[TASK.needed_columns(pipeline, study)], checks)
        inputs = TASK.inputs(rows, run.table, pipeline, study, checks)
        predicted = (
            inputs.panel.baselines[model].to_numpy() if model else self.model.predict(inputs)
        )
        splits = {name: self.split(self.winner, name) for name in EVERY_SPLIT}
        served = ServedRun(
            study, None, 0, None, run.table, pipeline, None, asked, {wanted: orders.append}
        )
        decision = TASK.decision(TASK.fit_decision(run, splits, True), served)
        batch = Batch(rows, inputs, predicted, np.zeros(len(rows), bool))
        output = decision.decide(batch, checks)[0].assign(prediction=predicted)
        return output.reset_index(drop=True), next(iter(orders), None), checks


def trained(table, **keys):
    study, typed, dataset, _ = built(table, **keys)
    with TemporaryDirectory() as name:
        folder, paths = Path(name), []
        for member in study.members_of("blend"):
            config = replace(model_config(dataset, member, {}, 0, 1), most_rounds=40)
            if config.spec.prior:
                predictions, record, model = train_model(
                    dataset,
                    [Condition("base", dataset.rows("train"), config)],
                    lambda config, train: backtest(dataset, config, train, 3, Backtest()),
                )
                write_parquet(predictions, record, path := folder / f"{member}.parquet")
                paths.append(path)
        write_parquet(*combine("blend", paths, dataset)[:2], folder / "blend.parquet")
        scored = list(load_predictions([*paths, folder / "blend.parquet"], EVERY_SPLIT))
        winner = choose_winner(scored, dataset, 0)
        refit_winner(dataset, dataset.labelled(), scored, 0, 1, folder, folder / "refit")
        model = load_model(folder / "refit" / winner)
    return Trained(TrainedStudy(study, dataset, typed, scored), winner, model)
