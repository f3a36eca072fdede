"""The rows that models see, and the file that holds them."""

import re
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import pyarrow.parquet

from treetrial.arrays import Floats, Ints
from treetrial.data.classes import Classes
from treetrial.evaluation.metrics.base import Scales
from treetrial.features.encoding import REFIT, Feature
from treetrial.features.forecast.known_statistics import KnownColumn
from treetrial.files import read_parquet, write_parquet


def _as_slice(positions: Ints) -> Ints | slice:
    """A run of rows needs no copy."""
    if len(positions) and positions[0] >= 0 and (np.diff(positions) == 1).all():
        return slice(positions[0], positions[-1] + 1)
    return positions


@dataclass(frozen=True)
class Inputs:
    features: pd.DataFrame  # floats and frozen categories, named f0, f1, ...
    references: pd.DataFrame  # ready-made predictions, by model name, and each row's time and group

    def floored(self, predicted: Floats) -> Floats:
        """A series that has never been negative is not forecast to be."""
        floor = self.references.get("floor")
        return predicted if floor is None else np.maximum(predicted, floor.to_numpy())


@dataclass(frozen=True)
class Rows(Inputs):
    target: Floats  # class numbers, for classification

    def take(self, positions: Ints) -> "Rows":
        at = _as_slice(positions)
        return Rows(self.features.iloc[at], self.references.iloc[at], self.target[at])

    def followed_by(self, other: "Rows") -> "Rows":
        features = pd.concat([self.features, other.features])
        references = pd.concat([self.references, other.references])
        return Rows(features, references, np.concatenate([self.target, other.target]))

    def first_of_each_class(self) -> Ints:
        present = np.flatnonzero(np.bincount(self.target))
        return np.array([np.argmax(self.target == each) for each in present])

    def sample(self, most: int, random: np.random.Generator) -> "Rows":
        return self.take(np.sort(random.permutation(len(self.target))[:most]))


@dataclass(frozen=True)
class Dataset:
    table: pd.DataFrame  # `split`, `target`, the features and the references, by file row
    features: list[Feature]
    classes: Classes | None
    known: dict[str, KnownColumn] = field(default_factory=dict)

    def with_later_levels(self) -> Self:
        """For the refit, which may know every level of the labelled rows."""
        columns = self.table.filter(like=REFIT).rename(
            columns=lambda name: name.removeprefix(REFIT)
        )
        features = [each.with_later_levels() for each in self.features]
        return replace(self, table=self.table.assign(**columns), features=features)

    @property
    def n_classes(self) -> int:
        return len(self.classes.names) if self.classes else 0

    @property
    def positive(self) -> int | None:
        return self.classes.positive if self.classes else None

    def rows(self, *splits: str) -> Rows:
        part = self.table.iloc[_as_slice(np.flatnonzero(self.table["split"].isin(splits)))]
        names = [f"f{position}" for position in range(len(self.features)) if "f0" in part]
        references = part.drop(columns=["split", "target", *names, *part.filter(like=REFIT)])
        return Rows(part[names], references, part["target"].to_numpy())

    def labelled(self) -> Rows:
        """Every row that a final fit can learn from."""
        return self.rows(*self._labelled_splits)

    @property
    def n_labelled(self) -> int:
        return int(self.table["split"].isin(self._labelled_splits).sum())

    @property
    def _labelled_splits(self) -> tuple[str, ...]:
        return ("train", "later") if self.is_panel else ("train", "valid", "test", "waiting")

    @property
    def is_panel(self) -> bool:
        return "origin" in self.table

    def scales(self, split: str) -> Scales | None:
        if not self.is_panel:
            return None
        links = self.table.loc[
            self.table["split"] == split, ["series", "naive_error", "naive_square"]
        ]
        return Scales(pd.factorize(links["series"])[0], *links.iloc[:, 1:].to_numpy().T)

    def save(self, path: Path) -> None:
        about = {
            "features": [asdict(feature) for feature in self.features],
            "classes": self.classes and asdict(self.classes),
            "known": {name: each.model_dump() for name, each in self.known.items()},
        }
        write_parquet(self.table.astype({"split": "category"}), about, path)

    @classmethod
    def load(cls, path: Path, features: bool = True, splits: tuple[str, ...] = ()) -> Self:
        """A job that needs only some splits, or no features, is spared reading the rest."""
        names = [
            name
            for name in pyarrow.parquet.read_schema(path).names
            if features or not re.fullmatch(rf"(?:{REFIT})?f\d+", name)
        ]
        table, about = read_parquet(
            path,
            columns=[name for name in names if name[0] != "_"],
            filters=[("split", "in", splits)] if splits else None,
        )
        described = [Feature(**feature) for feature in about["features"]]
        known = {name: KnownColumn(**each) for name, each in about["known"].items()}
        return cls(table, described, about["classes"] and Classes(**about["classes"]), known)
