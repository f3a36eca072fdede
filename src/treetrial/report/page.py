"""The HTML pages. Each is one file that needs no network, and escapes all text."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from treetrial.evaluation.results import Results
from treetrial.experiments.registry import EXPERIMENTS, Study
from treetrial.report.drawing import Section
from treetrial.report.features_section import feature_sections
from treetrial.report.forecast_section import forecast_sections
from treetrial.report.labels_section import label_sections
from treetrial.report.model_tables import (
    as_grid,
    condition_table,
    importance_tables,
    models_table,
    segments_table,
    tuning_table,
)
from treetrial.report.plots import Plots
from treetrial.report.queue_section import queue_sections
from treetrial.report.table_cells import as_cell
from treetrial.report.wording import advice, metric_label, on_combining, ties, verdict

WITH_OWN_SECTIONS = ("sweep", "audit", "stockouts", "ablation")


def render(template: str, **content: Any) -> str:
    loader = FileSystemLoader(Path(__file__).with_suffix(""))
    pages = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    pages.filters["cells"] = lambda table: [
        list(map(as_cell, row)) for row in table.astype(object).to_numpy()
    ]
    return pages.get_template(template).render(**content)


def _plain_sections(details: dict[str, pd.DataFrame]) -> Iterator[Section]:
    """An experiment with no section of its own shows its tables as they are."""
    for name, experiment in EXPERIMENTS.items():
        for table in experiment.tables if name not in WITH_OWN_SECTIONS else ():
            if len(details[table]):
                title = table.replace("_", " ").capitalize()
                yield Section(title, f"The same table is in {table}.csv.", [], details[table])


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
        wide=as_grid,
        tuning=tuning_table(results),
        importances=importance_tables(details["importances"], results),
        results=results,
        metric=metric_label(results.main_metric),
        models=models_table(results),
        conditions={each: condition_table(results, each) for each in results.conditions[1:]},
        sections=[
            *feature_sections(results, details["families"]),
            *forecast_sections(results, details["stockouts"], study),
            *queue_sections(results, study),
            *label_sections(results, details),
            *_plain_sections(details),
        ],
        segments=segments_table(results),
        manifest=manifest,
    )
