"""From a table with costs to a queue that a team can work through."""

import numpy as np
import pandas as pd
import pytest
from helpers import Project, claims_table

STUDY = """
task: classification
data: d.csv
target: outcome
id: claim
time: opened
current: flagged
ignore: [insured]
capacity: 0.1
costs: {review: 50, loss: amount, recovered: 0.5}
rule: capacity
models: [random_forest]
params: {random_forest: {min_samples_leaf: 1, max_features: 0.5}}
refit: true
explain: false
sweep: {rates: 0.2, repeats: 2, valid: true}
audit: true
"""


def claims(rows, seed):
    table = claims_table(rows, seed)
    return table.assign(
        opened=table["opened"][table.index // 50].to_numpy(),
        flagged=np.where(table["amount"] > 2000, "yes", "no"),
        insured=2 * table["amount"],
    )


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("team"))
    claims(5000, 0).to_csv(project.folder / "d.csv", index=False)
    claims(10_000, 1).to_csv(project.folder / "new.csv", index=False)
    return project


def scored(team, study, *options):
    team.write("s.yaml", study)
    jobs = team.run("s.yaml")
    done = team.treetrial("predict", "s.yaml", "new.csv", "-o", "out.csv", *options)
    assert done.returncode == 0, done.stderr
    return jobs, pd.read_csv(team.folder / "out.csv")


def test_costs_and_capacity_change_the_queue_and_retrain_nothing(team):
    _, out = scored(team, STUDY)
    new = pd.read_csv(team.folder / "new.csv")
    # A full-grown forest scores the rows that it learnt very differently from new ones.
    assert out["alert"].mean() == pytest.approx(0.1, abs=0.025)
    assert out["prediction"].mean() == pytest.approx((new["outcome"] == "fraud").mean(), rel=0.15)
    page = (team.results / "s/report.html").read_text()
    for words in "Caught against capacity", "Reliability", "Missed positives", "Labels to recheck":
        assert words in page
    assert {"current", "best_column", "random"} < set(
        pd.read_csv(team.results / "s/capacity.csv")["model"]
    )

    study = STUDY.replace("0.1", "{per_day: 1}").replace("loss: amount", "loss: insured")
    jobs, out = scored(team, study.replace("rule: capacity", ""), "--queue", "queue.csv")
    assert not [
        job for job in jobs if job.startswith(("table", "train", "refit", "sweep", "audit"))
    ]
    np.testing.assert_allclose(out["expected_saving"], out["prediction"] * new["insured"] / 2 - 50)
    queue = pd.read_csv(team.folder / "queue.csv")
    assert (
        queue["claim"].tolist()
        == new["claim"][out["expected_saving"].groupby(new["opened"]).idxmax()].tolist()
    )
    assert (queue["rank"].unique().tolist(), queue["time"].is_unique) == ([1], True)
    assert queue["reason_1"].mode().tolist() == ["amount"]


def test_a_loss_that_gives_the_label_away_is_refused(project):
    table = claims(400, 0)
    table.assign(insured=table["amount"] * (table["outcome"] == "fraud")).to_csv(
        project.folder / "d.csv", index=False
    )
    project.write("s.yaml", STUDY.replace("loss: amount", "loss: insured"))
    assert (
        "would give the label away"
        in project.treetrial("run", "s.yaml", "results/s/work/losses.json").stderr
    )


def test_few_distinct_rows_still_give_a_queue_within_capacity(project):
    random = np.random.default_rng(0)
    kind = random.choice(5, 3000, p=[0.3, 0.3, 0.2, 0.1, 0.1])
    table = pd.DataFrame(
        {
            "kind": np.take([*"abcde"], kind),
            "outcome": (random.random(3000) < 0.05 + 0.15 * kind) * 1,
        }
    )
    table.assign(fee=10).to_csv(project.folder / "d.csv", index=False)
    table.assign(fee=10).to_csv(project.folder / "new.csv", index=False)
    study = "task: classification\ndata: d.csv\ntarget: outcome\nmodels: []\n"
    study += "folds: 5\nrefit: true\ncapacity: 0.15\n"
    _, out = scored(project, study := study + "ignore: fee\ncosts: {review: 1, loss: fee}")
    assert out["alert"].tolist() == (kind == 4).tolist()

    # A stage run alone must not leave the next one with old losses, nor `predict` with old thresholds.
    before = pd.read_csv(project.results / "s/decisions.csv")["saving"].max()
    table.assign(fee=1000).to_csv(project.folder / "d.csv", index=False)
    project.run("s.yaml", "data")
    project.run("s.yaml")
    assert pd.read_csv(project.results / "s/decisions.csv")["saving"].max() > 50 * before
    project.write("s.yaml", f"{study}\nseed: 7")
    project.run("s.yaml", "train")
    said = project.treetrial("predict", "s.yaml", "new.csv", "-o", "out.csv").stdout
    assert "come from the last complete run. The last run did not finish" in said
