"""`treetrial init` and `treetrial predict`."""

import argparse
import re
import shlex
from pathlib import Path

from treetrial.errors import InputError

SUFFIXES = r"(\.(csv|tsv|txt|gz|bz2|zst|parquet|pq|lz4|xlsx|xlsm|xlsb|xls|ods))+$"


def init(options: argparse.Namespace) -> None:
    from pydantic import ValidationError

    from treetrial.config.loading import first_problem
    from treetrial.config.study import FileSettings
    from treetrial.files import write_text
    from treetrial.tasks.drafting import draft_study

    output = options.output or Path(re.sub(SUFFIXES, "", options.data.name, flags=re.I) + ".yaml")
    if output.exists():
        raise InputError(f"{output} already exists; move it, or choose another --output")
    try:
        spelling = FileSettings(
            **{key: value for key in FileSettings.model_fields if (value := getattr(options, key))}
        )
        text, alarms = draft_study(options.data, options.target, output, options.task, spelling)
    except ValidationError as error:
        raise InputError(first_problem(error)) from None
    except InputError as error:
        keys = [key for key in FileSettings.model_fields if f"'{key}" in str(error)]
        raise InputError(
            f"{error}" + "".join(f". For init, that is --{key.replace('_', '-')}" for key in keys)
        ) from None
    write_text(text, output)
    print(text, *(f"Leak alarm: {alarm}." for alarm in alarms), sep="\n")
    print(f"Wrote {output}. Check it, then: treetrial run {shlex.quote(str(output))}")


def predict(options: argparse.Namespace) -> None:
    import pyarrow
    from joblib import cpu_count

    from treetrial.config.loading import load_study
    from treetrial.serving import console, predicting

    study = load_study(options.study)
    folder = options.directory / "results" / options.study.stem / "models"
    keys = "new", "output", "model", "reasons", "history", "queue", "orders", "checks"
    asked = predicting.Request(
        threads=options.cores or cpu_count(), **{key: getattr(options, key) for key in keys}
    )
    sources = options.study, options.new, options.history, str(study.data), folder
    taken = [Path(each).resolve() for each in sources if each]
    for path in asked.outputs:
        if any(map(path.resolve().is_relative_to, taken)):
            raise InputError(
                f"{path} is also another file of this command, or lies in a folder that it reads; "
                "choose another name"
            )
        taken.append(path.resolve())
    pyarrow.set_cpu_count(asked.threads)
    print(console.describe(*predicting.predict(study, folder, asked)))
