"""`treetrial init`: inspect the files, and write a commented study."""

import argparse
import re
import shlex
from pathlib import Path

from treetrial.config.study import TASKS
from treetrial.errors import InputError

SUFFIXES = r"(\.(csv|tsv|txt|gz|bz2|zst|parquet|pq|lz4|xlsx|xlsm|xlsb|xls|ods))+$"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "data",
        type=Path,
        nargs="+",
        metavar="DATA",
        help="CSV, TSV, Parquet or xlsx; further files are joined to the data",
    )
    parser.add_argument(
        "--target", metavar="COLUMN", help="the column to predict; a wide sheet needs none"
    )
    parser.add_argument("--task", choices=TASKS, help="default: a guess")
    parser.add_argument(
        "-o", "--output", type=Path, metavar="STUDY.yaml", help="default: named after DATA, here"
    )
    for key in "encoding", "decimal", "dates", "first-year", "case", "timezone":
        parser.add_argument(f"--{key}", help="the study key, for a file that is ambiguous")
    parser.add_argument("--missing", action="append", metavar="WORD", help="a word for no value")
    parser.add_argument(
        "--ignore", action="append", default=[], metavar="COLUMN", help="a column to leave out"
    )


def main(options: argparse.Namespace) -> None:
    from pydantic import ValidationError

    from treetrial.config.loading import first_problem
    from treetrial.config.study import FileSettings
    from treetrial.files import write_text
    from treetrial.tasks.drafting.study import draft_study

    output = options.output or Path(
        re.sub(SUFFIXES, "", options.data[0].name, flags=re.I) + ".yaml"
    )
    if output.exists():
        raise InputError(f"{output} already exists; move it, or choose another --output")
    try:
        spelling = FileSettings(
            **{key: value for key in FileSettings.model_fields if (value := getattr(options, key))}
        )
        text, alarms = draft_study(
            options.data, options.target, output, options.task, spelling, options.ignore
        )
    except ValidationError as error:
        raise InputError(first_problem(error)) from None
    except InputError as error:
        keys = [key for key in (*FileSettings.model_fields, "ignore") if f"'{key}" in str(error)]
        names = " or ".join(f"--{key.replace('_', '-')}" for key in keys)
        advice = f". For init, that is {names}" * bool(keys)
        raise InputError(f"{error}{advice}") from None
    write_text(text, output)
    print(text, *(f"Leak alarm: {alarm}." for alarm in alarms), sep="\n")
    study = shlex.quote(str(output))
    print(f"Wrote {output}. Check it, then: treetrial run {study}")
    if "\norders: " in text:
        print(
            f"And for the orders: treetrial predict {study} --output forecast.csv --orders orders.xlsx"
        )
