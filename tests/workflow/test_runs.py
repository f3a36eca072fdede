"""The served model is replaced as a whole, only by a complete run, and only by its own study."""

import os
import random
import re
import shutil
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pandas as pd
import pytest
from helpers import ROOT, Project, claims_table
from sklearn.metrics import log_loss

from treetrial.cli import main
from treetrial.data.checks import Checks, LenientChecks
from treetrial.digests import content_digest
from treetrial.errors import InputError
from treetrial.pipeline.failures import Failure, one_for_each_cause
from treetrial.pipeline.ownership import owner_name
from treetrial.pipeline.plan import Plan
from treetrial.serving import runs
from treetrial.serving.scoring import Scorer
from treetrial.tasks.decision import Request

STUDY = (
    "task: classification\ndata: d.csv\ntarget: outcome\nid: claim\nignore: opened\nmodels: []\n"
)
OTHER = "task: regression\ndata: other.csv\ntarget: age\nmodels: []\n"
FORMAT_1 = ROOT / "tests/workflow/format_1"


def with_data(project, seed):
    claims_table(seed=seed).to_csv(project.folder / "d.csv", index=False)
    return project


@pytest.fixture(scope="module")
def weeks(tmp_path_factory):
    """One project after its first run, and a copy after a second on the next week's data."""
    first = with_data(Project(tmp_path_factory.mktemp("first")), 0)
    first.write("s.yaml", STUDY)
    first.run("s.yaml", "evaluate")
    second = Project(shutil.copytree(first.folder, tmp_path_factory.mktemp("second") / "copy"))
    with_data(second, 1).run("s.yaml", "evaluate")
    return first, second


@pytest.fixture
def served(weeks, project):
    shutil.copytree(weeks[0].folder, project.folder, dirs_exist_ok=True)
    return project


@pytest.fixture
def predict(tmp_path_factory, capsys):
    new, out = (tmp_path_factory.mktemp("predict") / name for name in ("new.csv", "out.csv"))
    claims_table(5, seed=5).to_csv(new, index=False)

    def answers(folder):
        main(["predict", str(folder / "s.yaml"), str(new), "-o", str(out), "-d", str(folder)])
        answers.said = capsys.readouterr().out
        return pd.read_csv(out)["prediction"].tolist()

    return answers


def publish(source, project):
    return runs.publish(source.results / "s/work/models", project.results / "s/models", "./s.yaml")


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def dies_at(step, action):
    """Do the action in a process that ends, with no cleaning up, at this operation on a file."""
    if not (child := os.fork()):
        steps = count()
        events = "open", "os.rename", "os.mkdir", "os.remove", "os.rmdir"
        sys.addaudithook(lambda event, _: event in events and next(steps) == step and os._exit(9))
        try:
            action()
            os._exit(0)
        finally:
            os._exit(1)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, 9)
    return status == 9


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_kill_at_any_step_of_publishing_leaves_old_or_new_answers(
    weeks, served, predict, monkeypatch
):
    monkeypatch.setattr(runs, "MOST_RUNS", 2)
    first, second = weeks
    folder, old, new, seen = served.results / "s/models", *(predict(w.folder) for w in weeks), []
    # With two runs kept, publishing also has one to remove.
    assert [publish(week, served) for week in (second, first)] == [2, 3]
    before = shutil.copytree(folder, served.folder / "before")
    for step in count():
        killed = dies_at(step, lambda: publish(second, served))
        seen.append([old, new].index(predict(served.folder)))
        assert publish(second, served) == 4
        assert names_in(folder / "runs") == ["3", "4"]
        if not killed:
            break
        shutil.rmtree(folder)
        shutil.copytree(before, folder)
    assert (seen == sorted(seen), seen[0], seen[-1]) == (True, 0, 1)


def test_a_format_1_study_predicts_the_same_until_a_rerun_is_complete(
    weeks, project, predict, monkeypatch
):
    shutil.copytree(FORMAT_1, project.folder, dirs_exist_ok=True)
    old, new = predict(project.folder), predict(weeks[0].folder)
    with_data(project, 0).write("s.yaml", STUDY)
    command = [sys.executable, "-c", "from treetrial.cli import main; main()", "run", "s.yaml"]
    draws, seen = random.Random(0), []
    for job in "table", "train_linear", "publish":
        run = subprocess.Popen(command, cwd=project.folder, start_new_session=True)
        while not (project.results / f"s/logs/{job}.log").exists():
            assert run.poll() is None
            time.sleep(0.002)
        time.sleep(draws.uniform(0, 0.02))
        os.killpg(run.pid, signal.SIGKILL)
        run.wait()
        seen.append([old, new].index(predict(project.folder)))
        assert seen[-1] or "last complete run. The last run did not finish" in predict.said
    assert seen[:2] == [0, 0]
    project.run("s.yaml", "evaluate")
    assert (predict(project.folder), "last run" in predict.said) == (new, False)
    # The old models count as run 0, and go when their turn comes.
    runs.serve(project.results / "s/models", 0)
    assert predict(project.folder) == old
    runs.serve(project.results / "s/models", None)
    monkeypatch.setattr(runs, "MOST_RUNS", 2)
    publish(weeks[1], project)
    assert names_in(project.results / "s/models") == ["manifest.json", "runs"]


