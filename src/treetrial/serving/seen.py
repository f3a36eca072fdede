"""The rows that a run learnt from, as digests, so that runs can be compared on other rows."""

import numpy as np
import pandas as pd

from treetrial.arrays import Flags, Ints
from treetrial.config.study import FeatureSettings
from treetrial.data.formats.labels import label_key
from treetrial.features.dataset import Dataset
from treetrial.features.pipeline import FeaturePipeline
from treetrial.tasks.registry import task_for

SEEN = "seen.parquet"


def row_digests(
    table: pd.DataFrame, pipeline: FeaturePipeline, study: FeatureSettings
) -> list[Ints]:
    """A row is known by its keys, or else by its own cells that the model reads; and by its id too.

    So a new row that repeats an old one passes for seen, which is the safe mistake.
    """
    task, lookups = task_for(study.task), pipeline.lookups
    if keys := task.keys(study):
        return [_digests(table[keys])]
    needed = {*task.needed_columns(pipeline, study)}
    joined_by = {name for each in lookups if needed & {*each.columns} for name in each.by}
    own = (needed | joined_by).difference(*(each.columns for each in lookups))
    # Single precision is all that some files keep.
    cells = table[sorted(own)].apply(
        lambda each: each.astype("f4") if each.dtype == float else each
    )
    named = [table.filter([study.id, study.time])] if study.id in table else []
    return list(map(_digests, [cells, *named]))


def _digests(cells: pd.DataFrame) -> Ints:
    for name, column in cells.select_dtypes("category").items():
        cells[name] = column.map(label_key, "ignore").astype("category")
    return pd.util.hash_pandas_object(cells, index=False).to_numpy()


def seen_rows(dataset: Dataset, table: pd.DataFrame, study: FeatureSettings) -> pd.DataFrame:
    """`late` marks the rows that only a refit has learnt from."""
    splits = dataset.table["split"]
    rows = table.loc[splits.index.unique()]
    late = ~rows.index.isin(splits.index[splits.isin(["train", "oof", "valid"])])
    digests = row_digests(rows, dataset.pipeline, study)
    found = pd.DataFrame({"digest": np.concatenate(digests), "late": np.tile(late, len(digests))})
    return found.groupby("digest", as_index=False).all()


def was_seen(digests: list[Ints], seen: pd.DataFrame, refit: bool) -> Flags:
    return np.isin(digests, seen["digest"] if refit else seen["digest"][~seen["late"]]).any(axis=0)
