"""A manifest in format 1, restated in the present format so that it gives the same predictions."""

from pathlib import Path
from typing import Any

import pandas as pd

from treetrial.data.formats.amounts import singular
from treetrial.data.formats.base import ColumnFormat, IdFormat
from treetrial.data.formats.dates import DateFormat
from treetrial.data.formats.labels import LabelFormat, label_key
from treetrial.data.formats.numbers import NumberFormat
from treetrial.digests import content_digest
from treetrial.errors import InputError
from treetrial.experiments.registry import Study
from treetrial.files import read_parquet

# Format 1 took a two-digit year to lie within 50 years of the day that it was released.
FIRST_YEAR = 1977


def upgraded(saved: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Format 1 held labels folded, and read a percentage as the number before the sign."""
    if content_digest(folder / "history.parquet") != saved["digests"]["history.parquet"]:
        raise InputError(f"{folder / 'history.parquet'} is damaged; run the study again")
    history, _ = read_parquet(folder / "history.parquet")
    study, reading = Study(**saved["study"]), saved["reading"]
    spelling = {
        name: {label_key(level): level for level in column.cat.categories}
        for name, column in history.select_dtypes("category").items()
    }
    if saved["classes"]:
        spelling[study.target] = {label_key(name): name for name in saved["classes"]["names"]}

    def respelt(name: str, levels: list[Any]) -> list[Any]:
        column = name if name in reading["kinds"] else name.removesuffix("_last")
        if reading["kinds"].get(column) != "label":
            return levels
        return [spelling.setdefault(column, {}).setdefault(level, level) for level in levels]

    features = [
        each | {"levels": each["levels"] and respelt(each["name"], each["levels"])}
        for each in saved["features"]
    ]
    segments = {name: respelt(name, levels) for name, levels in saved["segments"].items()}
    for record in saved["models"].values():
        record["decision"] = record["uncertainty"] or record["policy"]
        if record["uncertainty"]:
            errors, orders = record["uncertainty"]["totals"], study.orders
            for each in filter(None, [errors, record["uncertainty"]["rows"]]):
                each["format_1"] = True
            covers = orders and {"levels": [orders.level], "covers": {orders.least_cover: errors}}
            record["decision"] |= {"covers": covers}
        for loss in record["losses"]:
            loss[1] = spelling.get(loss[0], {}).get(loss[1], loss[1])
    deciles = {
        each["name"]: pd.Series(profile["cuts"], dtype=float) + each["offset"]
        for each, profile in zip(saved["features"], saved["profiles"], strict=True)
    }
    formats = {}
    for name in reading["kinds"]:
        if reading["kinds"][name] == "label":
            levels = list(spelling.get(name, {}).values())
            own: ColumnFormat = LabelFormat(levels=levels, has_marks=name == study.target)
        else:
            own = _format(name, reading, history, deciles.get(name, pd.Series(dtype=float)), study)
        formats[name] = own.model_copy(update={"format_1": True})
    pipeline = {"formats": formats, "coverage": reading["reach"], "features": features}
    return saved | {"pipeline": pipeline, "segments": segments}


def _format(
    name: str, reading: dict[str, Any], history: pd.DataFrame, deciles: pd.Series, study: Study
) -> ColumnFormat:
    kind = reading["kinds"][name]
    if kind == "id":
        return IdFormat()
    if kind == "date" or (kind == "time" and history[name].dtype.kind == "M"):
        given, is_time = study.for_column("dates", name), kind == "time"
        return DateFormat(
            order=given if given in ("day_first", "month_first") else reading["date_orders"][name],
            dotted=True,
            first_year=FIRST_YEAR,
            layout=("serial" if given == "serial" else "yyyymm") if is_time else None,
            zone=study.timezone if is_time else None,
            aware=bool(is_time and study.timezone),
        )
    numbers = NumberFormat(
        decimal=reading["decimal"],
        separator=reading["separator"],
        stated=study.for_column("decimal", name),
        unit=singular(reading["units"].get(name, "").strip()),
    )
    return numbers.suited_to(deciles).model_copy(update={"boolean": kind == "amount"})
