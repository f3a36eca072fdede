import os
import shutil

import pytest
from helpers import ROOT, claims_table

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


@pytest.fixture
def built(project):
    """A finished study, run from a copy of the source that a test may edit."""
    for part in "src", "workflow", "config", "profiles", "data/hand":
        shutil.copytree(ROOT / part, project.folder / "clone" / part)
    shutil.copy(ROOT / "Snakefile", project.folder / "clone")
    project.env["PYTHONPATH"] = str(project.folder / "clone/src")
    claims_table().to_csv(project.folder / "claims.csv", index=False)
    project.write("s.yaml", STUDY)
    assert project.run("s.yaml") == EVERYTHING
    return project


def backdate(path, text):
    path.write_text(text)
    os.utime(path, (1e9, 1e9))


def test_settings(built):
    os.utime(built.folder / "claims.csv")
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
    assert "train_sklearn_tree" in built.run("s.yaml")


def test_one_model_can_be_forced(built):
    forced = built.run("s.yaml", "--forcerun", "results/s/predictions/lightgbm.parquet")
    assert forced == {"train_lightgbm"} | AFTER_TRAINING
