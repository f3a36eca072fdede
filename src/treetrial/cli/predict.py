"""`treetrial predict`: score a new file with a study's saved model."""

import argparse
from dataclasses import fields
from pathlib import Path
from typing import Any

from treetrial.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("study", type=Path, metavar="STUDY.yaml")
    parser.add_argument(
        "new",
        type=Path,
        nargs="?",
        metavar="NEW",
        help="the rows to score; for a forecast, by default every live series over the next horizon",
    )
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        required=True,
        metavar="OUT",
        help=".csv, .csv.gz, .parquet or .xlsx, as for each file written",
    )
    parser.add_argument(
        "-d", "--directory", type=Path, default=Path(), metavar="DIR", help="where the study ran"
    )
    parser.add_argument("--model", metavar="NAME", help="default: the winner on validation")
    parser.add_argument(
        "--reasons",
        type=int,
        nargs="?",
        const=3,
        default=0,
        choices=range(101),
        metavar="N",
        help="add each row's top N reasons; default 3",
    )
    parser.add_argument(
        "--queue", type=Path, metavar="FILE", help="write the rows to review, ranked, with reasons"
    )
    parser.add_argument(
        "--orders",
        type=Path,
        metavar="FILE",
        help="write each series' order; with .xlsx, an order book",
    )
    parser.add_argument("--totals", type=Path, metavar="FILE", help="write the forecast's totals")
    parser.add_argument(
        "--plan",
        type=Path,
        metavar="FILE",
        help="planned values and overrides, for any of the rows",
    )
    parser.add_argument(
        "--history", type=Path, metavar="FILE", help="sales or events since the study's data"
    )
    parser.add_argument("--checks", type=Path, metavar="FILE", help="write every check on NEW here")
    parser.add_argument(
        "-c", "--cores", type=int, choices=range(1, 1025), metavar="N", help="default: all"
    )


def main(options: argparse.Namespace) -> None:
    import pyarrow
    from joblib import cpu_count

    from treetrial.experiments.registry import load_study
    from treetrial.serving import console, predicting
    from treetrial.tasks.decision import Request

    study = load_study(options.study)
    given: dict[str, Any] = {
        each.name: getattr(options, each.name, None) for each in fields(Request)
    }
    results = options.directory / "results" / options.study.stem
    asked = Request(**given | {"results": results, "threads": options.cores or cpu_count()})
    sources = (
        options.study,
        options.new,
        options.history,
        str(study.data),
        options.plan,
        asked.results / "models",
        *(each.data for each in study.join),
    )
    taken = [Path(each).resolve() for each in sources if each]
    for path in asked.outputs:
        if any(map(path.resolve().is_relative_to, taken)):
            raise InputError(
                f"{path} is also another file of this command, or lies in a folder that it reads; "
                "choose another name"
            )
        taken.append(path.resolve())
    pyarrow.set_cpu_count(asked.threads)
    print(console.describe(*predicting.predict(study, asked)))
