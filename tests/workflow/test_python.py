"""A study from Python, and from a notebook."""

import _thread
import shutil
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import nbformat
import pandas as pd
import polars
import psutil
import pyarrow as pa
import pytest
from helpers import Project, claims_table
from nbclient import NotebookClient

import treetrial
from treetrial.cli import main

STUDY = {
    "task": "classification",
    "target": "outcome",
    "id": "claim",
    "ignore": ["opened"],
    "models": ["hist_gbdt"],
    "capacity": 0.1,
    "explain": False,
}
NEW = claims_table(40, seed=3).drop(columns="outcome")


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    """The same study is built by the command as `s`, and by a notebook as `study`."""
    project = Project(tmp_path_factory.mktemp("notebook"))
    claims_table().to_csv(project.folder / "d.csv", index=False)
    project.write("s.yaml", str(STUDY | {"data": "d.csv"}))
    project.run("s.yaml", "evaluate")
    call = f"results = treetrial.run({STUDY}, data=pandas.read_csv('d.csv'))"
    code = f"import pandas, treetrial\n{call}\nresults.report"
    project.notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)])
    NotebookClient(project.notebook, resources={"metadata": {"path": project.folder}}).execute()
    return project


def test_a_notebook_gets_the_commands_metrics_and_shows_the_report(team):
    ours, theirs = ((team.results / name / "metrics.csv").read_bytes() for name in ("study", "s"))
    assert ours == theirs
    *progress, shown = team.notebook.cells[0].outputs
    assert "jobs done" in "".join(each.text for each in progress)
    assert shown.data["text/html"].startswith("<iframe")
    assert "<script" not in shown.data["text/html"]


def test_the_same_frame_again_runs_nothing_and_its_model_is_the_commands(team, tmp_path):
    before = team._logs()
    results = treetrial.run(STUDY, data=pd.read_csv(team.folder / "d.csv"), directory=team.folder)
    assert team._logs() == before
    assert results.metrics.equals(results.table("metrics"))
    with pytest.raises(treetrial.InputError, match="Did you mean 'decisions'"):
        results.table("decision")
    NEW.to_csv(new := tmp_path / "new.csv", index=False)
    options = "-d", team.folder, "-o", (out := tmp_path / "out.csv"), "--reasons", 1
    main(["predict", *map(str, (results.study, new, *options))])
    found = results.model.predict(NEW, reasons=1)
    pd.testing.assert_frame_equal(found, pd.read_csv(out), check_dtype=False)
    assert found.attrs["run"] == 1


def test_every_kind_of_table_and_many_threads_get_the_same_answers(team):
    model = treetrial.load(team.results / "s")
    frames = [NEW, polars.from_pandas(NEW), pa.Table.from_pandas(NEW), NEW.set_index("claim")]
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(model.predict, frames * 2))
    assert len({tuple(each["prediction"]) for each in found}) == 1
    assert model.predict(NEW[::-1])["prediction"].sort_index().equals(found[0]["prediction"])
    gappy = model.predict(NEW.reindex([5, 99, 7]))
    assert gappy["fallback"].to_dict() == {5: 0, 99: 1, 7: 0}
    assert gappy["prediction"][7] == found[0]["prediction"][7]


def test_a_study_of_another_target_replaces_nothing(team):
    saved = (team.folder / ".treetrial/study.yaml").read_text()
    with pytest.raises(treetrial.InputError, match="a study of 'outcome'"):
        treetrial.run({"task": "regression", "target": "age"}, data=NEW, directory=team.folder)
    assert (team.folder / ".treetrial/study.yaml").read_text() == saved


def test_a_frame_takes_the_place_of_a_files_data(team, tmp_path):
    folder = shutil.copytree(team.folder, tmp_path / "copy")
    results = treetrial.run(folder / "s.yaml", data=claims_table(seed=1), directory=folder)
    assert (results.folder.name, results.run) == ("s", 2)


@pytest.mark.parametrize(
    ("frame", "words"),
    [
        (NEW.drop(columns="age"), "the frame: the model needs columns that are missing: 'age'"),
        (NEW.assign(age=[1, "x"] * 20), "column age"),
        (NEW.to_numpy(), "must be a pandas, Polars or Arrow table"),
    ],
)
def test_a_frame_that_cannot_be_scored(team, frame, words):
    with pytest.raises(treetrial.InputError, match=words):
        treetrial.load(team.results / "s").predict(frame)


@pytest.mark.parametrize(
    ("keys", "name", "words"),
    [
        ({"capasity": 5}, None, "unknown key 'capasity'. Did you mean 'capacity'"),
        ({"target": "result"}, None, "no column 'result'"),
        ({}, "../up", "cannot name a folder"),
    ],
)
def test_our_errors_are_exceptions(tmp_path, keys, name, words):
    with pytest.raises(treetrial.InputError, match=words):
        treetrial.run(STUDY | keys, data=claims_table(), directory=tmp_path, name=name)


def test_an_interrupt_stops_the_workflow(tmp_path):
    def interrupt():
        while not (tmp_path / "results/study/logs/table.log").exists():
            time.sleep(0.01)
        _thread.interrupt_main()

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        treetrial.run(STUDY, data=claims_table(), directory=tmp_path)
    assert not (tmp_path / "results/study/report.html").exists()
    assert not [each for each in psutil.Process().children(True) if str(tmp_path) in each.cmdline()]


def test_importing_the_package_imports_no_library():
    code = "import sys, treetrial; print({'numpy', 'pandas', 'pydantic', 'snakemake'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
