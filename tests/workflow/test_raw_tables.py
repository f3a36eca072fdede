import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score

from treetrial.cli import main

STUDY = """
task: classification
data: claims.csv
target: fraud
join: [{data: shops.csv, by: [shop]}]
ignore: shop
metric: average_precision
weight: exposure
monotone: {amount: 1}
models: [lightgbm, hist_gbdt]
params: {lightgbm: {max_leaves: 4}, hist_gbdt: {max_leaves: 4}}
combine: true
refit: true
folds: 2
"""


def test_from_two_raw_files_to_new_rows(project, monkeypatch, capsys):
    random = np.random.default_rng(0)
    shops = pd.DataFrame({"shop": np.arange(40), "risk": random.normal(size=40).round(2)})
    shop, amount = random.integers(40, size=900), random.normal(size=900)
    cash = random.random(900) < 0.3
    words = random.choice(["paid", "late", "by", "post", "again", "twice", "today"], (900, 4))
    notes = [" ".join(each) + " cash" * int(paid) for each, paid in zip(words, cash, strict=True)]
    odds = 3 * shops["risk"].abs()[shop].array + 6 * cash + amount + random.logistic(size=900)
    claims = pd.DataFrame({"shop": shop, "note": notes, "amount": amount, "fraud": 1 * (odds > 6)})
    claims["exposure"] = random.uniform(0.1, 3, 900)
    claims.to_csv(project.folder / "claims.csv", index=False)
    shops.to_csv(project.folder / "shops.csv", index=False)
    project.write("s.yaml", STUDY)
    project.run("s.yaml")

    folder = project.results / "s"
    scores = pd.read_csv(folder / "metrics.csv").query("split == 'test' and model == 'stack'")
    test = pd.read_parquet(folder / "predictions/stack.parquet").query("split == 'test'")
    weights = claims["exposure"][test["row"] - 2]
    expected = average_precision_score(test["target"], test["probability_1"], sample_weight=weights)
    assert scores["metric"].iloc[0] == "average_precision"
    assert abs(scores["value"].iloc[0] - expected) < 1e-9
    assert "above that of" in project.last.stderr + project.last.stdout
    assert "The gain is more than chance for: text" in (folder / "report.html").read_text()

    monkeypatch.chdir(project.folder)
    new = pd.DataFrame({"shop": 77, "note": "paid cash today", "amount": np.linspace(-3, 3, 30)})
    new.to_csv("new.csv", index=False)
    main(["predict", "s.yaml", "new.csv", "-o", "out.csv"])
    assert "30 rows matched nothing in shops.csv" in capsys.readouterr().out
    added = pd.DataFrame({"shop": [77, 78], "risk": [1, "ask Accounts"]})
    pd.concat([shops, added]).to_csv("shops.csv", index=False)
    new.assign(shop=[78] + [77] * 29, note=None).to_csv("odd.csv", index=False)
    main(["predict", "s.yaml", "odd.csv", "-o", "out.csv"])
    assert pd.read_csv("out.csv")["fallback"].tolist() == [1] + [0] * 29
    main(["predict", "s.yaml", "new.csv", "-o", "out.csv"])
    out = pd.read_csv("out.csv")
    assert out["prediction"].is_monotonic_increasing
    assert out["prediction"].nunique() > 3 and not out["fallback"].any()
    assert "type_table" in project.treetrial("run", "s.yaml", "--dry-run").stdout
