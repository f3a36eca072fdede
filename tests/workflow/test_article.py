import json

import pandas as pd
import pytest
from helpers import ROOT

from treetrial.article.claims.verdicts import judge, status
from treetrial.digests import file_digest
from treetrial.errors import InputError
from treetrial.pipeline.reproduce import require_identical

PUBLISHED = {
    "fraud": "361e3927ac889c5d1933f922d4ab8ccd0132450a771a8e358ba49873602c1ba7",
    "sales": "5c2965adcb3718cdd1fc6b18e141d81928e688616bd043663cc8805aaf379082",
}


def test_the_default_build(default_build):
    results = default_build.results
    for study, digest in PUBLISHED.items():
        assert file_digest(default_build.folder / f"data/{study}.csv") == digest
        manifest = json.loads((results / study / "manifest.json").read_text())
        assert manifest["data"] == digest
        assert manifest["versions"]["lightgbm"] == "4.7.0"
        assert manifest["tables"]["metrics.csv"] == file_digest(results / study / "metrics.csv")
        assert f"Files: {results / study}" in default_build.last.stdout
    assert pd.read_csv(results / "claims.csv")["status"].value_counts().to_dict() == {
        "reproduced": 96,
        "refuted": 3,
    }
    assert pd.read_csv(results / "parity.csv")["agrees"].all()
    assert (
        len(pd.read_csv(results / "hand/tables/sales_newton_cuts.csv").query("node == 'root'"))
        == 11
    )
    assert "4.341 -> " in (results / "sales/summary.md").read_text()

    def score(study, model, metric):
        table = pd.read_csv(results / study / "metrics.csv", index_col=[0, 1, 2, 3])
        return round(table["value"][model, "base", "test", metric], 3)

    assert score("fraud", "oracle", "average_precision") == 0.098
    assert score("fraud", "oracle", "roc_auc") == 0.754
    assert score("fraud", "best_column", "average_precision") == 0.092
    assert score("sales", "oracle", "mae") == 3.178

    assert default_build.run("article") == {"summary"}
    models = pd.read_csv(results / "article/fraud/metrics.csv")["model"].unique()
    assert list(models) == ["xgboost", "lightgbm", "catboost"]
    assert default_build.run() == set()
    assert "Files: " in default_build.last.stdout


def test_changed_settings_make_claims_not_applicable(project):
    shipped = (ROOT / "config/studies/fraud.yaml").read_text()
    project.write("fraud.yaml", shipped.replace("seed: 42}", "seed: 7}"))
    project.run("fraud.yaml", "claims", "article")
    claims = pd.read_csv(project.results / "claims.csv", index_col="id")
    assert claims["status"]["fraud_positives"] == "not applicable"
    assert (project.results / "article/fraud/metrics.csv").exists()


def test_a_claim_holds_within_half_a_unit_of_its_last_digit():
    assert [status("0.030", value) for value in (0.0305, 0.0306)] == ["reproduced", "refuted"]
    assert [status("128", value) for value in (128, 127)] == ["reproduced", "refuted"]


def test_an_unexpected_status_fails():
    claims = pd.read_csv(ROOT / "config/claims.csv", dtype="str").query("id == 'fraud_positives'")
    with pytest.raises(InputError, match="fraud_positives: published 168, computed 167"):
        judge(claims, {"fraud": {"fraud_positives": 167}})


def test_reproduce_names_what_differs():
    with pytest.raises(InputError, match=r"differ in:\n  b.csv\n  c.csv$"):
        require_identical({"a.csv": "1", "b.csv": "2"}, {"a.csv": "1", "b.csv": "3", "c.csv": "4"})
