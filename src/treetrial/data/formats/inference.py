"""Which format a column has. It is settled from that column alone, or the study is asked."""

from typing import Annotated

import pandas as pd
from pydantic import Field

from treetrial.config.study import TableSettings
from treetrial.data.checks import Checks
from treetrial.data.formats.amounts import split_amounts
from treetrial.data.formats.base import IdFormat
from treetrial.data.formats.cells import as_text, by_type, is_no_value, sample, text_cells
from treetrial.data.formats.date_numbers import FOR_FEATURES, FOR_TABLES, LAYOUTS, find_layout
from treetrial.data.formats.dates import NUMBER, DateFormat, mostly_dates
from treetrial.data.formats.durations import DURATION, DurationFormat
from treetrial.data.formats.labels import LabelFormat
from treetrial.data.formats.numbers import PLAIN, NumberFormat
from treetrial.data.identifiers import named_like_an_entity

type Format = Annotated[
    IdFormat | LabelFormat | NumberFormat | DateFormat | DurationFormat, Field(discriminator="kind")
]
LETTERED_CODE = r"[A-Z]{1,4}-?\d{3,}|\d{3,}[A-Z]{1,2}"  # as the invoice C536379 is, among numbers
STRAY_SHARE = 0.02
MOST_UNITS, FEWEST_AMOUNTS = 10, 20
FEWEST_MONTHS = 3
SERIAL_DATES = 30_000, 60_000  # 1982 to 2064


def fit_format(cells: pd.Series, separator: str, study: TableSettings, checks: Checks) -> Format:
    name = str(cells.name)
    match kind := _kind_by_role(name, study) or _kind_by_cells(cells, study, checks):
        case "id":
            return IdFormat()
        case "label":
            letter_case = study.for_column("case", name)
            return LabelFormat.fit(cells, letter_case, name == study.target, checks)
        case "time":
            return _fit_time(cells, separator, study, checks)
        case "date":
            return _fit_dates(cells, None, study, checks)
        case "duration":
            return DurationFormat.fit(cells, checks)
    if kind == "quantity" and _holds_durations(sample(cells)):
        return DurationFormat.fit(cells, checks)
    if kind == "number" and (layout := _feature_layout(cells, study, checks)):
        return _fit_dates(cells, layout, study, checks)
    numbers = NumberFormat.fit(cells, separator, study.for_column("decimal", name), checks)
    return numbers.model_copy(update={"boolean": True}) if kind == "flag" else numbers


def _kind_by_role(name: str, study: TableSettings) -> str | None:
    keys = [*study.series, *(study.entities or ()), study.split.column, study.split.group]
    settings = study.orders.columns.values() if study.orders else ()
    labels = [*study.categories, *(study.text or ()), *(study.totals or ()), *keys]
    kinds = dict.fromkeys(labels, "label") | dict.fromkeys(settings, "quantity")
    kinds |= {study.id: "id", study.time: "time"}
    kinds[study.target] = "label" if study.has_classes else "quantity"
    kinds[study.weight] = "quantity"
    if not study.has_classes:
        kinds[study.current] = "quantity"
    if study.stockouts:
        kinds |= {study.stockouts.column: "flag", study.stockouts.demand: "quantity"}
    return kinds.get(name)


def _filled_sample(cells: pd.Series) -> pd.Series:
    """Cells that hold a value, and not just a mark such as n/a."""
    some = sample(cells)
    if len(valued := some[~is_no_value(some)]) or len(some) == cells.count():
        return valued
    return sample(cells[~is_no_value(cells)])


def _share(some: pd.Series, kinds: str) -> float:
    """Of the cells that are typed as one of these NumPy kinds."""
    return sum(len(part) for part in by_type(some) if part.dtype.kind in kinds) / max(len(some), 1)


def _has_dotted_months(text: pd.Series) -> bool:
    """Text tells January, 2016.1, from October, 2016.10. A number could not."""
    return bool(text.str.match(r"\d{4}\.10$").any() and text.str.match(r"\d{4}\.[1-9]$").any())


