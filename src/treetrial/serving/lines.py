"""The columns of the output file."""

import numpy as np
import pandas as pd

from treetrial.arrays import Floats
from treetrial.errors import InputError
from treetrial.features.dataset import Inputs
from treetrial.features.pipeline import as_given
from treetrial.models.base import Model
from treetrial.serving.manifest import Manifest, main_score
from treetrial.tasks.decision import Batch


def output_lines(
    batch: Batch, predicted: Floats, decided: pd.DataFrame, saved: Manifest
) -> pd.DataFrame:
    study, classes, table = saved.settings, saved.classes, batch.table
    keys = [str(study.id)] * (study.id in table) + saved.task.keys(study)
    results = pd.DataFrame(index=table.index)
    if classes and len(classes.names) > 2:
        results["prediction"] = np.array(classes.names)[predicted.argmax(axis=1)]
        results[[f"probability_{name}" for name in classes.names]] = predicted
    else:
        results["prediction"] = main_score(predicted, classes).to_numpy()
    results = results.assign(**decided).assign(fallback=batch.fallback.astype(int))
    if classes and len(classes.names) == 2:
        results["positive_class"] = classes.names[1]
    ids = as_given(table, keys) if keys else table.index.to_frame(name="row")
    return ids.rename(columns={name: f"{name}_id" for name in [*results, "rank"]}).join(results)


def reasons_for(
    batch: Batch, model: Model, saved: Manifest, count: int, queued: bool = False
) -> pd.DataFrame:
    """They explain the likeliest class, or in a queue the positive one. A fallback has none."""
    if count and not model.explainer_model().explains:
        raise InputError("this model cannot give reasons; choose another --model")
    if not count or not len(batch.table):
        return batch.table[[]]
    classes = None
    if saved.classes and len(saved.classes.names) > 2:
        classes = batch.predicted.argmax(axis=1)
        if queued:
            classes = np.full(len(batch.table), saved.classes.positive)
    names = [each.name for each in saved.features]
    reasons = _top_reasons(model.explainer_model(), batch.inputs, names, classes, count)
    return reasons[~batch.fallback]


def _top_reasons(
    model: Model, rows: Inputs, names: list[str], classes: Floats | None, count: int
) -> pd.DataFrame:
    """For each row, the columns that moved its prediction most, and by how much in raw score."""
    values = model.contributions(rows)
    own = values[:, :, -1] if classes is None else values[np.arange(len(values)), :, classes]
    order = np.argsort(-np.abs(own), axis=1, kind="stable")[:, :count]
    reasons = {}
    for rank, at in enumerate(order.T, 1):
        effects = own[np.arange(len(own)), at]
        reasons[f"reason_{rank}"] = np.where(effects != 0, np.array(names)[at], "")
        reasons[f"reason_{rank}_effect"] = effects
    return pd.DataFrame(reasons, rows.features.index)


def ranked(parts: list[tuple[pd.DataFrame, pd.DataFrame]]) -> pd.DataFrame:
    """The queue, from each batch's lines and their places."""
    lines, places = (pd.concat(each) for each in zip(*parts, strict=True))
    places = places.sort_values(["day", "priority"], kind="stable")
    rank = places.groupby("day").cumcount() + 1
    front = places.drop(columns=["day", "priority"]).assign(rank=rank)
    rest = lines.loc[places.index].drop(columns="alert", errors="ignore")
    return pd.concat([front, rest], axis="columns")
