"""`treetrial runs`: list a study's kept runs, compare them, or choose the one that is served."""

import argparse
from pathlib import Path

from treetrial.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("study", type=Path, metavar="STUDY.yaml")
    parser.add_argument(
        "-d", "--directory", type=Path, default=Path(), metavar="DIR", help="where the study ran"
    )
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--serve", metavar="N", help="make predict use run N, until --serve latest")
    choice.add_argument(
        "--rows", type=Path, metavar="FILE", help="labelled rows to compare on; default: the data"
    )


def main(options: argparse.Namespace) -> None:
    from joblib import cpu_count

    from treetrial.experiments.registry import load_study
    from treetrial.formatting import printable
    from treetrial.report.markdown import cells, markdown_table
    from treetrial.serving import comparing, runs

    study, name = load_study(options.study), options.study.stem
    folder = options.directory / "results" / name / "models"
    if options.serve:
        if not (options.serve == "latest" or options.serve.isdecimal()):
            raise InputError(f"--serve takes a run's number, or 'latest'; not {options.serve!r}")
        runs.serve(folder, None if options.serve == "latest" else int(options.serve))
    elif not runs.numbers(folder):
        runs.load(folder)  # It says why there is none.
    print(markdown_table(cells(comparing.runs_table(folder))))
    data = study.data if isinstance(study.data, str) else options.directory / f"data/{name}.csv"
    if not options.serve and len(runs.numbers(folder)) > 1:
        file = options.rows or Path(data)
        lines = comparing.compare(folder, study, file, bool(options.rows), cpu_count())
        print("", *map(printable, lines), sep="\n")
