"""The course: the worked examples, and then each lesson with its figure and verdicts."""

import inspect
from pathlib import Path

from treetrial.article.lessons import LESSONS
from treetrial.article.lessons.course import Lesson
from treetrial.evaluation.results import read_result
from treetrial.report.drawing import inline
from treetrial.report.page import render
from treetrial.report.table_cells import with_intervals

EXAMPLES = {
    "fraud_category_splits": (
        "Eight payments, half of them fraud. The merchant's id parts them perfectly and so has "
        "the larger information gain, but it would say nothing of a ninth payment. The gain ratio "
        "prefers the merchant's type."
    ),
    "sales_cart_cuts": (
        "Eight days of sales. A regression tree tries each cut, predicts the mean on either side, "
        "and keeps the cut that removes the most squared error."
    ),
    "sales_gbdt_round": (
        "Boosting starts every row at the mean. The gradient g is the prediction less the truth; "
        "a tree is fitted to undo it, and a fraction of its leaf is added. The next round begins "
        "from what is left."
    ),
    "sales_newton_cuts": (
        "With hessians h and a penalty λ, a leaf's weight is −G / (H + λ), and a cut must gain "
        "more than γ."
    ),
    "sales_histogram": (
        "Once the rows are in bins, running sums of g and h give every cut's left side in one pass."
    ),
    "sales_target_statistics": (
        "A level's plain mean holds the row's own sales. Its ordered statistic uses only the rows "
        "above, and a prior."
    ),
}


def course_page(folder: Path, examples: Path) -> str:
    lessons = []
    for name in LESSONS:
        title, _, story = inspect.cleandoc(str(Lesson(name).module.__doc__)).partition("\n\n")
        verdicts = read_result(folder / "verdicts" / f"{name}.csv")
        figure = inline((folder / f"{name}.svg").read_text("utf-8"))
        table = verdicts.assign(value=with_intervals(verdicts)).drop(columns=["low", "high"])
        surprises = (verdicts["verdict"] == "contradicted").sum()
        lesson = {"name": name, "title": title, "story": story, "figure": figure}
        lessons.append(lesson | {"verdicts": table, "surprises": surprises})
    worked = [(text, read_result(examples / f"{name}.csv")) for name, text in EXAMPLES.items()]
    return render("lessons.html", lessons=lessons, worked=worked)
