"""From a new file to the rows that a saved model sees, by the code that built its training rows."""

from pathlib import Path

import pandas as pd

from treetrial.files import read_parquet
from treetrial.serving.predictor import Predictor
from treetrial.tables.checks import Checks
from treetrial.tables.columns import read_new_table
from treetrial.tables.dataset import Inputs
from treetrial.tables.features import free_columns
from treetrial.tables.labels import fold
from treetrial.tables.panel import panel_features


def needed_columns(saved: Predictor) -> list[str]:
    study, used = saved.settings, [each.name for each in saved.features]
    if study.task != "forecast":
        return used
    return [*study.series, str(study.time), *(name for name in study.known if name in used)]


def read_new_rows(
    path: Path, saved: Predictor, folder: Path, checks: Checks
) -> tuple[pd.DataFrame, Inputs]:
    """The file's typed columns, and its encoded features."""
    study, needed = saved.settings, needed_columns(saved)
    forecast = study.task == "forecast"
    optional = [
        name for name in (study.id, study.target, *saved.segments) if name and name not in needed
    ]
    if study.capacity and study.capacity.per_day:
        optional.append(str(study.time))
    stakes = [study.loss_column] if study.loss_column else []
    table = read_new_table(
        path, needed + stakes, list(dict.fromkeys(optional)), study, saved.reading, checks
    )
    columns, references = (
        _with_history(table[needed], saved, folder, checks) if forecast else (table, table[[]])
    )
    features = {
        f"f{at}": each.encode(columns[each.name], checks) for at, each in enumerate(saved.features)
    }
    return table, Inputs(pd.DataFrame(features), references)


def _with_history(
    new: pd.DataFrame, saved: Predictor, folder: Path, checks: Checks
) -> tuple[dict[str, pd.Series], pd.DataFrame]:
    """Lags come from the saved history alone, so that no row depends on the others in its file."""
    study, (history, _) = saved.settings, read_parquet(folder / "history.parquet")
    if (new[study.time].dtype.kind == "M") != (history[study.time].dtype.kind == "M"):
        raise checks.error(
            f"column {study.time!r} must hold times like {history[study.time].iloc[0]}"
        )
    # History takes row numbers that no file has.
    both = [_folded(history).set_axis(range(-len(history), 0)), _folded(new)]
    labels = dict.fromkeys(history.select_dtypes("category"), "category")
    table = pd.concat(both).astype(labels)
    columns, references = panel_features(
        table, free_columns(list(history), study), study, checks, len(new)
    )
    return {str(each.name): each[len(history) :] for each in columns}, references[len(history) :]


def _folded(table: pd.DataFrame) -> pd.DataFrame:
    table = table.copy(deep=False)
    for name, column in table.select_dtypes("category").items():
        table[name] = column.cat.rename_categories(fold).astype("str")
    return table
