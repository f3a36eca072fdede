"""The default study against AutoGluon and FLAML: python benchmarks/automl.py WORK_FOLDER [TABLE ...]

Run automl_rivals.py first. Each study sees train.csv alone, and `treetrial predict` scores test.csv.
"""

import shutil
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from timing import TREETRIAL, quietly

from treetrial.files import read_json
from treetrial.models.losses import main_loss


def trial(folder: Path) -> dict[str, object]:
    rivals, study = read_json(folder / "rivals.json"), folder / "study.yaml"
    study.write_text(f"task: {rivals['task']}\ndata: train.csv\ntarget: target\n")
    shutil.rmtree(folder / "results", ignore_errors=True)
    started = time.perf_counter()
    quietly(TREETRIAL, "run", study, "-d", folder, "--cores", 2)
    seconds = time.perf_counter() - started
    quietly(
        TREETRIAL, "predict", study, folder / "test.csv", "-d", folder, "-o", folder / "out.csv"
    )
    predicted = pd.read_csv(folder / "out.csv")["prediction"].to_numpy()
    if rivals["task"] == "classification":
        predicted = np.column_stack([1 - predicted, predicted])
    loss = main_loss(pd.read_csv(folder / "test.csv")["target"].to_numpy(), predicted)
    row = {"table": folder.name, "half": rivals["half"], "loss": f"{loss:.5g}"}
    row |= {name: f"{loss / rivals[name]['loss'] - 1:+.1%}" for name in ("autogluon", "flaml")}
    return row | {
        "seconds": round(seconds),
        "autogluon seconds": round(rivals["autogluon"]["seconds"]),
    }


if __name__ == "__main__":
    work = Path(sys.argv[1])
    for name in sys.argv[2:] or sorted(path.parent.name for path in work.glob("*/rivals.json")):
        print("| " + " | ".join(map(str, trial(work / name).values())) + " |", flush=True)
