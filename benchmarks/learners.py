"""Our learners against the libraries that they explain.

    python benchmarks/learners.py [--data FOLDER] [--only hist,cart,...] [--threads 1,2]

Prints a Markdown table. A ratio is the fastest library's time over ours; the loss is ours relative
to that library's, on held-out rows. FOLDER holds the real tables named in cases.py.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import contenders
import numpy as np
from cases import REAL, TASKS, Case, real, synthetic
from threadpoolctl import threadpool_limits

from treetrial.article.lessons.course import interval
from treetrial.models.losses import main_loss

REGRESSION, TWO, FIVE = TASKS
SECONDS_OF_REPEATS = 0.6
FEW_ROWS, DRAWS_OF_FEW, DRAWS = 40_000, 30, 5
# Rows, columns, task, kind; then leaves and rounds. Slow cases get fewer rounds, on both sides.
HIST = [
    ((5_000, 10, TWO, "dense"), 31, 100),
    ((5_000, 30, FIVE, "dense"), 31, 40),
    ((5_000, 30, REGRESSION, "missing"), 255, 50),
    ((5_000, 200, REGRESSION, "dense"), 255, 15),
    ((100_000, 10, REGRESSION, "dense"), 31, 100),
    ((100_000, 10, FIVE, "dense"), 31, 30),
    ((100_000, 10, TWO, "categories"), 31, 100),
    ((100_000, 30, TWO, "missing"), 31, 100),
    ((100_000, 30, REGRESSION, "dense"), 255, 50),
    ((100_000, 200, TWO, "dense"), 31, 30),
    ((100_000, 200, TWO, "one-hot"), 31, 100),
    ((1_000_000, 10, REGRESSION, "dense"), 255, 30),
    ((1_000_000, 30, TWO, "dense"), 31, 40),
    ((1_000_000, 200, REGRESSION, "dense"), 31, 10),
]
EXACT = [
    ((5_000, 10, REGRESSION, "dense"), 100),
    ((5_000, 30, FIVE, "missing"), 10),
    ((5_000, 200, TWO, "dense"), 10),
    ((100_000, 10, TWO, "categories"), 4),
    ((100_000, 30, REGRESSION, "dense"), 4),
]
ORDERED = [
    ((5_000, 10, TWO, "dense"), 100),
    ((5_000, 200, REGRESSION, "missing"), 20),
    ((100_000, 10, FIVE, "dense"), 20),
    ((100_000, 30, TWO, "categories"), 40),
    ((1_000_000, 30, REGRESSION, "dense"), 10),
]
type Trial = tuple[str, Callable[..., Case], dict[str, Any]]


def trials(folder: Path | None) -> Iterator[Trial]:
    tables = [partial(real, folder / name) for name in REAL] if folder else []
    for shape, leaves, rounds in HIST:
        yield "hist", partial(synthetic, *shape), {"leaves": leaves, "rounds": rounds}
    yield from (("hist", table, {"leaves": 31, "rounds": 100}) for table in tables)
    exact = [(partial(synthetic, *shape), rounds) for shape, rounds in EXACT]
    exact += [(table, 50) for table in tables[:3]]
    for index, (make, _) in enumerate(exact):
        yield "cart", make, {"leaves": (31, 255)[index % 2]}
    for name in "forest", "gbdt", "newton":
        yield from ((name, make, {"rounds": rounds}) for make, rounds in exact)
    ordered = [(partial(synthetic, *shape), rounds) for shape, rounds in ORDERED]
    for make, rounds in ordered + [(table, 100) for table in tables[:3]]:
        yield from (
            ("ordered", make, {"mode": mode, "rounds": rounds}) for mode in ("ordered", "plain")
        )


def fastest(task: Callable[[], object], budget: float = SECONDS_OF_REPEATS) -> float:
    times: list[float] = []
    while sum(times) < budget and len(times) < 50:
        started = time.perf_counter()
        task()
        times.append(time.perf_counter() - started)
    return min(times)


def predictor(model: Any, case: Case) -> Callable[[Any], Any]:
    return model.predict_proba if TASKS[case.task] else model.predict


def timings(model: Any, case: Case, predicting: bool) -> dict[str, float]:
    found = {"fit": fastest(lambda: model.fit(case.X, case.y))}
    if predicting:
        predict, one = predictor(model, case), case.new_X[:1]
        found["batch"] = fastest(lambda: predict(case.new_X), 0.1)
        found["row"] = fastest(lambda: predict(one), 0.02)
    return found


def loss(name: str, model: Any, case: Case) -> float:
    predicted = predictor(model, case)(case.new_X)
    if name in ("cart", "forest") and predicted.ndim == 2:
        # These can give a probability of 0, on which log loss measures only its own floor.
        return float(np.square(predicted - np.eye(predicted.shape[1])[case.new_y]).mean())
    return main_loss(case.new_y, predicted)


def loss_difference(
    name: str, make: Callable[..., Case], contend: Callable[..., Any], rival: str
) -> str:
    """With its 95% interval. One draw of the rows, or of the learners' own seeds, is mostly luck."""
    losses = []
    for seed in range(DRAWS_OF_FEW if len(make().y) < FEW_ROWS else DRAWS):
        case = make(seed=seed)
        pair = [contend(case, 2)[key] for key in ("ours", rival)]
        if (name, rival) == ("hist", "xgboost"):
            # It has no limit on a leaf's rows, so ours takes its limit on the hessian.
            pair[0].set_params(min_samples_leaf=1, min_child_weight=pair[1].min_child_weight)
        for model in pair:
            model.set_params(**{key: seed for key in model.get_params() if "random_state" in key})
        losses.append([loss(name, model.fit(case.X, case.y), case) for model in pair])
    ours, theirs = np.transpose(losses)
    mean, _, high = interval((ours - theirs) / theirs.mean())
    return f"{mean:+.1%} ± {100 * (high - mean):.1f}"


