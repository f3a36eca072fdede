"""Whatever goes wrong, the next ordinary run gives the bytes of a clean one."""

import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import psutil
import pytest
from helpers import ROOT, Project

from treetrial.pipeline import checksums
from treetrial.pipeline.reproduce import fingerprints
from treetrial.pipeline.workers import Workers

STUDY = """
task: classification
data: {generator: fraud, rows: 1500}
target: y
id: record_id
split: {column: split}
capacity: 0.1
models: [lightgbm, sklearn_tree]
explain: false
"""
RUN = [sys.executable, "-c", "from treetrial.cli import main; main()", "run", "s.yaml", "-c2"]


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("clean"))
    project.write("s.yaml", STUDY)
    project.run("s.yaml")
    return project


@pytest.fixture
def fresh(project):
    project.write("s.yaml", STUDY)
    return project


def start(project, **options):
    return subprocess.Popen(
        RUN,
        cwd=project.folder,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        **options,
    )


def wait_until(ready):
    deadline = time.monotonic() + 120
    while not ready():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def finished_jobs(project):
    return len(list((project.folder / checksums.FOLDER).glob("[!.]*")))


def contents(project):
    """The tables' bytes, and the names of all the files."""
    files = (
        file.relative_to(project.folder)
        for top in ("data", "results")
        for file in (project.folder / top).rglob("*")
    )
    return fingerprints(project.folder), sorted(file for file in files if "logs" not in file.parts)


def recovers(project, clean):
    project.run("s.yaml")
    assert contents(project) == contents(clean)
    assert project.run("s.yaml") == set()


def test_kills_at_random_moments(fresh, clean):
    draws = random.Random(0)
    for whole_group in True, False, True, True:
        goal, run = finished_jobs(fresh) + draws.randint(1, 3), start(fresh)
        wait_until(lambda: finished_jobs(fresh) >= goal or run.poll() is not None)  # noqa: B023
        time.sleep(draws.uniform(0, 0.2))
        if run.poll() is None:
            (os.killpg if whole_group else os.kill)(run.pid, signal.SIGKILL)
        # The pipe closes only when the workers are gone too.
        run.communicate(timeout=30)
    recovers(fresh, clean)


def test_a_second_run_is_refused_and_ctrl_c_leaves_nothing_behind(fresh, clean):
    run = start(fresh, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    wait_until(lambda: finished_jobs(fresh) >= 2)
    os.killpg(run.pid, signal.SIGSTOP)
    second = fresh.treetrial("run", "s.yaml")
    assert (second.returncode, "another run is using" in second.stderr) == (1, True)
    workers = psutil.Process(run.pid).children()
    os.killpg(run.pid, signal.SIGINT)
    os.killpg(run.pid, signal.SIGCONT)
    assert "Traceback" not in run.communicate(timeout=60)[1]
    assert run.returncode != 0
    assert not psutil.wait_procs(workers, 10)[1]
    recovers(fresh, clean)


def test_writes_that_fail(fresh, clean):
    run = start(
        fresh, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))
    )
    said = run.communicate(timeout=120)[1]
    assert (run.returncode, "Traceback" in said) == (1, False)
    assert "File too large" in said.partition("treetrial: error:")[2]
    recovers(fresh, clean)


def test_files_that_are_cut_short_altered_or_deleted(fresh, clean):
    fresh.run("s.yaml")
    folder = fresh.results / "s"
    for name in "predictions/lightgbm.parquet", "work/models/linear/model.json":
        os.truncate(folder / name, 200)
    (folder / "work/models/sklearn_tree/trees.npz").unlink()
    prior = folder / "work/models/prior/model.json"
    prior.write_text(prior.read_text().replace("0.", "1.", 1))
    jobs = fresh.run("s.yaml")
    assert {job for job in jobs if job.startswith(("train", "features"))} == {
        "train_prior",
        "train_lightgbm",
        "train_linear",
        "train_sklearn_tree",
    }
    os.truncate(fresh.folder / "data/s.csv", 5000)
    (folder / "work/features.parquet").unlink()
    recovers(fresh, clean)


def test_the_others_finish_when_one_model_fails(fresh, clean):
    for part in "src", "workflow", "config", "profiles":
        shutil.copytree(ROOT / part, fresh.folder / "clone" / part)
    shutil.copy(ROOT / "Snakefile", fresh.folder / "clone")
    adapter = fresh.folder / "clone/src/treetrial/models/libraries/lightgbm.py"
    adapter.write_text(
        f"{adapter.read_text()}\nimport os\nif os.environ.get('CRASH'): LightGBM._fit = lambda *_: "
        "os._exit(9)\n"
    )
    fresh.env = {"PYTHONPATH": str(fresh.folder / "clone/src"), "CRASH": "1"}
    fresh.write(
        "t.yaml",
        STUDY.replace(
            "explain: false",
            "combine: true\nfolds: 2\nsweep: {repeats: 1, rates: 0.1}\nrefit: true",
        ),
    )
    ended = fresh.treetrial("run", "s.yaml", "t.yaml", "-c2")
    assert (
        ended.returncode,
        "train lightgbm failed" in ended.stderr,
        "Traceback" in ended.stderr,
    ) == (1, True, False)
    for name in "st":
        assert "train lightgbm failed" in (fresh.results / name / "report.html").read_text()
        models = set(pd.read_csv(fresh.results / name / "metrics.csv")["model"])
        assert models & {"lightgbm", "sklearn_tree"} == {"sklearn_tree"}
    shutil.rmtree(fresh.results / "t")
    for file in fresh.folder.glob("data/*t.*"):
        file.unlink()
    del fresh.env["CRASH"]
    recovers(fresh, clean)


def test_no_input_lies_where_the_run_writes(clean, project):
    (project.results / "s/work").mkdir(parents=True)
    shutil.copy(
        clean.results / "s/work/table.parquet", mine := project.results / "s/work/table.parquet"
    )
    project.write("s.yaml", "task: regression\ndata: results/s/work/table.parquet\ntarget: amount")
    assert "lies where this run writes" in project.treetrial("run", "s.yaml").stderr
    assert mine.read_bytes() == (clean.results / "s/work/table.parquet").read_bytes()


def test_a_worker_that_was_killed_while_idle_is_passed_over(tmp_path):
    (script := tmp_path / "script.py").touch()
    job, python = SimpleNamespace(input=[], log=[str(tmp_path / "log")]), Path(sys.executable)
    workers, before = Workers(), psutil.Process().children()
    assert workers.run(script, job, python) is None
    [idle] = [each for each in psutil.Process().children() if each not in before]
    idle.kill()
    wait_until(lambda: idle.status() == psutil.STATUS_ZOMBIE and idle.num_threads() == 1)
    assert workers.run(script, job, python) is None
    workers.close()
