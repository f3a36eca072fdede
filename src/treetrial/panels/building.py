"""From a repaired panel to the rows that models learn from and are judged on."""

import numpy as np
import pandas as pd

from treetrial.arrays import Floats
from treetrial.features.known import KnownColumn
from treetrial.panels.calendars import note_regional_holidays
from treetrial.panels.censoring import demand_grids
from treetrial.panels.features import features_of
from treetrial.panels.grid import Panel
from treetrial.panels.lags import EVER, Past
from treetrial.panels.origins import assign_origins
from treetrial.panels.outlook import Outlook
from treetrial.study import FeatureSettings
from treetrial.tables.checks import Checks
from treetrial.tables.dataset import Dataset
from treetrial.tables.encoding import encode_features
from treetrial.tables.features import build_dataset, free_columns, may_teach
from treetrial.tables.splits import split_rows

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
    outlook = Outlook(panel, learnt, table.iloc[at].reset_index(drop=True), places, known, study)

    unwanted = _unwanted(panel, table, parts == "train", study, checks)
    columns = features_of(outlook, lambda name: name not in unwanted, checks)
    rows = rows.reset_index(drop=True)
    encoded, features = encode_features(
        [each.set_axis(table.index[at]) for each in columns],
        (rows["split"] == "train").to_numpy(),
        checks,
    )
    links = outlook.references().assign(
        **_naive_errors(panel, judged, places[0], panel.period[parts == "train"].max())
    )
    for name, values in ("oracle", truth), ("current", table.get(study.current)):
        if values is not None:
            links[name] = values.reindex(table.index).to_numpy()[at]
    _note_fallbacks(links, rows["split"], outlook, checks)
    whole = pd.concat(
        [
            rows[["split", "target"]],
            encoded.reset_index(drop=True),
            links,
            _segments(outlook, links, rows["split"] == "train"),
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
    past = Past(changes, every, 0 * every + end + 1, 0 * every + end)
    return {
        "naive_error": past.mean(EVER)[series],
        "naive_square": past.of(changes**2).mean(EVER)[series],
    }


def _note_fallbacks(
    links: pd.DataFrame, splits: pd.Series, outlook: Outlook, checks: Checks
) -> None:
    study, judged = outlook.study, splits.isin(["valid", "test"])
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
        out = outlook.panel.table[stockouts.column] > 0
        scored = "sales" if stockouts.method == "keep" else "estimated demand"
        checks.note(
            "stockouts",
            stockouts.column,
            f"{out.sum():,} periods ({out.mean():.1%}) ran out of stock. The method is "
            f"{stockouts.method}, and scores are against {scored}",
        )


def _segments(outlook: Outlook, links: pd.DataFrame, train: pd.Series) -> pd.DataFrame:
    """Groups of rows to break the errors down by. All are known at the origin."""
    study, lead = outlook.study, links["period"] - links["origin"]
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
        "age": (links["age"] >= outlook.step.long, ["new", "mature"]),
    }
    if study.holidays and not (clock := outlook.panel.clock).months:
        groups["holiday"] = (outlook.holidays[0] < max(1, clock.gap.days), ["no", "yes"])
    if study.stockouts:
        groups["stock-out risk"] = (links["stockouts"] >= AT_RISK, ["low", "high"])
    return pd.DataFrame(
        {
            f"({name})": pd.Categorical.from_codes(np.asarray(codes, np.int8), names)
            for name, (codes, names) in groups.items()
        }
    )
