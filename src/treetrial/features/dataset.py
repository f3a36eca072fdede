"""The rows that models see, and the file that holds them."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import pyarrow.parquet

from treetrial.arrays import Floats, Ints
from treetrial.data.classes import Classes
from treetrial.features.encoding import REFIT, RELATIVE, Feature
from treetrial.features.metadata import Metadata, PanelMetadata
from treetrial.features.pipeline import FeaturePipeline
from treetrial.files import read_parquet, write_parquet


def _as_slice(positions: Ints) -> Ints | slice:
    """A run of rows needs no copy."""
    if len(positions) and positions[0] >= 0 and (np.diff(positions) == 1).all():
        return slice(positions[0], positions[-1] + 1)
    return positions


@dataclass(frozen=True)
class Inputs:
    features: pd.DataFrame  # floats and frozen categories, named f0, f1, ...
    metadata: Metadata

    @property
    def panel(self) -> PanelMetadata:
        """The metadata, for code that applies to a forecast alone."""
        assert isinstance(self.metadata, PanelMetadata)
        return self.metadata

    @property
    def weights(self) -> Floats | None:
        return None if self.metadata.weight is None else self.metadata.weight.to_numpy()

    def floored(self, predicted: Floats) -> Floats:
        """A series that has never been negative is not forecast to be, nor a closed shop to sell."""
        floor, ceiling = self.metadata.floor, self.metadata.ceiling
        if floor is None or ceiling is None:
            return predicted
        return np.where(ceiling == 0, 0, np.maximum(predicted, floor.to_numpy()))

    def take(self, positions: Ints) -> Self:
        at = _as_slice(positions)
        return replace(self, features=self.features.iloc[at], metadata=self.metadata.take(at))

    def followed_by(self, other: Self) -> Self:
        features = pd.concat([self.features, other.features])
        metadata = self.metadata.followed_by([other.metadata])
        return replace(self, features=features, metadata=metadata)


@dataclass(frozen=True)
class Rows(Inputs):
    target: Floats  # class numbers, for classification

    def take(self, positions: Ints) -> Self:
        return replace(super().take(positions), target=self.target[_as_slice(positions)])

    def followed_by(self, other: Self) -> Self:
        target = np.concatenate([self.target, other.target])
        return replace(super().followed_by(other), target=target)

    def first_of_each_class(self) -> Ints:
        present = np.flatnonzero(np.bincount(self.target))
        return np.array([np.argmax(self.target == each) for each in present])

    def sample(self, most: int, random: np.random.Generator) -> Rows:
        return self.take(np.sort(random.permutation(len(self.target))[:most]))


@dataclass(frozen=True)
class Dataset:
    table: pd.DataFrame  # `split`, `target`, the features and the metadata, by file row
    pipeline: FeaturePipeline
    task: str
    classes: Classes | None = None
    labelled_splits: Sequence[str] = ("train", "valid", "test", "waiting")
    metric: str | None = None  # if it is not the usual one for its kind of target

    @property
    def features(self) -> list[Feature]:
        return self.pipeline.features

    @property
    def feature_columns(self) -> list[str]:
        return [f"f{at}" for at in range(len(self.features)) if "f0" in self.table]

    @property
    def in_row_columns(self) -> list[str]:
        """Those in which two copies of a row are bound to agree."""
        return [f"f{at}" for at, each in enumerate(self.features) if each.in_row]

    @property
    def monotone(self) -> dict[str, int]:
        return {f"f{at}": each.direction for at, each in enumerate(self.features) if each.direction}

    @property
    def relative(self) -> tuple[str, ...]:
        return tuple(f"f{at}" for at, each in enumerate(self.features) if each.family == RELATIVE)

    @cached_property
    def metadata(self) -> Metadata:
        """Of every row."""
        return self._metadata_of(self.table)

    def _metadata_of(self, part: pd.DataFrame) -> Metadata:
        others = ["split", "target", *self.feature_columns, *part.filter(like=REFIT)]
        return Metadata.from_frame(part.drop(columns=others))

    def with_later_levels(self) -> Self:
        """For the refit, which may know every level of the labelled rows."""
        columns = self.table.filter(like=REFIT)
        columns = columns.rename(columns=lambda name: name.removeprefix(REFIT))
        pipeline = self.pipeline.with_later_levels()
        return replace(self, table=self.table.assign(**columns), pipeline=pipeline)

    @property
    def n_classes(self) -> int:
        return len(self.classes.names) if self.classes else 0

    @property
    def positive(self) -> int | None:
        return self.classes.positive if self.classes else None

    def rows(self, *splits: str) -> Rows:
        part = self.table.iloc[_as_slice(np.flatnonzero(self.table["split"].isin(splits)))]
        return Rows(part[self.feature_columns], self._metadata_of(part), part["target"].to_numpy())

    def predicted_rows(self, split: str, count: int) -> Rows:
        """The rows of a split's predictions. A backtest's are the last, which are in order of origin."""
        rows = self.rows(split)
        return rows.take(np.arange(len(rows.target) - count, len(rows.target)))

    def labelled(self) -> Rows:
        """Every row that a final fit can learn from."""
        return self.rows(*self.labelled_splits)

    @property
    def n_labelled(self) -> int:
        return int(self.table["split"].isin(self.labelled_splits).sum())

    def save(self, path: Path) -> None:
        about = {
            "pipeline": self.pipeline.model_dump(),
            "task": self.task,
            "classes": self.classes and asdict(self.classes),
            "labelled": self.labelled_splits,
            "metric": self.metric,
        }
        write_parquet(self.table.astype({"split": "category"}), about, path)

    @classmethod
    def load(cls, path: Path, features: bool = True, splits: tuple[str, ...] = ()) -> Self:
        """A job that needs only some splits, or no features, is spared reading the rest."""
        names = [name for name in pyarrow.parquet.read_schema(path).names if name[0] != "_"]
        if not features:
            names = [name for name in names if not re.fullmatch(rf"(?:{REFIT})?f\d+", name)]
        filters = [("split", "in", splits)] if splits else None
        table, about = read_parquet(path, columns=names, filters=filters)
        pipeline = FeaturePipeline(**about["pipeline"])
        classes = about["classes"] and Classes(**about["classes"])
        return cls(table, pipeline, about["task"], classes, about["labelled"], about["metric"])