def compare(
    name: str,
    make: Callable[..., Case],
    settings: dict[str, Any],
    threads: list[int],
    rival: str | None,
) -> list[str]:
    case, contend = make(), partial(getattr(contenders, name), **settings)
    # Compile, or load, whatever this case needs.
    contend(case, 2)["ours"].fit(case.X[:3000], case.y[:3000]).predict(case.new_X[:10])
    ratios: dict[str, list[str]] = {"fit": [], "batch": [], "row": []}
    for count in threads:
        models = contend(case, count)
        with threadpool_limits(count):
            found = {key: timings(model, case, name == "hist") for key, model in models.items()}
        for what, seconds in found.pop("ours").items():
            ratios[what].append(f"{min(each[what] for each in found.values()) / seconds:.1f}")
    rival = rival or min(found, key=lambda key: found[key]["fit"])
    described = ", ".join(f"{value} {key}" for key, value in settings.items())
    return [
        case.name,
        described,
        rival,
        *map(" / ".join, ratios.values()),
        loss_difference(name, make, contend, rival),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--only", default="hist,cart,forest,gbdt,newton,ordered")
    parser.add_argument("--threads", default="1,2")
    parser.add_argument("--case", default="", help="only the cases whose source holds this text")
    parser.add_argument("--rival", help="compare the loss with this library's, not the fastest's")
    options = parser.parse_args()
    print(
        "| Learner | Case | Settings | Fastest to fit | Fit | Batch | Row | Loss |\n"
        + "| --- " * 8
        + "|"
    )
    for name, make, settings in trials(options.data):
        if name in options.only.split(",") and options.case in str(make):
            cells = compare(
                name, make, settings, list(map(int, options.threads.split(","))), options.rival
            )
            print("| " + " | ".join([name, *cells]) + " |", flush=True)


if __name__ == "__main__":
    main()
