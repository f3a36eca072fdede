"""A contamination sweep's time, over that of its fits: python benchmarks/sweep.py"""

import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import TREETRIAL, quietly

from treetrial.config.paths import STUDIES
from treetrial.experiments import sweep
from treetrial.experiments.registry import load_study
from treetrial.features.dataset import Dataset
from treetrial.models.base import ModelConfig

fits, fit_model = [], sweep.fit_model


def timed_fit(*given):
    started = time.perf_counter()
    model = fit_model(*given)
    fits.append(time.perf_counter() - started)
    return model


if __name__ == "__main__":
    sweep.fit_model = timed_fit
    for name in "sales_labels", "fraud_queue":
        with TemporaryDirectory() as folder:
            quietly(TREETRIAL, "run", STUDIES / f"{name}.yaml", "features", "-d", folder)
            dataset = Dataset.load(Path(folder, "results", name, "work/features.parquet"))
        study, plain = load_study(STUDIES / f"{name}.yaml"), ModelConfig("", dataset.n_classes, 42)
        fits.clear()
        started = time.perf_counter()
        for model in study.tree_models[:2] + study.tree_models[-2:]:
            sweep.sweep(
                dataset,
                replace(plain, name=model, params=study.params_of(model)),
                study,
                study.sweep,
            )
        print(f"{name}: {len(fits)} fits, {(time.perf_counter() - started) / sum(fits):.2f}")
