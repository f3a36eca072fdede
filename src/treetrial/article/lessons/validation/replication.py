"""The article's experiment, a hundred times over

The article compares XGBoost, LightGBM and CatBoost on one draw of each dataset, and warns that one
draw cannot rank them. Here its settings meet fresh draws: new merchants and items, new rows and new
errors. Each order that its own draw shows becomes a claim about the others.
"""

from functools import cache
from itertools import pairwise

import numpy as np
import pandas as pd

from treetrial.article.lessons.course import Claims, Found, Points
from treetrial.article.lessons.samples import Draw
from treetrial.config.paths import STUDIES
from treetrial.config.study import TrainingSettings
from treetrial.data.checks import Checks
from treetrial.data.generators import GENERATORS
from treetrial.evaluation.metrics.registry import all_metrics
from treetrial.evaluation.predictions import predictions_in
from treetrial.experiments.conditions import conditions
from treetrial.experiments.registry import Study, load_study
from treetrial.features.pipeline import FeaturePipeline
from treetrial.models.base import ModelConfig
from treetrial.tasks.registry import task_for
from treetrial.training.train import train_model

SEEDS, PUBLISHED_SEED, FIRST_FRESH_SEED = 100, 42, 1000
LIBRARIES = "xgboost", "lightgbm", "catboost"
FRAUD, SALES, HARM = "fraud: precision", "sales: MAE", "contamination: harm"
WINS, GAPS = "How often each library wins", "By how much"
PANELS = {WINS: ("", "share of draws"), GAPS: ("", "lead over the three's mean, in %")}


def _typed(table: pd.DataFrame, study: Study) -> pd.DataFrame:
    """As the workflow would read it back from a file."""
    table = table.drop(columns=study.id)
    if study.has_classes:
        table[study.target] = table[study.target].astype(str)
    kinds = {name: "category" if own.dtype == "str" else "float" for name, own in table.items()}
    return table.astype(kinds | {study.time: "datetime64[us]"} if study.time else kinds)


@cache
def leads(seed: int) -> dict[str, np.ndarray]:
    """In each contest, each library's lead over the mean, in percent. Harm is in percent of clean MAE."""
    found = {}
    for name, metric in ("fraud", "average_precision"), ("sales", "mae"):
        study = load_study(STUDIES / f"{name}.yaml")
        table = _typed(GENERATORS[name](seed)[0], study)
        dataset = task_for(study.task).build(table, FeaturePipeline(), study, Checks(name))
        spoilt = study.contamination and study.contamination.model_copy(update={"seed": seed + 100})
        for library in LIBRARIES:
            params = study.params_of(library)
            config = ModelConfig(library, dataset.n_classes, study.seed, params=params)
            training = TrainingSettings(contamination=spoilt)
            predictions = train_model(dataset, conditions(dataset, config, training))[0]
            for condition, rows in predictions.query("split == 'test'").groupby("condition"):
                scores = all_metrics(rows["target"].to_numpy(), predictions_in(rows))
                found[name, condition, library] = scores[metric]
    fraud, clean, dirty = (
        np.array([found[*key, each] for each in LIBRARIES])
        for key in (("fraud", "base"), ("sales", "base"), ("sales", "contaminated"))
    )
    merits = {FRAUD: fraud / fraud.mean(), SALES: -clean / clean.mean(), HARM: -dirty / clean}
    return {contest: 100 * (each - each.mean()) for contest, each in merits.items()}


def measure(draw: Draw) -> Points:
    for contest, lead in leads(FIRST_FRESH_SEED + draw.seed).items():
        for library, own in zip(LIBRARIES, lead, strict=True):
            yield WINS, library, contest, own == lead.max()
            yield GAPS, library, contest, own


def claims(found: Found) -> Claims:
    published = leads(PUBLISHED_SEED)
    for contest, words in (FRAUD, "average precision on fraud"), (SALES, "MAE on sales"):
        for first, second in pairwise(np.take(LIBRARIES, np.argsort(-published[contest]))):
            margin = found(GAPS, first, contest) - found(GAPS, second, contest)
            yield f"{first} beats {second} in {words}", "its lead, in %", margin
    for other in LIBRARIES[:2]:
        claim = f"Contamination hurts catboost less than {other}"
        margin = found(GAPS, "catboost", HARM) - found(GAPS, other, HARM)
        yield claim, "the difference, in % of clean MAE", margin