def test_a_run_whose_model_fails_is_not_served(served, predict):
    old, before = predict(served.folder), content_digest(served.results / "s/models")
    (served.folder / "broken").mkdir()
    for library in "xgboost", "catboost":
        served.write(f"broken/{library}.py", "raise RuntimeError('no licence')")
    served.env["PYTHONPATH"] = os.pathsep.join([str(served.folder / "broken"), *sys.path])
    failing = STUDY.replace("[]", "[xgboost, catboost]\ntuning: {trials: 2}\ncombine: true")
    with_data(served, 1).write("s.yaml", failing)
    ended = served.treetrial("run", "s.yaml", "evaluate")
    assert (ended.returncode, ended.stderr.count("treetrial: error")) == (1, 1)
    assert "predict keeps serving the last complete run" in ended.stdout
    assert (predict(served.folder), content_digest(served.results / "s/models")) == (old, before)
    for words in "from the last complete run", "train xgboost", "no licence":
        assert words in predict.said

    shutil.rmtree(served.results / "s/models")
    with pytest.raises(SystemExit, match=r"(?s)no complete run.*no licence.*set 'models' without"):
        predict(served.folder)
    served.write("s.yaml", STUDY)
    served.run("s.yaml", "evaluate")
    assert (predict(served.folder) != old, "last run" in predict.said) == (True, False)


@pytest.fixture
def listed(capsys):
    def said(project, *options):
        main(
            ["runs", str(project.folder / "s.yaml"), "-d", str(project.folder), *map(str, options)]
        )
        return re.sub(" +", " ", capsys.readouterr().out)

    return said


def test_a_run_is_held_until_the_latest_is_asked_for(weeks, served, predict, listed, monkeypatch):
    monkeypatch.setattr(runs, "MOST_RUNS", 2)
    old, new = (predict(week.folder) for week in weeks)
    publish(weeks[1], served)
    assert "| 1 | held |" in listed(served, "--serve", 1)
    assert [publish(week, served) for week in (*weeks, *weeks)] == [3, 4, 5, 6]
    assert (predict(served.folder), runs.numbers(served.results / "s/models")) == (old, [1, 5, 6])
    assert "from run 1" in predict.said
    assert "| 6 | yes |" in listed(served, "--serve", "latest")
    assert predict(served.folder) == new
    (served.results / "s/models/runs/5/prior/model.json").write_text("{}")
    for number, words in (
        (2, "no run 2 .* Its runs are 1, 5, 6"),
        (5, "is damaged"),
        ("x", "'latest'"),
    ):
        with pytest.raises(SystemExit, match=words):
            listed(served, "--serve", number)
    assert predict(served.folder) == new


def test_switching_while_another_thread_predicts_never_mixes_runs(weeks, served, predict):
    answers, folder = [predict(week.folder) for week in weeks], served.results / "s/models"
    publish(weeks[1], served)
    done = threading.Event()

    def switch():
        while not done.is_set():
            runs.serve(folder, 1)
            runs.serve(folder, 2)

    with ThreadPoolExecutor() as pool:
        switching = pool.submit(switch)
        try:
            seen = {
                (
                    answers.index(predict(served.folder)) + 1,
                    int(re.search(r"from run (\d)", predict.said)[1]),
                )
                for _ in range(24)
            }
        finally:
            done.set()
    assert (switching.result(), seen) == (None, {(1, 1), (2, 2)})


def test_runs_are_compared_on_rows_that_neither_has_seen(weeks, listed, tmp_path):
    first, second = weeks
    fresh = claims_table(300, seed=9).assign(claim=lambda rows: "new " + rows["claim"])
    # In a later export, an old claim may have other cells or another id.
    older = claims_table(seed=0).eval("age = age + 1"), claims_table(seed=1).assign(claim="renamed")
    rows = pd.concat([*older, fresh])
    rows.to_csv(file := tmp_path / "rows.csv", index=False)
    found = int(re.search(r"on (\d+) rows that neither", listed(second, "--rows", file))[1])
    # Each run has learnt from four fifths of its own 400 rows, whose ids are the same in both.
    tested = [
        pd.read_parquet(w.results / "s/predictions/prior.parquet").query("split == 'test'")
        for w in weeks
    ]
    assert found == 300 + 80 + tested[0]["row"].isin(tested[1]["row"]).sum()
    with pytest.raises(SystemExit, match=r"absent\.csv: cannot read"):
        listed(second, "--rows", tmp_path / "absent.csv")
    fresh.to_csv(file, index=False)
    raw = []
    for week in first, second:
        scorer = Scorer.of(*runs.load(week.results / "s/models")[::-1], None, 1, None, Checks(""))
        [batch] = scorer.batches(Request(tmp_path, tmp_path, tmp_path, file), LenientChecks(""))
        raw.append(log_loss(fresh["outcome"] == "fraud", batch.predicted[:, 1]))
    assert f"log_loss {raw[0]:.3f} against {raw[1]:.3f} on 300 rows" in listed(
        second, "--rows", file
    )
    fresh[:10].to_csv(file, index=False)
    assert "not compared, since under 30 labelled rows" in listed(second, "--rows", file)