def _holds_dates(some: pd.Series) -> bool:
    if isinstance(some.dtype, pd.PeriodDtype):
        return True
    if _has_dotted_months(text := text_cells(some)):
        text = text.str.replace(".", "-")
    return _share(some, "M") > 0.5 or (_share(some, "MO") > 0.5 and mostly_dates(text))


def _holds_durations(some: pd.Series) -> bool:
    text = text_cells(some)
    clocks = text.str.fullmatch(DURATION) & text.str.contains(":")
    return bool(_share(some, "m") + clocks.sum() / max(len(some), 1) > 0.5)


def _holds_long_codes(cells: pd.Series, study: TableSettings) -> bool:
    """As numbers, codes of so many digits would be rounded into each other."""
    keys = [name for join in study.join for name in join.by]
    if not (cells.name in keys or named_like_an_entity(cells.name)) or cells.dtype.kind == "f":
        return False
    return bool(as_text(sample(cells)).str.fullmatch(r"-?[0-9]{16,}").any())


def _kind_by_cells(cells: pd.Series, study: TableSettings, checks: Checks) -> str:
    if _holds_long_codes(cells, study):
        checks.note("codes", cells.name, "Read as categories, because of their many digits")
        return "label"
    if named_like_an_entity(cells.name) and text_cells(cells).str.fullmatch(LETTERED_CODE).any():
        return "label"
    if cells.dtype.kind in "fiu":
        return "number"
    some = sample(cells)
    digits = cells.dtype == "str" and some.str.fullmatch(PLAIN).all()
    plain = digits and not _has_dotted_months(some)
    if not plain and len(some := _filled_sample(cells)):
        if _holds_dates(some):
            return "date"
        if _holds_durations(some):
            return "duration"
        if cells.dtype == "category" or not _holds_numbers(some, checks):
            return "label"
    if text_cells(cells).str.match(r"0+[1-9][0-9]*$").any():
        checks.note("codes", cells.name, "Read as categories, because of leading zeros")
        return "label"
    return "number"


def _holds_numbers(some: pd.Series, checks: Checks) -> bool:
    """A few words among numbers are a mistake to point out. Many make the column one of labels."""
    text = text_cells(some)
    if text.str.fullmatch(PLAIN).sum() == len(some):
        return True
    if len(text) == len(some) and not text.str.contains(r"\d|[０-９]").any():
        return False
    values = pd.Series(float("nan"), some.index)
    for mark in ".", ",":
        # With a mark to fall back on, this asks no question about a column that may hold labels.
        own = NumberFormat.fit(some, "", mark, checks).model_copy(update={"boolean": False})
        values = values.fillna(own.model_copy(update={"decimal": mark}).parse(some, ""))
    words, numbers = some[values.isna()], values.count()
    few_kinds = words.nunique() <= 3 and values.nunique() > 10
    few = len(words) <= max(1, STRAY_SHARE * numbers) or few_kinds
    if (numbers > len(words) and few) or _amounts_in_several_units(text):
        return True
    if numbers > len(words):
        first = f"row {words.index[0]} holds {as_text(words).iloc[0]!r}"
        message = f"Read as categories, since many cells are not numbers: {first}"
        checks.note("mixed", some.name, message)
    return False


def _amounts_in_several_units(text: pd.Series) -> bool:
    """As categories, 1.2k and 3.4M or 12 kg and 500 g would teach a model nothing."""
    parts = split_amounts(text.drop_duplicates())
    has_decimals = parts["digits"].str.fullmatch(r"[\d,]+\.\d+|[\d.]+,\d+")
    measured = has_decimals | (parts["unit"].str.len() > 0)
    amounts = parts[measured & (parts["affixes"].str.match(r"\W*#") | parts["sign"].notna())]
    many = len(amounts) >= max(FEWEST_AMOUNTS, 0.8 * len(parts), len(text) / 4)
    return bool(many and 1 < amounts["affixes"].nunique() <= MOST_UNITS)


