import numpy as np
import pandas as pd
import pytest
from scipy import stats

from treetrial.article.lessons import LESSONS
from treetrial.article.lessons.course import Lesson
from treetrial.article.lessons.work import exact_work, histogram_work
from treetrial.learners import HistGBDTRegressor


def test_every_lesson_runs_and_reruns_alone_to_the_same_bytes(project):
    tiny, folder = ("--config", "lessons=tiny"), project.results / "lessons"
    assert project.run("lessons", *tiny) == {*LESSONS, "hand", "course"}
    page = (folder / "index.html").read_text()
    assert page.index("First, by hand") < page.index('id="depth"')
    assert page.count("<svg") == len(LESSONS) == 17
    for name in LESSONS:
        table, verdicts = (
            pd.read_csv(each / f"{name}.csv") for each in (folder, folder / "verdicts")
        )
        assert np.isfinite(table["value"]).all()
        assert table.groupby(["panel", "method", "x"]).size().eq(3).all(), name
        assert verdicts["value"].between(verdicts["low"], verdicts["high"]).all()
        # This is another process, on two threads.
        assert Lesson(name).run(True, 2)["value"].tolist() == pytest.approx(
            table["value"].tolist(), rel=1e-6, abs=1e-9
        ), name
    before = {file: file.read_bytes() for file in folder.glob("goss.*")}
    assert project.run("results/lessons/goss.csv", "--force", *tiny) == {"goss"}
    assert before == {file: file.read_bytes() for file in before}


@pytest.mark.parametrize(
    ("lead", "verdict"),
    [([3, 4, 5], "supported"), ([-1, 0, 4], "undecided"), ([-3, -4, -5], "contradicted")],
)
def test_a_verdict_follows_the_interval_over_seeds(lead, verdict):
    rows = [
        (seed, "Ordered boosting's lead", name, x, own * (x == "300"))
        for seed, own in enumerate(lead)
        for x in ("300", "3000")
        for name in ("OrderedGBDT", "CatBoost")
    ]
    found = (
        Lesson("prediction_shift")
        .verdicts(pd.DataFrame(rows, columns=["seed", "panel", "method", "x", "value"]))
        .iloc[0]
    )
    assert found["verdict"] == verdict
    assert (found["low"], found["high"]) == pytest.approx(
        stats.ttest_1samp(lead, 0).confidence_interval()
    )


def test_work_is_counted_from_the_trees():
    x = np.arange(100.0)
    trees = HistGBDTRegressor(n_estimators=1, max_leaves=2).fit(x[:, None], x >= 70).trees_
    assert (exact_work(trees, 3), histogram_work(trees, 3, 12)) == (
        2 * 3 * 100,
        (3 * (100 + 30), 12),
    )
