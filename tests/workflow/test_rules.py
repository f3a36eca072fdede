"""The rules are ordinary ones: they pass Snakemake's lint, and work as a module and on a cluster."""

import re
import sys
import tomllib
from asyncio import CancelledError
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import pandas as pd
import pytest
from helpers import ROOT, claims_table

from treetrial.pipeline import launching
from treetrial.pipeline.workers import Workers

STUDY = "task: classification\ndata: d.csv\ntarget: outcome\nid: claim\nexplain: false\n"
PARENT = """
from treetrial.config.paths import SNAKEFILE

module trees:
    snakefile: str(SNAKEFILE)
    config: {"studies": ["s.yaml"]}
    prefix: "trial"

use rule * from trees as trees_*

# A benchmark needs Snakemake's own way of running the script.
use rule type_table from trees as trees_type_table with:
    benchmark: "{study}.tsv"

rule copy:
    default_target: True
    input: "trial/results/s/metrics.csv", rules.trees_evaluate.input
    output: "copy.csv"
    script: "copy_first.py"
"""


def test_lint(project):
    assert project.snakemake("--lint").returncode == 0


def test_each_rule_runs_the_script_of_its_name():
    text = "".join(file.read_text() for file in (ROOT / "workflow/rules").glob("*.smk"))
    found = re.findall(r'rule ?(\w*):\n(?: .*\n)*?.*fingerprint\("(\w+)".*\n.*\n.*/(\w+)\.py', text)
    assert all((rule or "run_experiment") == named == script for rule, named, script in found)
    assert {each[2] for each in found} == {
        file.stem for file in ROOT.glob("workflow/scripts/**/*.py")
    }


def test_the_documented_graph_holds_only_real_arrows(project):
    keys = "task: classification, target: y, data: {generator: fraud}, models: [lightgbm]"
    more = "tuning: {}, combine: true, refit: true, sweep: true, audit: true"
    project.write("s.yaml", f"{{{keys}, {more}, costs: {{review: 1, loss: amount}}}}")
    forecast = "task: forecast, target: y, data: {generator: sales}, time: date, horizon: 1"
    project.write("f.yaml", f"{{{forecast}, stockouts: out}}")
    graph = project.treetrial("run", "s.yaml", "f.yaml", "--rulegraph").stdout
    names = dict(re.findall(r'(\d+)\[label = "(\w+)"', graph))
    real = {(names[a], names[b]) for a, b in re.findall(r"(\d+) -> (\d+)", graph)}
    lines = re.findall(r"^  (\w+ --> .*)", (ROOT / "docs/architecture.md").read_text(), re.M)
    drawn = {arrow for line in lines for arrow in pairwise(line.split(" --> "))}
    assert drawn <= real
    assert set(names.values()) - {"all"} == {rule for arrow in drawn for rule in arrow}


def test_ctrl_c_that_asyncio_turns_into_a_cancellation_ends_quietly(monkeypatch):
    monkeypatch.setattr(launching, "parse", Mock(side_effect=CancelledError))
    with pytest.raises(SystemExit, match="130"):
        launching.launch([], all_cores=False)


def test_the_conda_environment_holds_the_locked_libraries():
    lock = (ROOT / "requirements.lock").read_text()
    text = (ROOT / "workflow/envs/treetrial.yaml").read_text()
    pins = dict(re.findall(r"- ([\w-]+)==([\w.]+)", text))
    assert all(f"\n{name}=={version} " in lock for name, version in pins.items())
    needed = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    names = {re.match(r"[\w.-]+", each)[0].replace(".", "-") for each in needed}
    assert names - pins.keys() == {"snakemake", "pygments"}


def test_a_worker_in_another_environment_finds_treetrial(project, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    project.command("-m", "venv", "--without-pip", "other")
    project.write("s.py", "import sys, snakemake.iocontainers, treetrial; print(sys.prefix)")
    job, workers = SimpleNamespace(input=[], log=[str(project.folder / "log")]), Workers()
    assert workers.run(project.folder / "s.py", job, project.folder / "other/bin/python") is None
    workers.close()
    assert str(project.folder / "other") in Path(job.log[0]).read_text()


def test_another_snakefile_uses_the_workflow_as_a_module(project):
    claims_table().to_csv(project.folder / "d.csv", index=False)
    project.write("s.yaml", STUDY + "models: []")
    project.write("Snakefile", PARENT)
    project.write(
        "copy_first.py", "import shutil; shutil.copy(snakemake.input[0], *snakemake.output)"
    )
    ended = project.command("-m", "snakemake", "-c2")
    assert ended.returncode == 0, ended.stderr
    assert "linear" in set(pd.read_csv(project.folder / "copy.csv")["model"])
    assert (project.folder / "trial/results/s/models/manifest.json").exists()
    assert (project.results.exists(), (project.folder / "s.tsv").exists()) == (False, True)
    assert "Nothing to be done" in project.command("-m", "snakemake", "-c2").stderr


def test_a_model_that_crashes_in_a_cluster_job_leaves_a_stand_in(project):
    claims_table().to_csv(project.folder / "d.csv", index=False)
    project.write("s.yaml", STUDY + "models: [xgboost]")
    project.run("s.yaml", "features")
    (project.folder / "broken").mkdir()
    project.write("broken/xgboost.py", "import os; os._exit(9)")
    project.env["PYTHONPATH"] = ":".join([str(project.folder / "broken"), *sys.path])
    # This is how a cluster executor starts each job.
    job = "--target-jobs", "train_model:study=s,model=xgboost", "--allowed-rules", "train_model"
    ended = project.snakemake(*job, "--mode", "remote", "--force", "--config", "studies=s.yaml")
    assert ended.returncode == 0, ended.stderr
    stand_in = pd.read_parquet(project.results / "s/predictions/xgboost.parquet")
    assert "train xgboost failed: a job was killed or crashed" in stand_in.attrs["failure"]
