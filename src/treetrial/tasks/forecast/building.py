"""From a repaired panel to the rows that models learn from and are judged on."""

import numpy as np
import pandas as pd

from treetrial.arrays import Floats
from treetrial.config.study import FeatureSettings
from treetrial.data.checks import Checks
from treetrial.data.panels.grid import Panel
from treetrial.data.splits import split_rows
from treetrial.features.dataset import Dataset
from treetrial.features.encoding import encode_features
from treetrial.features.forecast.calendar import note_regional_holidays
from treetrial.features.forecast.censoring import demand_grids
from treetrial.features.forecast.context import ForecastContext
from treetrial.features.forecast.known_statistics import KnownColumn
from treetrial.features.forecast.lags import features_of
from treetrial.features.forecast.windows import EVER, Windows
from treetrial.tasks.forecast.origins import assign_origins
from treetrial.tasks.table import build_dataset, free_columns, may_teach

YEARLY_AFTER = pd.Timedelta(days=400)
MOST_LEADS = 12
AT_RISK = 0.25  # of recent periods, out of stock


def build(
    table: pd.DataFrame, study: FeatureSettings, checks: Checks, truth: pd.Series | None = None
) -> Dataset:
    """The dataset of any study."""
    builder = _build_panel if study.task == "forecast" else build_dataset
    dataset = builder(table, study, checks, truth)
    checks.note_balance()
    return dataset


def _build_panel(
    table: pd.DataFrame, study: FeatureSettings, checks: Checks, truth: pd.Series | None
) -> Dataset:
    panel, target = Panel.of(table, study, checks), table[study.target]
    if study.holidays:
        note_regional_holidays(table[study.time], study.holidays, checks)
    parts = split_rows(table[target.notna()], study, checks).reindex(
        table.index, fill_value="history"
    )
    rows = assign_origins(
        pd.Categorical(parts),
        panel.period,
        (panel.ids % 10_007 / 10_007)[panel.series],
        study,
        checks,
    )
    early = panel.period <= rows["origin"][~rows["split"].isin(["train", "later"])].min()
    known = {name: KnownColumn.fit(table[name][early]) for name in study.known}
    learnt, judged = demand_grids(panel, known, study)
    cell = panel.series[rows["position"]], panel.period[rows["position"]]
    rows["target"] = np.where(rows["split"].isin(["train", "later"]), learnt[cell], judged[cell])
    rows = rows.dropna()
    at = rows["position"].to_numpy()
    places = panel.series[at], panel.period[at], rows["origin"].to_numpy()
    context = ForecastContext(
        panel, learnt, table.iloc[at].reset_index(drop=True), places, known, study
    )

    unwanted = _unwanted(panel, table, parts == "train", study, checks)
    columns = features_of(context, lambda name: name not in unwanted, checks)
    rows = rows.reset_index(drop=True)
    encoded, features = encode_features(
        [each.set_axis(table.index[at]) for each in columns],
        (rows["split"] == "train").to_numpy(),
        checks,
    )
    links = context.references().assign(
        **_naive_errors(panel, judged, places[0], panel.period[parts == "train"].max())
    )
    for name, values in ("oracle", truth), ("current", table.get(study.current)):
        if values is not None:
            links[name] = values.reindex(table.index).to_numpy()[at]
    _note_fallbacks(links, rows["split"], context, checks)
    whole = pd.concat(
        [
            rows[["split", "target"]],
            encoded.reset_index(drop=True),
            links,
            _segments(context, links, rows["split"] == "train"),
        ],
        axis=1,
    )
    return Dataset(whole.set_axis(table.index[at]), features, None, known)


def _unwanted(
    panel: Panel, table: pd.DataFrame, in_train: pd.Series, study: FeatureSettings, checks: Checks
) -> set[str]:
    names = {
        f"{name}_last"
        for name in free_columns(list(table), study)
        if not may_teach(table[name][in_train], study, checks)
    }
    times, yearly = table[study.time][in_train], panel.clock.step.yearly
    # With less than a year behind it, a day of the year is only a name for a day in the past.
    if yearly and study.history.calendar is None and times.max() - times.min() < YEARLY_AFTER:
        names |= {f"{study.time}_{part}" for part in yearly}
    return names


def _naive_errors(panel: Panel, demand: Floats, series: np.ndarray, end: int) -> dict[str, Floats]:
    """The size of each series' changes over the training periods: the units of MASE and RMSSE."""
    changes, every = np.abs(np.diff(demand, prepend=np.nan)), np.arange(len(demand))
    past = Windows(changes, every, 0 * every + end + 1, 0 * every + end)
    return {
        "naive_error": past.mean(EVER)[series],
        "naive_square": past.of(changes**2).mean(EVER)[series],
    }


def _note_fallbacks(
    links: pd.DataFrame, splits: pd.Series, context: ForecastContext, checks: Checks
) -> None:
    study, judged = context.study, splits.isin(["valid", "test"])
    if count := (judged & (links["age"] == 0)).sum():
        checks.note(
            "fallback",
            study.target,
            f"{count:,} valid and test rows had no history at their origin, and got the training mean",
        )
    if study.current and (count := (judged & links["current"].isna()).sum()):
        checks.note(
            "current",
            study.current,
            f"{count:,} valid and test rows had no value, and got the moving average",
        )
    if stockouts := study.stockouts:
        out = context.panel.table[stockouts.column] > 0
        scored = "sales" if stockouts.method == "keep" else "estimated demand"
        checks.note(
            "stockouts",
            stockouts.column,
            f"{out.sum():,} periods ({out.mean():.1%}) ran out of stock. The method is "
            f"{stockouts.method}, and scores are against {scored}",
        )


def _segments(context: ForecastContext, links: pd.DataFrame, train: pd.Series) -> pd.DataFrame:
    """Groups of rows to break the errors down by. All are known at the origin."""
    study, lead = context.study, links["period"] - links["origin"]
    width = -(-(study.horizon or 1) // MOST_LEADS)
    firsts = np.arange(study.gap + 1, lead.max() + 1, width)
    digits, edges = len(str(lead.max())), links["size"][train].quantile([1 / 3, 2 / 3]).fillna(0)
    ahead = [
        f"{each:0{digits}}" + f" to {min(each + width - 1, lead.max())}" * (width > 1)
        for each in firsts
    ]
    groups = {
        "horizon": ((lead - firsts[0]) // width, ahead),
        "movers": (np.searchsorted(edges, links["size"].fillna(0)), ["slow", "medium", "fast"]),
        "age": (links["age"] >= context.step.long, ["new", "mature"]),
    }
    if study.holidays and not (clock := context.panel.clock).months:
        groups["holiday"] = (context.holidays[0] < max(1, clock.gap.days), ["no", "yes"])
    if study.stockouts:
        groups["stock-out risk"] = (links["stockouts"] >= AT_RISK, ["low", "high"])
    return pd.DataFrame(
        {
            f"({name})": pd.Categorical.from_codes(np.asarray(codes, np.int8), names)
            for name, (codes, names) in groups.items()
        }
    )
