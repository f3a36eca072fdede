import os
import re
import shutil
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, Project, claims_table

from treetrial.evaluation.results import Results
from treetrial.models.registry import MODELS

STUDY = """
task: classification
data: claims.csv
target: outcome
id: claim
explain: false
capacity: 0.1
models: [lightgbm, sklearn_tree]
params: {sklearn_tree: {max_depth: 3, min_samples_leaf: 5}}
"""
AFTER_TRAINING = {
    "evaluate",
    "summary",
    "manifest",
    "details",
    "predictor",
    "publish",
    "page",
    "index",
}
BASELINES = {"train_prior", "train_best_column", "train_linear"}
EVERYTHING = (
    {"table", "features", "leaks", "train_lightgbm", "train_sklearn_tree"}
    | BASELINES
    | AFTER_TRAINING
)


@pytest.fixture(scope="module")
def first_build(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("built {a}"))
    for part in "src", "workflow", "config", "profiles", "data/hand":
        shutil.copytree(ROOT / part, project.folder / "clone" / part)
    shutil.copy(ROOT / "Snakefile", project.folder / "clone")
    project.env["PYTHONPATH"] = str(project.folder / "clone/src")
    claims_table().to_csv(project.folder / "claims.csv", index=False)
    project.write("s.yaml", STUDY)
    assert project.run("s.yaml") == EVERYTHING
    return project, shutil.copytree(project.folder, tmp_path_factory.mktemp("kept") / "copy")


@pytest.fixture
def built(first_build):
    """A finished study, run from a copy of the source that a test may edit."""
    project, kept = first_build
    shutil.rmtree(project.folder)
    shutil.copytree(kept, project.folder)
    return project


def backdate(path, text):
    path.write_text(text)
    os.utime(path, (1e9, 1e9))


def test_settings(built):
    os.utime(built.folder / "claims.csv", (4e9, 4e9))
    built.write("s.yaml", STUDY + "# a comment")
    assert built.run("s.yaml") == set()
    built.write("s.yaml", study := STUDY.replace("0.1", "0.2"))
    assert built.run("s.yaml") == AFTER_TRAINING - {"details"}
    built.write(
        "s.yaml", study := study.replace("3, min_samples_leaf: 5", "5, min_samples_leaf: 3")
    )
    assert built.run("s.yaml") == {"train_sklearn_tree"} | AFTER_TRAINING
    built.write("s.yaml", study.replace("[lightgbm, ", "["))
    assert built.run("s.yaml") == AFTER_TRAINING
    assert "lightgbm" not in (built.results / "s/metrics.csv").read_text()


def test_code_and_libraries(built):
    adapter = built.folder / "clone/src/treetrial/models/libraries/lightgbm.py"
    backdate(adapter, adapter.read_text() + "EDITED = True\n")
    assert built.run("s.yaml") == {"train_lightgbm"} | AFTER_TRAINING
    imported = built.folder / "clone/src/treetrial/models/baselines/linear.py"
    backdate(imported, imported.read_text() + "EDITED = True\n")
    assert built.run("s.yaml") == {"train_linear", "train_best_column"} | AFTER_TRAINING
    (upgrade := built.folder / "clone/src/lightgbm-9.0.dist-info").mkdir()
    backdate(upgrade / "METADATA", "Name: lightgbm\nVersion: 9.0\n")
    # The leak alarms use LightGBM too.
    assert built.run("s.yaml") == {"train_lightgbm", "leaks"} | AFTER_TRAINING


def test_new_data_with_an_older_timestamp(built):
    before = (built.results / "s/metrics.csv").read_text()
    backdate(built.folder / "claims.csv", claims_table(seed=1).to_csv(index=False))
    assert built.run("s.yaml", "features") == {"table", "features"}
    assert built.run("s.yaml") == EVERYTHING - {"table", "features"}
    assert (built.results / "s/metrics.csv").read_text() != before


def test_a_change_is_noticed_after_snakemakes_records_are_lost(built):
    shutil.rmtree(built.folder / ".snakemake")
    built.write("s.yaml", STUDY.replace("max_depth: 3", "max_depth: 1"))
    # Nor does data from the future stop the job that reads it.
    os.utime(built.folder / "claims.csv", (4e9, 4e9))
    assert built.run("s.yaml") == EVERYTHING


def test_one_model_can_be_forced(built):
    forced = built.run("s.yaml", "--forcerun", "results/s/predictions/lightgbm.parquet")
    assert forced == {"train_lightgbm"} | AFTER_TRAINING


def test_a_job_that_failed_leaves_no_later_result_passing_as_current(built):
    built.write("s.yaml", STUDY + "ignore: agee")
    for _ in range(2):
        assert "no column 'agee'" in built.treetrial("run", "s.yaml").stderr


