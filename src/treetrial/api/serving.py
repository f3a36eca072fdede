"""`treetrial.load`: one run's model, in memory."""

import threading
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
import pyarrow as pa

from treetrial.api.frames import save_frame
from treetrial.data.checks import LenientChecks, notes_table
from treetrial.data.readers.header import count_named
from treetrial.errors import InputError
from treetrial.serving import runs
from treetrial.serving.predicting import write_predictions
from treetrial.serving.scoring import Scorer
from treetrial.tasks.decision import Request


class Model:
    """It keeps to the run that was loaded, whatever is served later. Threads may share it."""

    def __init__(self, results: Path, run: int | None, name: str | None, threads: int) -> None:
        saved, folder = runs.load(results / "models", run)
        self.run, self._results, self._lock = runs.number_of(folder), results, threading.Lock()
        self._scorer = Scorer.of(folder, saved, name, threads, None, LenientChecks(""))
        # Read now, so that they outlive the run's files.
        self.name, _ = self._scorer.name, (self._scorer.model, self._scorer.baseline)

    def __repr__(self) -> str:
        return f"<{self.name}, from run {self.run} of {self._results}>"

    def predict(self, frame: Any = None, reasons: int = 0) -> pd.DataFrame:
        """A row for each row, with the columns of `treetrial predict`. A forecast needs no frame.

        `attrs` holds the number of the `run`, and the `checks` on the rows.
        """
        if reasons < 0:
            raise InputError("reasons must not be negative")
        parts = list[pd.DataFrame]()
        with TemporaryDirectory() as name, self._lock:
            new, checks = Path(name, "frame.parquet"), LenientChecks("the frame")
            if frame is not None:
                save_frame(frame, new)
            given = None if frame is None else new
            asked = Request(
                self._results, self._results.parent.parent, Path(name), given, reasons=reasons
            )
            try:
                write_predictions(
                    self._scorer,
                    asked,
                    {asked.output: parts.append},
                    self._scorer.saved.settings.retrain,
                    checks,
                )
            except InputError as error:
                raise InputError(str(error).replace(str(new), checks.file)) from None
        found = pd.concat(parts)
        if frame is not None and self._keeps_rows(frame):
            # The reader passes over a row that is empty, or that adds the others up.
            found = found.reindex(range(1, len(frame) + 1))
            found = found.assign(fallback=found["fallback"].fillna(1).astype(int))
            found.index = frame.index if isinstance(frame, pd.DataFrame) else range(len(frame))
        else:
            found = found.reset_index(drop=True)
        found.attrs = {"run": self.run, "checks": notes_table(checks.notes).to_dict("records")}
        return found

    def _keeps_rows(self, frame: Any) -> bool:
        """A forecast makes its own rows for a frame with no times."""
        saved, is_pandas = self._scorer.saved, isinstance(frame, pd.DataFrame)
        names = list(
            map(str, [*frame, *frame.index.names] if is_pandas else pa.table(frame).column_names)
        )
        return all(count_named(names, [key]) for key in saved.task.keys(saved.settings))


def load(
    folder: str | PathLike[str],
    *,
    run: int | None = None,
    model: str | None = None,
    threads: int = 1,
) -> Model:
    """The model of a study's results, such as "results/claims". By default, the served winner."""
    return Model(Path(folder).resolve(), run, model, threads)
