"""What an experiment is given."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from treetrial.config.study import FittingSettings
from treetrial.features.dataset import Dataset
from treetrial.files import read_parquet
from treetrial.models.base import ModelConfig
from treetrial.training.budget import model_config


@dataclass(frozen=True)
class ExperimentInputs:
    study: FittingSettings
    dataset_file: Path
    table_file: Path
    params: dict[str, dict[str, Any]]  # of each of the study's models that this job is to try
    threads: int

    @cached_property
    def dataset(self) -> Dataset:
        return Dataset.load(self.dataset_file)

    @cached_property
    def table(self) -> pd.DataFrame:
        return read_parquet(self.table_file)[0]

    @property
    def models(self) -> list[ModelConfig]:
        return [
            model_config(self.dataset, name, params, self.study.seed, self.threads)
            for name, params in self.params.items()
        ]