def _plain_numbers(cells: pd.Series) -> pd.Series:
    """Typed numbers, and text that is digits with at most one mark."""
    numbers = []
    for part in by_type(cells.dropna().drop_duplicates()):
        if part.dtype == "str":
            part = part.where(part.str.fullmatch(NUMBER)).str.replace(",", ".")
        if part.dtype.kind in "fiuO":
            numbers.append(part.astype(float))
    return pd.concat(numbers or [pd.Series()]).dropna().rename(cells.name)


def _feature_layout(cells: pd.Series, study: TableSettings, checks: Checks) -> str | None:
    # For the whole study, `dates: serial` speaks of its time alone.
    given = study.for_column("dates", str(cells.name)) if isinstance(study.dates, dict) else None
    if given in ("serial", "numbers"):
        return "serial" if given == "serial" else None
    first = as_text(cells[:100]).dropna()
    if not first.str.match(r"\d\d?[.,](?:19|2)|(?:19|2\d)\d\d[.,]").all():
        return None
    values = _plain_numbers(cells)
    layout = find_layout(values, FOR_FEATURES, None, checks)
    months = values // 1 if layout == "mm.yyyy" else (values % 1).round(2)
    return layout if months.nunique() >= FEWEST_MONTHS else None


def _fit_time(cells: pd.Series, separator: str, study: TableSettings, checks: Checks) -> Format:
    if _holds_dates(_filled_sample(cells)):
        return _fit_dates(cells, None, study, checks)
    values, given = _plain_numbers(cells), study.for_column("dates", str(cells.name))
    periodic = study.needs_time
    layouts = list(LAYOUTS) if periodic else FOR_TABLES
    layout = "serial" if given == "serial" else find_layout(values, layouts, given, checks)
    # A count has no gap at each new year. As numbers, such periods would get invented ones between.
    if given == "numbers" and not (periodic and layout and _has_gaps(values)):
        layout = None
    if layout:
        checks.note("date_format", cells.name, f"The numbers were read as dates: {layout}")
        return _fit_dates(cells, layout, study, checks)
    if periodic:
        checks.ask(
            _restarts(values),
            "looks like a year and the number of a period, but fits no calendar, and periods would be "
            "invented at each new year. Write each period's first day, or number them all in one run",
        )
    if given != "numbers" and len(values) and values.between(*SERIAL_DATES).all():
        doubt = (
            "could be a spreadsheet's serial date or a count of periods. Set 'dates: serial' or "
            "'dates: numbers' in the study"
        )
        # A table's rows come in the same order either way, but a forecast's calendar would be lost.
        checks.ask(values[: len(values) * periodic], doubt)
        checks.note("serial_dates", cells.name, f"Read as plain numbers. Each {doubt}")
    decimal = study.for_column("decimal", str(cells.name))
    numbers = NumberFormat.fit(cells, separator, decimal, checks)
    unread = cells[cells.notna() & numbers.parse(cells, separator).isna()]
    checks.refuse(
        unread[~is_no_value(unread)],
        "is neither a date nor a number. Write times with their year, as in 2025-04-03 or 2025Q2",
    )
    return numbers


def _restarts(values: pd.Series) -> pd.Series:
    """The values at which the last digits start again from 0 or 1, if the count jumps only there."""
    ordered = values.sort_values()
    gaps = ordered.diff()
    jumps = ordered[gaps > 4]
    counts = (gaps == 1).mean() > 0.5 and (jumps % 100 <= 1).all()
    return jumps if counts else jumps[:0]


def _has_gaps(values: pd.Series) -> bool:
    return bool(values.sort_values().diff().round(6).nunique() > 1)


def _fit_dates(
    cells: pd.Series, layout: str | None, study: TableSettings, checks: Checks
) -> DateFormat:
    name = str(cells.name)
    order, first_year = study.for_column("dates", name), study.for_column("first_year", name)
    dates = DateFormat.fit(cells, order, first_year, study.timezone, layout, checks)
    return dates if name == study.time else dates.model_copy(update={"aware": False})
