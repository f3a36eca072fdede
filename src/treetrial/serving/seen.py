"""The rows that a run learnt from, as digests, so that runs can be compared on other rows."""

import numpy as np
import pandas as pd

from treetrial.arrays import Ints
from treetrial.config.study import FeatureSettings
from treetrial.data.formats.labels import label_key
from treetrial.features.dataset import Dataset
from treetrial.features.pipeline import FeaturePipeline
from treetrial.tasks.registry import task_for

SEEN = "seen.parquet"


def row_digests(table: pd.DataFrame, pipeline: FeaturePipeline, study: FeatureSettings) -> Ints:
    """A row is known by its keys, or else by its own cells that the model reads.

    So a new row that repeats an old one passes for seen, which is the safe mistake.
    """
    task, lookups = task_for(study.task), pipeline.lookups
    needed = {*task.needed_columns(pipeline, study)}
    joined_by = {name for each in lookups if needed & {*each.columns} for name in each.by}
    own = (needed | joined_by).difference(*(each.columns for each in lookups))
    cells = table[task.keys(study) or sorted(own)]
    for name, column in cells.select_dtypes("category").items():
        cells[name] = column.map(label_key, "ignore").astype("category")
    return pd.util.hash_pandas_object(cells, index=False).to_numpy()


def seen_rows(dataset: Dataset, table: pd.DataFrame, study: FeatureSettings) -> pd.DataFrame:
    """`late` marks the rows that only a refit has learnt from."""
    splits = dataset.table["split"]
    rows = table.loc[splits.index.unique()]
    early = rows.index.isin(splits.index[splits.isin(["train", "oof", "valid"])])
    found = pd.DataFrame({"digest": row_digests(rows, dataset.pipeline, study), "late": ~early})
    return found.groupby("digest", as_index=False).all().astype({"digest": np.uint64})