def files_of(project):
    """All but Snakemake's own log and cache of listings, and Python's compiled modules."""
    return {
        file: file.stat().st_mtime_ns
        for file in project.folder.rglob("*")
        if file.is_file() and not {"log", "iocache", "__pycache__"}.intersection(file.parts)
    }


def test_looking_changes_nothing_and_prints_only_snakemakes_output(built):
    built.write("s.yaml", STUDY.replace("max_depth: 3", "max_depth: 1"))
    before, said = files_of(built), {}
    for option in "--dry-run", "--dag", "--rulegraph", "--list-rules", "--summary":
        ended = built.treetrial("run", "s.yaml", option)
        assert (ended.returncode, files_of(built)) == (0, before)
        assert not any(word in ended.stdout + ended.stderr for word in ("Files:", "Report:"))
        said[option] = ended.stdout.strip()
    assert "params have changed since last execution" in said["--dry-run"].lower()
    for graph in said["--dag"], said["--rulegraph"]:
        assert graph.startswith("digraph") and graph.endswith("}")
    assert "sweep_labels" in said["--list-rules"]
    assert {line.count("\t") for line in said["--summary"].splitlines()} == {5}
    built.write("s.yaml", STUDY)
    assert built.run("s.yaml") == set()


def test_touch_accepts_the_results_as_they_are(built):
    shutil.rmtree(built.folder / ".snakemake")
    built.write("s.yaml", STUDY.replace("max_depth: 3", "max_depth: 1"))
    assert built.run("s.yaml", "--touch") == built.run("s.yaml") == set()
    assert not (built.results / "s/work/unfinished.txt").exists()


def test_touch_does_not_vouch_for_what_is_missing(built):
    shutil.rmtree(built.results / "s/models")
    built.run("s.yaml", "--touch")
    assert "publish" in built.run("s.yaml")
    assert (built.results / "s/models/manifest.json").exists()


def test_an_edited_spec_reaches_the_tables_although_no_prediction_changes(built):
    winner = Results.load(built.results / "s").best()
    file = built.folder / "clone/src" / (MODELS[winner].module.replace(".", "/") + ".py")
    file.write_text(re.sub(r",?\s*\)(,?\s*\]\n\n\nclass)", r", served=False)\1", file.read_text()))
    built.run("s.yaml", "train")
    built.run("s.yaml")
    assert Results.load(built.results / "s").best() != winner


def test_snakemakes_report_holds_the_tables_and_plots(built):
    built.run("s.yaml", "--report", "report.zip")
    with ZipFile(built.folder / "report.zip") as archive:
        names = {Path(name).name for name in archive.namelist() if "/data/raw/" in name}
    assert {"metrics.csv", "curves.csv", "sweep.csv", "report.html"} <= names


def test_the_main_process_does_without_the_large_libraries(built):
    check = "import atexit, sys; atexit.register(lambda: print(*sys.modules))"
    command = f"{check}; from treetrial.cli import main; main()"
    ended = built.command("-c", command, "run", "s.yaml", "--forcerun", "write_index")
    loaded = set(ended.stdout.splitlines()[-1].split())
    assert (ended.returncode, loaded & {"pandas", "scipy", "numba", "snakemake"}) == (
        0,
        {"snakemake"},
    )


def test_a_model_a_metric_and_an_experiment_are_one_file_each(built):
    """The three files are the examples of docs/architecture.md."""
    guide = (ROOT / "docs/architecture.md").read_text("utf-8")
    examples = re.findall(r"```python\n# (src/\S+)\n(.*?)```", guide, re.DOTALL)
    assert len(examples) == 3
    for name, source in examples:
        built.write(f"clone/{name}", source)
    study = STUDY.replace("[lightgbm, ", "[lightgbm, naive_bayes, ")
    built.write("s.yaml", study + "learning_curve: {shares: [0.5, 1]}\n")
    assert {"train_naive_bayes", "learning_curve"} <= built.run("s.yaml")
    metrics = pd.read_csv(built.results / "s/metrics.csv").query("split == 'test'")
    scores = metrics.pivot(index="model", columns="metric", values="value")
    assert scores["roc_auc"]["naive_bayes"] > 0.7
    assert np.allclose(scores["error_rate"], 1 - scores["accuracy"])
    curve = pd.read_csv(built.results / "s/learning_curve.csv").set_index(["model", "share"])
    assert curve["loss"]["naive_bayes", 1] == pytest.approx(scores["log_loss"]["naive_bayes"])
    assert curve["loss"]["naive_bayes", 0.5] != curve["loss"]["naive_bayes", 1]
    page = (built.results / "s/report.html").read_text("utf-8")
    assert all(each in page for each in ("naive_bayes", "error rate", "Learning curve"))
    built.write("s.yaml", study + "learning_curve: {shares: [2]}\n")
    assert "learning_curve.shares" in built.treetrial("run", "s.yaml").stderr
