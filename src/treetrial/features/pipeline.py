"""All that stands between a file and a model. It is fitted once, and saved with the model."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Self

import pandas as pd
from pydantic import BaseModel, ConfigDict, Field

from treetrial.config.sections import Join
from treetrial.config.study import TableSettings
from treetrial.data.checks import Checks, LenientChecks
from treetrial.data.formats.cells import as_text
from treetrial.data.formats.dates import DateFormat
from treetrial.data.formats.inference import Format, fit_format
from treetrial.data.formats.labels import LabelFormat, label_key, require_one_spelling
from treetrial.data.formats.numbers import NumberFormat
from treetrial.data.joins import Lookup, joined, with_unique_keys
from treetrial.data.panels.summing import PeriodCoverage, lookup_by_period
from treetrial.data.readers.columns import (
    named_columns,
    read_lookup_cells,
    read_new_cells,
    read_study_cells,
    require_columns,
    used_cells,
)
from treetrial.data.readers.grid import Grid
from treetrial.features.derived.categories import LevelStatistics
from treetrial.features.derived.dates import DateGap, DateParts
from treetrial.features.derived.ratios import Pair
from treetrial.features.derived.text import Text
from treetrial.features.encoding import Feature, encode_features
from treetrial.features.events.plan import EventPlan
from treetrial.features.forecast.known import KnownColumn
from treetrial.features.transformers import Context, Transformer, make_columns

AS_GIVEN = "{} (as given)"  # a key of a new file's rows, for the output to repeat
type Saved = Annotated[
    DateParts | DateGap | Text | LevelStatistics | Pair, Field(discriminator="kind")
]


class FeaturePipeline(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    formats: dict[str, Format] = {}
    lookups: list[Lookup] = []  # one for each of the study's joins
    never_blank: list[str] = []  # columns whose blanks the models have learnt nothing about
    coverage: PeriodCoverage | None = None
    known: dict[str, KnownColumn] = {}
    seasons: list[int] | None = None
    events: EventPlan | None = None
    transformers: list[Saved] = []
    features: list[Feature] = []
    derived: list[str] = []  # the features that are no column of the file

    @classmethod
    def fit_formats(
        cls, path: Path, study: TableSettings, checks: Checks
    ) -> tuple[Self, pd.DataFrame]:
        """The format of each column that the study uses, and the table as they read it."""
        grid, files = read_study_cells(path, study, checks), [Checks(j.data) for j in study.join]
        present, others = list(grid.cells), []
        for join, own in zip(study.join, files, strict=True):
            others.append(read_lookup_cells(Path(join.data), join.by, present, study, own))
            present += list(others[-1][0].cells)
        require_columns(named_columns(study) + study.spelt_columns, present, checks)
        pipeline, table = cls._fitted(grid := used_cells(grid, study, checks), study, checks)
        for at, (join, (other, sources), own) in enumerate(
            zip(study.join, others, files, strict=True)
        ):
            require_columns([("join", name) for name in join.by], list(pipeline.formats), checks)
            reader, columns = cls._fitted(used_cells(other, study, own), study, own)
            brought = {n for each, _ in others[at:] for n in each.cells} - {*pipeline.formats}
            by_period = _joins_periods(join, list(table), brought, study)
            lookup = Lookup(
                by=join.by, formats=reader.formats, sources=sources, by_period=by_period
            )
            if not by_period:
                table = joined(table, columns, lookup, own, checks, must_match=True)
            added = {name: reader.formats[name] for name in lookup.columns}
            pipeline = pipeline.updated(
                formats=pipeline.formats | added, lookups=[*pipeline.lookups, lookup]
            )
        if study.join and study.time:
            checks.refuse(table[study.time][table[study.time].isna()], "gives the row no time")
        for key in grid.cells.columns.intersection(study.series):
            if not study.for_column("case", key):
                typed = as_text(grid.cells[key])
                require_one_spelling(typed, table[key], table[study.time], checks)
        return pipeline.updated(never_blank=without_blanks(table, study)), table

    @classmethod
    def _fitted(cls, grid: Grid, study: TableSettings, checks: Checks) -> tuple[Self, pd.DataFrame]:
        formats = {
            str(name): fit_format(cells, grid.separator, study, checks)
            for name, cells in grid.cells.items()
        }
        pipeline = cls(formats=formats)
        return pipeline, pipeline._typed(grid, study, checks)

    def updated(self, **parts: object) -> Self:
        return self.model_copy(update=parts)

    def with_labels(self, table: pd.DataFrame) -> Self:
        """With these columns' spelling of each label, for new files to be read by."""
        spelt = {
            name: self.formats[name].model_copy(update={"levels": list(column.cat.categories)})
            for name, column in table.select_dtypes("category").items()
        }
        return self.updated(formats=self.formats | spelt)

    def with_later_levels(self) -> Self:
        """For the refit, which has learnt from every labelled row."""
        return self.updated(
            features=[each.with_later_levels() for each in self.features],
            transformers=[each.for_refit() for each in self.transformers],
        )

    def uses_history(self, study: TableSettings) -> bool:
        """Whether a row's features depend on earlier rows."""
        return study.needs_time or self.events is not None

    def read(
        self,
        path: Path,
        needed: list[str],
        optional: list[str],
        study: TableSettings,
        checks: Checks,
    ) -> Iterator[pd.DataFrame]:
        """These columns of a new file, and of the lookup tables that it is joined to."""
        joins = self._joins_for(needed + optional)
        brought = {name for each in self.lookups for name in each.columns}
        keys = [name for _, lookup in joins for name in lookup.by]
        needed = [name for name in dict.fromkeys(needed + keys) if name not in brought]
        optional = [name for name in optional if name not in brought]
        others = [(each, *self.lookup_table(at, study)) for at, each in joins if not each.by_period]
        for table in self.read_alone(path, needed, optional, study, checks):
            for lookup, columns, own in others:
                table = joined(table, columns, lookup, own, checks)
            yield table

    def read_alone(
        self,
        path: Path,
        needed: list[str],
        optional: list[str],
        study: TableSettings,
        checks: Checks,
    ) -> Iterator[pd.DataFrame]:
        """These columns of a new file. One that training did not read is an amount, such as a stock."""
        known = {
            label_key(name): each.levels
            for name, each in self.formats.items()
            if isinstance(each, LabelFormat) and each.levels
        }
        whole = self.uses_history(study)
        for grid in read_new_cells(path, needed, optional, known, whole, study, checks):
            table = self._typed(grid, study, checks)
            for name in [*study.series, *filter(self._names_periods, [study.time])]:
                if name in grid.cells:
                    table[AS_GIVEN.format(name)] = as_text(grid.cells[name])
            yield table

    def joined_by_period(
        self,
        table: pd.DataFrame,
        period: str | None,
        study: TableSettings,
        checks: Checks,
        must_match: bool = False,
    ) -> pd.DataFrame:
        """A repaired panel with the rest of its lookups, so that a period with no sale has its price."""
        for at, lookup in enumerate(self.lookups):
            if lookup.by_period:
                columns, own = self.lookup_table(at, study, period)
                learnt_from = bool({*lookup.columns} - {*study.planning_columns})
                table = table.drop(columns=lookup.columns, errors="ignore")
                table = joined(table, columns, lookup, own, checks, must_match and learnt_from)
        return table

    def _joins_for(self, names: list[str]) -> list[tuple[int, Lookup]]:
        """Those that bring one of these columns, or the key of a later join that does."""
        wanted, joins = set(names), list[tuple[int, Lookup]]()
        for at, lookup in reversed(list(enumerate(self.lookups))):
            if wanted.intersection(lookup.columns):
                wanted, joins = wanted | set(lookup.by), [(at, lookup), *joins]
        return joins

    def lookup_table(
        self, at: int, study: TableSettings, period: str | None = None
    ) -> tuple[pd.DataFrame, LenientChecks]:
        """The file as it is today, so that a new shop can be added to it without training again."""
        join, lookup = study.join[at], self.lookups[at]
        own, names = LenientChecks(join.data), {lookup.sources[n]: n for n in lookup.formats}
        [grid] = read_new_cells(Path(join.data), list(names), [], {}, True, study, own)
        grid = Grid(grid.cells.rename(columns=names), grid.separator)
        formats = lookup.formats | {name: self.formats[name] for name in lookup.columns}
        table = type(self)(formats=formats)._typed(grid, study, own)
        if period and study.time in lookup.by:
            table = with_unique_keys(table, lookup.by, formats, own)
            table = lookup_by_period(table, lookup.by, period, study)
        return table, own

    def _names_periods(self, time: str | None) -> bool:
        own = self.formats.get(time or "")
        return own.periods if isinstance(own, DateFormat) else bool(own)

    def _typed(self, grid: Grid, study: TableSettings, checks: Checks) -> pd.DataFrame:
        columns = {}
        for name, cells in grid.cells.items():
            own = self.formats.get(name) or NumberFormat(
                decimal=study.for_column("decimal", name), separator=grid.separator
            )
            columns[name] = own.read(cells, grid.separator, checks)
        if study.time in columns:
            times = grid.cells[study.time][columns[study.time].isna()]
            checks.refuse(times[checks.not_refused(times)], "gives the row no time")
        return pd.DataFrame(columns, copy=False)

    def refuse_blanks(self, table: pd.DataFrame, checks: Checks) -> None:
        for name in table.columns.intersection(self.never_blank):
            blanks = table[name][table[name].isna()]
            checks.refuse(
                blanks[checks.not_refused(blanks)], "is blank, as this column never was in training"
            )

    def fit_transform(
        self,
        transformers: Sequence[Transformer],
        context: Context,
        training: pd.Series,
        unwanted: set[str],
        checks: Checks,
    ) -> tuple[Self, pd.DataFrame]:
        """The features of all the rows, encoded by what the `training` ones hold."""
        columns = make_columns(transformers, context, lambda name: name not in unwanted)
        encoded, features = encode_features(columns.values(), training, checks)
        derived = [each.name for each in features if each.name not in context.rows]
        return self.updated(features=features, derived=derived), encoded

    def transform(
        self, transformers: Sequence[Transformer], context: Context, checks: Checks
    ) -> pd.DataFrame:
        names = {each.name for each in self.features}
        columns = make_columns(transformers, context, names.__contains__)
        encoded = [each.encode(columns[each.name], checks) for each in self.features]
        return pd.DataFrame({f"f{at}": column for at, column in enumerate(encoded)})


def _joins_periods(join: Join, present: list[str], brought: set[str], study: TableSettings) -> bool:
    """A forecast's lookups by time wait for its periods, unless making those needs what they bring."""
    waits = study.time in join.by or not set(join.by).issubset(present)
    needed = {name for key, name in study.roles if key not in ("known", "ignore", "weight")}
    return study.needs_time and waits and not brought & needed


def without_blanks(table: pd.DataFrame, study: TableSettings) -> list[str]:
    labelled = table[study.target].notna()
    return [name for name in table if table[name][labelled].notna().all()]


def as_given(table: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """These keys of a new file's rows, spelt as that file spells them."""
    columns = {name: table.get(AS_GIVEN.format(name), table[name]) for name in names}
    return pd.DataFrame(columns, table.index)
