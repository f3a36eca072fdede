"""`treetrial predict` against a bare read, predict and write: python benchmarks/predict.py"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from timing import TREETRIAL, quietly, side_by_side

BARE = """
import sys, lightgbm, pandas as pd
table = pd.read_csv(sys.argv[1], dtype={"kind": "category"})
model = lightgbm.Booster(model_file=sys.argv[2])
scores = model.predict(table.drop(columns="id"))
pd.DataFrame({"id": table["id"], "prediction": scores}).to_csv(sys.argv[3], index=False)
"""
PEAK = """
from treetrial.cli import main
main()
print(int(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0]) >> 10)
"""
STUDY = """{task: classification, data: train.csv, target: y, id: id, explain: false,
models: [lightgbm], params: {lightgbm: {n_estimators: 100}}}"""


def table(rows: int) -> pd.DataFrame:
    random = np.random.default_rng(rows)
    X = pd.DataFrame(random.normal(size=(rows, 10)).round(5)).add_prefix("x")
    y = X["x0"] + X["x1"] * X["x2"] + random.logistic(size=rows) > 1
    return X.assign(kind=random.choice(list("abcdef"), rows), id=X.index.map("R{}".format), y=y * 1)


def main(folder: Path) -> None:
    (study := folder / "s.yaml").write_text(STUDY)
    table(20_000).to_csv(folder / "train.csv", index=False)
    quietly(TREETRIAL, "run", study, "-d", folder)
    new = folder / "new.csv"
    out = folder / "out.csv"
    model = folder / "results/s/work/models/lightgbm/lightgbm.txt"
    for rows in 1_000_000, 10:
        table(rows).drop(columns="y").to_csv(new, index=False)
        tasks = {
            "ours": lambda: quietly(
                TREETRIAL, "predict", study, new, "-d", folder, "-o", out, "--model", "lightgbm"
            ),
            "bare": lambda: quietly(sys.executable, "-c", BARE, new, model, out),
        }
        ours, bare = side_by_side(tasks, repeats=3).values()
        print(f"{rows:,} rows: {ours:.2f} s; bare {bare:.2f} s; ratio {ours / bare:.2f}")
    piece = table(1_000_000).drop(columns="y").to_csv(index=False)
    for millions in 2, 8:
        new.write_text(piece + piece.partition("\n")[2] * (millions - 1))
        peak = subprocess.check_output(
            [sys.executable, "-c", PEAK, "predict", study, new, "-d", folder, "-o", out], text=True
        )
        print(f"{millions},000,000 rows: {peak.split()[-1]} MB")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
