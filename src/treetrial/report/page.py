"""The HTML pages. Each is one file that needs no network, and escapes all text."""

from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from treetrial.catalog import MODELS, TUNED
from treetrial.experiments.results import Results
from treetrial.report.forecast_section import forecast_sections
from treetrial.report.labels_section import label_sections
from treetrial.report.markdown import cell
from treetrial.report.plots import Plots
from treetrial.report.queue_section import queue_sections
from treetrial.report.table_cells import Cell, as_cell, with_intervals
from treetrial.report.wording import advice, on_combining, spoken, ties, verdict
from treetrial.study import Study

MOST_COLUMNS = 15


def render(template: str, **content: Any) -> str:
    loader = FileSystemLoader(Path(__file__).with_suffix(""))
    pages = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    pages.filters["cells"] = lambda table: [
        list(map(as_cell, row)) for row in table.astype(object).to_numpy()
    ]
    return pages.get_template(template).render(**content)


def study_page(
    name: str, results: Results, details: dict[str, pd.DataFrame], manifest: dict[str, Any]
) -> str:
    study = Study(**manifest["given"])
    data, target = manifest["study"]["data"], manifest["study"]["target"]
    return render(
        "study.html",
        name=name,
        source=Path(data).name if isinstance(data, str) else f"the {data['generator']} generator",
        verdict=verdict(results) + ties(results, details["costs"]),
        advice=advice(results, study),
        plots=list(Plots(results, details, target)),
        details=details,
        failures=[*results.failures, *details["failures"]["message"]],
        combining=on_combining(results) if len(details["weights"]) else None,
        wide=_wide,
        tuning=_tuning(results),
        importances=_importances(details["importances"], results),
        results=results,
        metric=spoken(results.main_metric),
        models=_models(results),
        conditions={each: _condition(results, each) for each in results.conditions[1:]},
        sections=[
            *forecast_sections(results, details["stockouts"], study),
            *queue_sections(results, study),
            *label_sections(results, details),
        ],
        segments=_segments(results),
        manifest=manifest,
    )


def _models(results: Results) -> pd.DataFrame:
    metric, table = results.main_metric, pd.DataFrame(index=pd.Index(results.ranking, name="model"))
    table["kind"] = [MODELS[model].kind for model in table.index]
    table[f"valid {spoken(metric)}"] = results.scores("valid")[metric]
    for each in results.scores("test"):
        table[f"test {spoken(each)}"] = with_intervals(results.intervals(each))
    for role in "leader", "baseline":
        gaps = with_intervals(results.differences(role)).reindex(
            table.index, fill_value=Cell("", 0)
        )
        table[f"{spoken(metric)} minus the {role}'s"] = gaps
    return table.reset_index()


def _condition(results: Results, condition: str) -> pd.DataFrame:
    before, after = (
        results.scores("test", each).loc[results.ranking] for each in ("base", condition)
    )
    table = {
        spoken(name): [
            Cell(f"{cell(a)} → {cell(b)}", as_cell(b - a).number)
            for a, b in zip(before[name], after[name], strict=True)
        ]
        for name in before
    }
    return pd.DataFrame(table, before.index).reset_index()


def _segments(results: Results) -> pd.DataFrame:
    rows = results.segments.set_index(["column", "level", "rows"])
    main, winner = rows[rows["metric"] == results.main_metric], results.best()
    table = {
        model: with_intervals(main[main["model"] == model])
        for model in dict.fromkeys([winner, results.best("baseline")])
    }
    if len(bias := rows.query("metric == 'bias' and model == @winner")):
        table[f"bias of {winner}"] = bias["value"]
    return pd.DataFrame(table).reset_index()


def _wide(table: pd.DataFrame) -> pd.DataFrame:
    """A table of (row, column, value), as a grid in the same order."""
    row, column, value = table.columns
    grid = table.pivot(index=row, columns=column, values=value)
    return grid.loc[table[row].unique(), table[column].unique()].reset_index()


def _tuning(results: Results) -> pd.DataFrame:
    scores = {split: results.scores(split)[results.main_metric] for split in ("valid", "test")}
    rows = [
        {"model": TUNED[name]}
        | {
            f"{split}, {kind}": each[model]
            for split, each in scores.items()
            for kind, model in (("default", TUNED[name]), ("tuned", name))
        }
        for name in results.ranking
        if TUNED.get(name) in results.ranking
    ]
    return pd.DataFrame(rows)


def _importances(table: pd.DataFrame, results: Results) -> dict[str, pd.DataFrame]:
    by_model = dict(list(table.groupby("model")))
    return {
        model: by_model[model]
        .drop(columns="model")
        .nlargest(
            MOST_COLUMNS, ["shap", "gain"] if by_model[model]["shap"].notna().all() else "gain"
        )
        for model in results.ranking
        if model in by_model
    }
