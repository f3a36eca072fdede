"""`treetrial init` and `treetrial predict`."""

import argparse
import os
import re
import shlex
from pathlib import Path

from treetrial.errors import InputError

SUFFIXES = r"(\.(csv|tsv|txt|gz|bz2|zst|parquet|pq|xlsx|xlsm|xls|ods))+$"


def init(options: argparse.Namespace) -> None:
    from pydantic import ValidationError

    from treetrial.files import write_text
    from treetrial.serving.drafting import draft_study
    from treetrial.study import Spelling
    from treetrial.study_file import first_problem

    output = options.output or Path(re.sub(SUFFIXES, "", options.data.name, flags=re.I) + ".yaml")
    if output.exists():
        raise InputError(f"{output} already exists; move it, or choose another --output")
    try:
        spelling = Spelling(
            **{key: value for key in Spelling.model_fields if (value := getattr(options, key))}
        )
        text, alarms = draft_study(options.data, options.target, output, options.task, spelling)
    except ValidationError as error:
        raise InputError(first_problem(error)) from None
    except InputError as error:
        keys = [key for key in Spelling.model_fields if f"'{key}" in str(error)]
        raise InputError(
            f"{error}" + "".join(f". For init, that is --{key}" for key in keys)
        ) from None
    write_text(text, output)
    print(text, *(f"Leak alarm: {alarm}." for alarm in alarms), sep="\n")
    print(f"Wrote {output}. Check it, then: treetrial run {shlex.quote(str(output))}")


def predict(options: argparse.Namespace) -> None:
    from treetrial.files import write_csv
    from treetrial.serving import console, predicting
    from treetrial.study_file import load_study

    study = load_study(options.study)
    sources = {
        Path(each).resolve()
        for each in (options.study, options.new, options.history or "", str(study.data))
    }
    for path in filter(None, [options.output, options.checks, options.queue, options.orders]):
        if path.resolve() in sources:
            raise InputError(f"{path} is also another file of this command; choose another name")
        sources.add(path.resolve())
    folder = options.directory / "results" / options.study.stem / "models"
    given = {
        key: getattr(options, key) for key in ("model", "reasons", "history", "queue", "orders")
    }
    asked = predicting.Request(
        options.new, options.output, threads=options.cores or os.cpu_count() or 1, **given
    )
    done, notes = predicting.predict(study, folder, asked)
    if options.checks:
        write_csv(notes, options.checks)
    print(console.describe(done, notes))
