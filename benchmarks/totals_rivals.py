"""hierarchicalforecast's reconciliations of AutoETS, on a folder that panels.py has written.

    RIVALS_PYTHON benchmarks/totals_rivals.py FOLDER

totals.py calls this. The levels are the two parts of each series' name, and an absent period is zero.
"""

import json
import sys
from pathlib import Path

import pandas as pd
from hierarchicalforecast.core import HierarchicalReconciliation
from hierarchicalforecast.methods import BottomUp, MinTrace
from hierarchicalforecast.utils import aggregate
from statsforecast import StatsForecast
from statsforecast.models import AutoETS

MOST_PERIODS = 730
METHODS = {
    "bottom_up": BottomUp(),
    "wls_struct": MinTrace("wls_struct"),
    "mint_shrink": MinTrace("mint_shrink"),
}


def main(folder: Path) -> None:
    about = json.loads((folder / "about.json").read_text())
    past, new = (pd.read_csv(folder / f"{n}.csv", parse_dates=["time"]) for n in ("past", "new"))
    wide = past.pivot(index="time", columns="series", values="y").fillna(0)[-MOST_PERIODS:]
    rows = wide.melt(value_name="y", ignore_index=False).rename_axis("ds").reset_index()
    rows[["first", "second"]] = rows["series"].str.rsplit(n=1, expand=True)
    rows["second"] = "+" + rows["second"]  # Store 1 and department 1 must not share a name.
    levels = [["all"], ["all", "first"], ["all", "second"], ["all", "first", "second"]]
    history, summing, tags = aggregate(rows.drop(columns="series").assign(all="all"), levels)
    model = StatsForecast([AutoETS(about["season"])], about["step"])
    base = model.forecast(df=history, h=new["time"].nunique(), fitted=True)
    wanted = pd.MultiIndex.from_arrays(
        ["all/" + new["series"].str.rsplit(n=1).str.join("/+"), new["time"]]
    )
    found = {}
    for name, method in METHODS.items():
        table = HierarchicalReconciliation([method]).reconcile(
            Y_hat_df=base, Y_df=model.forecast_fitted_values(), S_df=summing, tags=tags
        )
        found[name] = table.set_index(["unique_id", "ds"]).iloc[:, -1].reindex(wanted)
    pd.DataFrame(found).to_csv(folder / "hierarchicalforecast.csv", index=False)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
