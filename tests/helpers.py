import io
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from treetrial.config.study import FeatureSettings
from treetrial.data.checks import Checks, LenientChecks
from treetrial.features.pipeline import FeaturePipeline
from treetrial.tasks.registry import task_for

ROOT = Path(__file__).parents[1]


def claims_table(rows=400, seed=0):
    """A small export in which large claims and web claims are more often fraud."""
    random = np.random.default_rng(seed)
    amount = random.lognormal(6, 1, rows).round(2)
    channel = random.choice(["web", "phone", "café"], rows)
    risk = 2 * (np.log(amount) - 6.8) + 1.5 * (channel == "web") + random.logistic(size=rows)
    return pd.DataFrame(
        {
            "claim": [f"C{row:04d}" for row in range(rows)],
            "opened": pd.date_range("2025-01-06", periods=rows).strftime("%Y-%m-%d"),
            "amount": amount,
            "age": random.integers(18, 80, rows),
            "channel": channel,
            "outcome": np.where(risk > 0, "fraud", "ok"),
        }
    )


@contextmanager
def file_of(content, name):
    """A temporary file with this text, bytes or table."""
    if isinstance(content, pd.DataFrame):
        content = content.to_csv(index=False)
    with TemporaryDirectory() as folder:
        path = Path(folder, name)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        yield path


def read(content, name="data.csv", **keys):
    """The typed table, the checks and the study."""
    study = FeatureSettings(**{"task": "classification", "target": "outcome"} | keys)
    checks = Checks(name)
    with file_of(content, name) as path:
        return task_for(study.task).read(path, study, checks)[0], checks, study


def column(values, sep=",", **keys):
    """How a training file's column is read."""
    return read(pd.DataFrame({"x": values, "outcome": "ok"}).to_csv(index=False, sep=sep), **keys)[
        0
    ]["x"]


def notes(checks):
    return {note["check"]: note["message"] for note in checks.notes}


def saved_as(table, suffix, **options):
    """The bytes of the table in that format."""
    file = io.BytesIO()
    write = {"csv": table.to_csv, "xlsx": table.to_excel, "parquet": table.to_parquet}[suffix]
    write(file, index=False, **options)
    return file.getvalue()


def reader_of(training, name="a.csv", **keys):
    """A function that reads a new file by the training file's saved formats, and gives the checks."""
    study = FeatureSettings(**{"task": "classification", "target": "outcome"} | keys)
    with file_of(training, name) as path:
        pipeline, table = FeaturePipeline.fit_formats(path, study, Checks(""))
    pipeline = FeaturePipeline.model_validate_json(pipeline.with_labels(table).model_dump_json())
    needed = [name for name in table if name != study.target]

    def read_new(content, name="b.csv"):
        with file_of(content, name) as path:
            checks = LenientChecks("")
            return pd.concat(pipeline.read(path, needed, [], study, checks)), checks

    return read_new


def build(table, study, checks):
    return task_for(study.task).build(table, FeaturePipeline(), study, checks)


def dataset_of(content, **keys):
    table, checks, study = read(content, **keys)
    return build(table, study, checks)


def named_features(dataset):
    names = {f"f{position}": each.name for position, each in enumerate(dataset.features)}
    return dataset.table.rename(columns=names)


def mixed_table(rows=1200, seed=0, levels=30):
    """Numbers with gaps, a small category and a large one; and a quantity that depends on all."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(rows, 3)), columns=["a", "b", "c"])
    shop = random.integers(levels, size=rows)
    X["shop"], X["kind"] = [f"s{each}" for each in shop], random.choice(["x", "y", "z"], rows)
    y = X["a"] + X["b"] * (X["c"] > 0) + shop % 2 + (X["kind"] == "y") + random.normal(0, 0.3, rows)
    for name in "b", "shop":
        X[name] = X[name].mask(random.random(rows) < 0.1)
    return X, y.to_numpy()


class Project:
    """A folder in which a user runs treetrial."""

    def __init__(self, folder):
        self.folder, self.results, self.env = folder, folder / "results", {}

    def command(self, *arguments):
        return subprocess.run(
            [sys.executable, *map(str, arguments)],
            cwd=self.folder,
            env=os.environ | self.env,
            capture_output=True,
            text=True,
            timeout=600,
        )

    def treetrial(self, *arguments):
        return self.command("-c", "from treetrial.cli import main; main()", *arguments)

    def snakemake(self, *arguments):
        return self.command("-m", "snakemake", "-s", ROOT / "Snakefile", "-c2", *arguments)

    def run(self, *arguments):
        """Run, and return the names of the jobs that ran."""
        before = self._logs()
        self.last = self.treetrial("run", "--cores", 2, *arguments)
        assert self.last.returncode == 0, self.last.stderr
        return {log.stem for log, time in self._logs().items() if before.get(log) != time}

    def _logs(self):
        return {log: log.stat().st_mtime_ns for log in self.results.rglob("*.log")}

    def write(self, name, text):
        Path(self.folder, name).write_text(text, encoding="utf-8")


PANEL = {"task": "forecast", "target": "qty", "time": "date", "series": ["item"], "horizon": 1}


def panel(periods=60, step="D", items="ab", seed=0):
    random = np.random.default_rng(seed)
    dates = pd.date_range("2025-03-01", periods=periods, freq=step)
    table = pd.MultiIndex.from_product([dates, list(items)], names=["date", "item"]).to_frame(False)
    return table.assign(
        **{name: random.integers(1, 99, len(table)) for name in ("qty", "price", "rain")}
    )
