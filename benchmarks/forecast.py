"""The default forecast against its baselines, mlforecast and statsforecast, on the same origins.

    python benchmarks/forecast.py DATA_FOLDER WORK_FOLDER RIVALS_PYTHON [STUDY ...]

RIVALS_PYTHON is the interpreter of an environment with mlforecast, statsforecast, lightgbm and pyarrow.
"""

import json
import sys
import time
from pathlib import Path

import pandas as pd
from timing import TREETRIAL, quietly

from treetrial.data.checks import Checks
from treetrial.data.panels.grid import Panel
from treetrial.evaluation.results import Results
from treetrial.experiments.registry import load_study
from treetrial.features.dataset import Dataset
from treetrial.files import read_parquet
from treetrial.models.losses import main_loss
from treetrial.models.registry import MODELS

STUDIES = {
    "fresh": {
        "data": "freshretail_daily.csv.gz",
        "target": "sale_amount",
        "time": "dt",
        "series": ["store_id", "product_id"],
        "known": ["discount", "holiday_flag", "activity_flag"],
    },
    "pasta": {
        "data": "pasta_long.csv.gz",
        "target": "qty",
        "time": "date",
        "series": ["item"],
        "ignore": ["promo"],
    },
    "load": {
        "data": "vic_elec.csv",
        "target": "Demand",
        "time": "Time",
        "known": ["Temperature", "Holiday"],
        "ignore": ["Date"],
        "horizon": 48,
    },
    "retail": {
        "data": "online_retail.csv.gz",
        "target": "Quantity",
        "time": "InvoiceDate",
        "series": ["StockCode"],
        "features": [],
        "period": "day",
    },
}


def export(file: Path, folder: Path, test: pd.DataFrame) -> None:
    """The repaired panel and the test origins, for the rivals to read."""
    study, (table, _) = load_study(file), read_parquet(folder / "work/table.parquet")
    panel = Panel.of(table, study, Checks(""))
    known = {
        name: pd.factorize(table[name])[0] if table[name].dtype == "category" else table[name]
        for name in study.known
    }
    rows = {
        "series": panel.ids[panel.series],
        "period": panel.period,
        "ds": table[study.time],
        "y": table[study.target],
    }
    about = {
        "origins": sorted(set(test["origin"])),
        "horizon": study.horizon,
        "season": panel.frequency.step.season,
    }
    pd.DataFrame(rows | known).to_parquet(file.with_suffix(".parquet"))
    file.with_suffix(".json").write_text(json.dumps(about))


def trial(name: str, data: Path, work: Path, python: str) -> list[str]:
    keys, file = {"task": "forecast", "horizon": 7} | STUDIES[name], work / f"{name}.yaml"
    file.write_text(json.dumps(keys | {"data": str(data.resolve() / keys["data"])}))
    started, folder = time.perf_counter(), work / "results" / name
    quietly(TREETRIAL, "run", file, "-d", work, "--cores", 2, "--forceall")
    seconds, results = time.perf_counter() - started, Results.load(folder)
    test = Dataset.load(folder / "work/features.parquet").rows("test")
    if not (answers := work / f"{name}_rivals.parquet").exists():
        export(file, folder, test.metadata.to_frame())
        quietly(python, Path(__file__).with_name("forecast_rivals.py"), file.with_suffix(""))
    forecasts = (
        test.metadata.to_frame()[["series", "period"]]
        .merge(pd.read_parquet(answers), "left")
        .iloc[:, 2:]
    )
    groups = {
        library: list(forecasts.filter(like=library)) for library in ("mlforecast", "statsforecast")
    }
    groups = {
        "baseline": [each for each in results.ranking if MODELS[each].kind == "baseline"]
    } | groups
    for model in {results.best(), *groups["baseline"]}:
        saved = pd.read_parquet(folder / f"predictions/{model}.parquet")
        forecasts[model] = saved.query("split == 'test'")["prediction"].to_numpy()
    # The rivals cannot forecast a series that starts after the origin.
    common = forecasts.notna().all(axis="columns").to_numpy()
    errors = forecasts[common].apply(lambda each: main_loss(test.target[common], each.to_numpy()))
    ours, best = errors[results.best()], [errors[names].idxmin() for names in groups.values()]
    against = [f"{ours / errors[each] - 1:+.1%} ({each.split()[-1]})" for each in best]
    return [name, f"{results.splits['rows'].sum():,}", f"{seconds:.0f}", f"{ours:.4g}", *against]


if __name__ == "__main__":
    data, work = map(Path, sys.argv[1:3])
    work.mkdir(parents=True, exist_ok=True)
    for name in sys.argv[4:] or STUDIES:
        print("| " + " | ".join(trial(name, data, work, sys.argv[3])) + " |", flush=True)
