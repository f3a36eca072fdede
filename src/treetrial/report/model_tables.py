"""The tables that compare a study's models on its page."""

import pandas as pd

from treetrial.evaluation.results import Results
from treetrial.models.registry import MODELS
from treetrial.report.markdown import cell
from treetrial.report.table_cells import Cell, as_cell, with_intervals
from treetrial.report.wording import metric_label

MOST_COLUMNS = 15


def models_table(results: Results) -> pd.DataFrame:
    metric, table = results.main_metric, pd.DataFrame(index=pd.Index(results.ranking, name="model"))
    table["kind"] = [MODELS[model].kind for model in table.index]
    table[f"valid {metric_label(metric)}"] = results.scores("valid")[metric]
    for each in results.scores("test"):
        table[f"test {metric_label(each)}"] = with_intervals(results.intervals(each))
    for role in "leader", "baseline":
        gaps = with_intervals(results.differences(role))
        gaps = gaps.reindex(table.index, fill_value=Cell("", 0))
        table[f"{metric_label(metric)} minus the {role}'s"] = gaps
    return table.reset_index()


def condition_table(results: Results, condition: str) -> pd.DataFrame:
    def change(old: float, new: float) -> Cell:
        return Cell(f"{cell(old)} → {cell(new)}", as_cell(new - old).number)

    before = results.scores("test", "base").loc[results.ranking]
    after = results.scores("test", condition).loc[results.ranking]
    table = {
        metric_label(name): list(map(change, before[name], after[name], strict=True))
        for name in before
    }
    return pd.DataFrame(table, before.index).reset_index()


def segments_table(results: Results) -> pd.DataFrame:
    rows = results.segments.set_index(["column", "level", "rows"])
    main, winner = rows[rows["metric"] == results.main_metric], results.best()
    shown = dict.fromkeys([winner, results.best("baseline")])
    table = {model: with_intervals(main[main["model"] == model]) for model in shown}
    if len(bias := rows.query("metric == 'bias' and model == @winner")):
        table[f"bias of {winner}"] = bias["value"]
    return pd.DataFrame(table).reset_index()


def as_grid(table: pd.DataFrame) -> pd.DataFrame:
    """A table of (row, column, value), as a grid in the same order."""
    row, column, value = table.columns
    grid = table.pivot(index=row, columns=column, values=value)
    return grid.loc[table[row].unique(), table[column].unique()].reset_index()


def tuning_table(results: Results) -> pd.DataFrame:
    scores = {split: results.scores(split)[results.main_metric] for split in ("valid", "test")}
    rows = []
    for name in results.ranking:
        if MODELS[name].tuned and (original := MODELS[name].variant_of) in results.ranking:
            row = {"model": original}
            for split, each in scores.items():
                row |= {f"{split}, default": each[original], f"{split}, tuned": each[name]}
            rows.append(row)
    return pd.DataFrame(rows)


def importance_tables(table: pd.DataFrame, results: Results) -> dict[str, pd.DataFrame]:
    def strongest(rows: pd.DataFrame) -> pd.DataFrame:
        order = ["shap", "gain"] if rows["shap"].notna().all() else "gain"
        return rows.drop(columns="model").nlargest(MOST_COLUMNS, order)

    by_model = dict(list(table.groupby("model")))
    return {model: strongest(by_model[model]) for model in results.ranking if model in by_model}