def test_a_format_1_study_is_listed_as_a_run(weeks, project, listed):
    shutil.copytree(FORMAT_1, project.folder, dirs_exist_ok=True)
    assert "| 0 | yes |" in listed(project)
    publish(weeks[0], project)
    assert "Run 0 against run 1: not compared, since one has no record" in listed(project)
    claims_table(seed=9).assign(claim="new").to_csv(
        file := project.folder / "rows.csv", index=False
    )
    assert "on 400 rows" in listed(project, "--rows", file)


def test_one_cause_is_one_message():
    failures = [Failure("few times", job=f"train {name}") for name in "ab"] + [Failure("few times")]
    failures += [Failure("crash", f"{name}.log", f"train {name}") for name in "cd"]
    assert one_for_each_cause(failures) == [
        "few times",
        "train c failed, as did train d: crash\nThe details are in c.log",
    ]


def test_the_next_run_mends_the_served_folder(weeks, predict):
    project, folder = weeks[0], weeks[0].results / "s/models"
    old = predict(project.folder)
    (folder / "runs/1/prior/model.json").write_text("{}")
    assert project.run("s.yaml", "evaluate") == {"publish"}
    assert (predict(project.folder), runs.read_manifest(folder)["run"]) == (old, 2)
    shutil.rmtree(folder)
    assert project.run("s.yaml", "evaluate") == {"publish"}
    assert (predict(project.folder), names_in(folder / "runs")) == (old, ["1"])


def test_the_same_content_is_not_published_again(weeks, served):
    manifest = served.results / "s/models/manifest.json"
    before = manifest.stat().st_ino
    assert (publish(weeks[0], served), manifest.stat().st_ino) == (1, before)


def test_a_copy_of_the_served_folder_is_all_that_predict_needs(weeks, project, predict):
    shutil.copytree(weeks[1].results / "s/models", project.results / "s/models")
    project.write("s.yaml", STUDY)
    assert predict(project.folder) == predict(weeks[1].folder) != predict(weeks[0].folder)
    assert "'prediction' is the probability of 'fraud'" in predict.said


def plan_of(file):
    return Plan({"studies": [str(file)], "published": {}})


def test_another_study_of_the_same_name_is_refused(served, monkeypatch):
    monkeypatch.chdir(served.folder)
    (other := served.folder / "b").mkdir()
    claims_table(seed=1).to_csv(other / "d.csv", index=False)
    served.write("b/s.yaml", STUDY)
    before = content_digest(served.results)
    ended = served.treetrial("run", "b/s.yaml")
    assert (ended.returncode, content_digest(served.results)) == (1, before)
    assert "Rename one study, choose another --directory, or delete those results" in ended.stderr
    assert list(plan_of(shutil.copy(other / "s.yaml", other / "t.yaml")).studies) == ["t"]
    monkeypatch.chdir(other)
    assert list(plan_of(other / "s.yaml").studies) == ["s"]
    monkeypatch.chdir(served.folder)
    shutil.rmtree(served.results / "s")
    assert list(plan_of(other / "s.yaml").studies) == ["s"]


def test_a_study_keeps_its_results_when_it_is_edited_moved_or_copied(served, monkeypatch):
    monkeypatch.chdir(served.folder)
    claims_table(seed=1).to_csv("other.csv", index=False)
    served.write("s.yaml", OTHER)
    assert plan_of("s.yaml").studies["s"].target == "age"
    (served.folder / "b").mkdir()
    served.write("s.yaml", STUDY)
    served.write("b/s.yaml", STUDY.replace("d.csv", "../d.csv"))
    assert plan_of("b/s.yaml").studies == plan_of("s.yaml").studies
    (served.folder / "s.yaml").unlink()
    served.write("b/s.yaml", STUDY.replace("d.csv", "../other.csv"))
    assert plan_of("b/s.yaml").studies["s"].data.endswith("other.csv")
    assert owner_name(ROOT / "config/studies/fraud.yaml") == "fraud"


def test_format_1_results_are_kept_from_an_unrelated_study(project, monkeypatch):
    monkeypatch.chdir(shutil.copytree(FORMAT_1, project.folder, dirs_exist_ok=True))
    claims_table(seed=1).to_csv("other.csv", index=False)
    project.write("s.yaml", OTHER)
    with pytest.raises(InputError, match="a study of 'outcome' in other data"):
        plan_of("s.yaml")
