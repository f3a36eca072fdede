"""What `treetrial.run` returns."""

import html
from functools import cached_property
from pathlib import Path

import pandas as pd

from treetrial.api.serving import Model, load
from treetrial.errors import InputError, suggest
from treetrial.evaluation.results import read_result
from treetrial.files import read_json


class Report(Path):
    """The report's file. A notebook shows the page itself."""

    def _repr_html_(self) -> str:
        page = html.escape(self.read_text("utf-8"))
        style = "width: 100%; height: 800px; border: 0"
        return f'<iframe title="Report" sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'


class StudyResults:
    """The tables are read at once, so a later run does not change them."""

    def __init__(self, folder: Path, study: Path) -> None:
        self.folder, self.study, self.report = folder, study, Report(folder / "report.html")
        self.run: int = read_json(folder / "work/published.json")["run"]
        self._tables = {path.stem: read_result(path) for path in sorted(folder.glob("*.csv"))}
        self._headline = (folder / "work/headline.txt").read_text("utf-8")

    def __repr__(self) -> str:
        return self._headline

    def table(self, name: str) -> pd.DataFrame:
        """One of the result tables, by the name of its file without ".csv"."""
        if name not in self._tables:
            raise InputError(f"there is no table {name!r}. {suggest(name, self._tables)}")
        return self._tables[name].copy()

    @property
    def metrics(self) -> pd.DataFrame:
        return self.table("metrics")

    @cached_property
    def model(self) -> Model:
        """This run's winner, even if an older run is held for `predict`."""
        return load(self.folder, run=self.run)
