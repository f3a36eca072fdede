"""The default study against AutoGluon: python benchmarks/automl.py WORK_FOLDER [HALF or TABLE ...]

Run automl_rivals.py first. Each study sees train.csv alone, and `treetrial predict` scores test.csv
without its target.
"""

import json
import shutil
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from suite import CLASSES, TABLES, chosen
from timing import TREETRIAL, quietly

from treetrial.files import read_json
from treetrial.models.losses import main_loss


def trial(folder: Path) -> tuple[float, float]:
    """The loss on the test file, and the seconds that the whole study took."""
    about, study = TABLES[folder.name], folder / "study.yaml"
    keys = {"task": about.task, "data": "train.csv", "target": "target", "time": about.time}
    study.write_text(json.dumps(keys))
    shutil.rmtree(folder / "results", ignore_errors=True)
    started = time.perf_counter()
    quietly(TREETRIAL, "run", study, "-d", folder, "--cores", 2)
    seconds = time.perf_counter() - started
    test = pd.read_csv(folder / "test.csv", dtype="str", keep_default_na=False)
    target = test.pop("target").to_numpy(int if about.task == CLASSES else float)
    test.to_csv(folder / "new.csv", index=False, lineterminator="\r\n")
    quietly(TREETRIAL, "predict", study, folder / "new.csv", "-d", folder, "-o", folder / "out.csv")
    output = pd.read_csv(folder / "out.csv")
    predicted = output["prediction"].to_numpy()
    if "probability_0" in output:
        predicted = output[[f"probability_{each}" for each in range(target.max() + 1)]].to_numpy()
    elif about.task == CLASSES:
        predicted = np.column_stack([1 - predicted, predicted])
    return main_loss(target, predicted), seconds


if __name__ == "__main__":
    changes = []
    for name in chosen(sys.argv[2:]):
        loss, seconds = trial(folder := Path(sys.argv[1], name))
        rival = read_json(folder / "autogluon.json")
        changes.append(loss / rival["loss"] - 1)
        times = f"{seconds:.0f} | {rival['seconds']:.0f}"
        print(f"| {name} | {loss:.5g} | {changes[-1]:+.1%} | {times} |", flush=True)
    print(
        f"mean {np.mean(changes):+.1%}, median {np.median(changes):+.1%}, worst {max(changes):+.1%}"
    )
