"""init, run and predict, as a new user meets them."""

import shutil

import numpy as np
import pandas as pd
import pytest
from helpers import PANEL, ROOT, Project, claims_table, panel

from treetrial.cli import main
from treetrial.config.study import FeatureSettings
from treetrial.data.readers import delimited
from treetrial.tasks.forecast.task import Forecast

NEW = claims_table(300, seed=5)
MODELS = ["xgboost", "lightgbm", "catboost", "sklearn_forest", "hist_gbdt", "c45"]


@pytest.fixture(scope="module")
def claims(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("claims"))
    claims_table(1500).to_csv(project.folder / "claims.csv", index=False)
    assert project.treetrial("init", "claims.csv", "--target", "Outcome").returncode == 0
    study = (project.folder / "claims.yaml").read_text()
    project.write("claims.yaml", f"{study}capacity: 0.2\nmodels: [{', '.join(MODELS)}]\n")
    project.run("claims.yaml")
    (project.folder / "claims.csv").unlink()
    shutil.rmtree(project.results / "claims/work")
    return project


@pytest.fixture
def predict(tmp_path, capsys):
    def run(study, table, *options):
        new, output = tmp_path / "new.csv", tmp_path / "out.csv"
        new.write_text(table if isinstance(table, str) else table.to_csv(index=False), "utf-8")
        main(
            ["predict", str(study), str(new), "-o", str(output), "-d", str(study.parent), *options]
        )
        return pd.read_csv(output), capsys.readouterr().out

    return run


@pytest.fixture
def score(claims, predict):
    return lambda *arguments: predict(claims.folder / "claims.yaml", *arguments)


def test_the_winner_scores_every_row_in_order(claims, score):
    output, said = score(NEW.drop(columns="outcome"))
    metrics = pd.read_csv(claims.results / "claims/metrics.csv")
    valid = metrics.query("split == 'valid' and metric == 'log_loss'").set_index("model")["value"]
    rule = pd.read_csv(
        claims.results / "claims/decisions.csv", index_col=["model", "rule", "split"]
    )
    assert f"with {valid.idxmin()}:" in said
    assert output.columns.tolist() == [
        "claim",
        "prediction",
        "score",
        "alert",
        "fallback",
        "positive_class",
    ]
    assert output["claim"].equals(NEW["claim"])
    threshold = rule["threshold"][valid.idxmin(), "capacity", "test"]
    assert output["alert"].tolist() == (output["score"] >= threshold).tolist()
    assert "within the study's limits" in said


@pytest.mark.parametrize("model", [*MODELS, "linear", "best_column", "prior"])
def test_a_saved_model_repeats_its_test_predictions_in_any_batch(claims, score, model):
    saved = pd.read_parquet(claims.results / f"claims/predictions/{model}.parquet").query(
        "split == 'test'"
    )
    rows = claims_table(1500).iloc[saved["row"] - 2]
    output = score(rows, "--model", model)[0]["score"]
    np.testing.assert_allclose(output, saved["probability_1"], atol=1e-12)
    alone = rows.iloc[[9], ::-1].to_csv(index=False, sep=";", decimal=",").upper()
    assert score(alone, "--model", model)[0]["score"][0] == output[9]


def test_what_is_wrong_with_a_file_is_reported(score):
    table = NEW.astype({"amount": str})
    table.loc[3, "amount"], table.loc[4, "amount"], table.loc[5, "channel"] = "lots", "inf", "post"
    table.loc[7, "claim"] = "=1+1"
    table.loc[9, "claim"] = table["claim"][8]
    output, said = score(table)
    assert np.flatnonzero(output["fallback"]).tolist() == [3, 4]
    assert output["prediction"][3] == score(table, "--model", "prior")[0]["prediction"][0]
    assert output["claim"][7] == "'=1+1"
    for words in (
        "Fallback: 2 rows",
        "row 5: 'lots' is not a number",
        "such as 'post'",
        "repeat an id",
    ):
        assert words in said
    with pytest.raises(SystemExit, match="missing: 'age', 'amount'"):
        score(NEW.drop(columns=["amount", "age"]))


def test_drift_and_error_call_for_retraining(score):
    assert "Retrain" not in score(NEW)[1]
    assert (
        "passed for amount, (the predictions)"
        in score(NEW.assign(amount=NEW["amount"] * 9).iloc[:, :-1])[1]
    )
    # No training row lacked an age, so these rows fall back, and the predictions move too.
    said = score(NEW.assign(age=NEW["age"].mask(NEW.index < 150)).iloc[:, :-1])[1]
    assert "150 rows could not be scored" in said
    assert "passed for age, (the predictions)." in said
    said = score(NEW.assign(outcome=NEW["outcome"].where(NEW["channel"] != "phone", "fraud")))[1]
    assert "channel = phone" in said.splitlines()[-1]
    assert "channel = web" not in said.splitlines()[-1]


def test_a_file_read_in_pieces_gives_what_it_gives_whole(claims, predict, tmp_path, monkeypatch):
    shutil.copytree(claims.folder, copy := tmp_path / "copy")
    manifest = copy / "results/claims/models/manifest.json"
    manifest.write_text(manifest.read_text().replace('"most": null', '"most": 17'))
    table = NEW.astype({"amount": str})
    table.loc[[3, 250], "amount"], table.loc[[5, 280], "channel"] = "lots", "post"
    table.loc[290, "claim"] = table["claim"][1]
    lines = table.to_csv(index=False).splitlines()
    text = "\n".join(["Claims", *lines[:100], "", ",,", *lines[100:], "Total,,9,,,"])

    def everything():
        output, said = predict(
            copy / "claims.yaml", text, "--queue", str(tmp_path / "q.csv"), "--model", "hist_gbdt"
        )
        return (
            output,
            pd.read_csv(tmp_path / "q.csv"),
            [line.partition(" (at")[0] for line in sorted(said.splitlines())],
        )

    whole = everything()
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 300)
    pieces = everything()
    assert 10 < whole[0]["alert"].sum() == len(whole[1]) <= 17
    assert whole[0].equals(pieces[0])
    assert whole[1].equals(pieces[1])
    assert whole[2] == pieces[2]


def test_reasons(score):
    output = score(NEW, "--model", "hist_gbdt", "--reasons", "2")[0]
    top = output.loc[NEW["amount"].idxmax()]
    assert (top["reason_1"], top["reason_1_effect"] > abs(top["reason_2_effect"])) == (
        "amount",
        True,
    )


def test_a_changed_study_is_mentioned(claims, predict, tmp_path):
    shutil.copytree(claims.folder, copy := tmp_path / "copy")
    study = copy / "claims.yaml"
    assert "has changed" not in predict(study, NEW)[1]
    study.write_text(study.read_text().replace("capacity: 0.2", "capacity: 0.3"))
    assert "has changed since the run (capacity)" in predict(study, NEW)[1]


def test_no_input_is_overwritten(claims):
    study = str(claims.folder / "claims.yaml")
    with pytest.raises(SystemExit, match="choose another name"):
        main(["predict", study, "new.csv", "-o", "./new.csv"])
    with pytest.raises(SystemExit, match="already exists"):
        main(["init", "claims.csv", "--target", "outcome", "-o", study])


def test_init_passes_over_a_snapshot_date(tmp_path):
    NEW.assign(opened="2025-06-30").to_csv(tmp_path / "a.csv", index=False)
    main(["init", str(tmp_path / "a.csv"), "--target", "outcome", "-o", str(tmp_path / "a.yaml")])
    assert "\ntime:" not in (tmp_path / "a.yaml").read_text()


def test_a_forecast_uses_its_saved_history(project, predict):
    random = np.random.default_rng(0)
    days = pd.date_range("2025-01-01", periods=103).strftime("%Y-%m-%d")
    table = pd.MultiIndex.from_product([days, [7, 8, 9]], names=["day", "item_id"]).to_frame(False)
    table["promo"] = random.integers(2, size=len(table))
    table["sold"] = 10 * table["item_id"] + 30 * table["promo"] + random.normal(size=len(table))
    # Rows with no target yet do not move the horizon on.
    table.assign(sold=table["sold"][:300]).to_csv(project.folder / "s.csv", index=False)
    project.treetrial("init", "s.csv", "--target", "sold")
    study = (project.folder / "s.yaml").read_text()
    assert all(each in study for each in ("series: [item_id]", "known: [promo]", "horizon: 3"))
    project.write("s.yaml", study.replace("horizon: 3", "horizon: 2"))
    project.run("s.yaml")
    future = table[300:].reset_index(drop=True)
    future.loc[5, "item_id"] = 99
    output = predict(project.folder / "s.yaml", future.drop(columns="sold"))[0]
    assert output["fallback"].tolist() == [0] * 5 + [1] * 4
    np.testing.assert_allclose(output["prediction"][:5], future["sold"][:5], atol=4)
    assert np.isfinite(output["prediction"]).all()
    assert (
        predict(project.folder / "s.yaml", future[4:5])[0]["prediction"][0]
        == output["prediction"][4]
    )
    (project.results / "s/models/runs/1/history.parquet").write_bytes(b"PAR1")
    with pytest.raises(SystemExit, match=r"history\.parquet is damaged"):
        predict(project.folder / "s.yaml", future)


def test_results_saved_in_format_1_still_predict(predict):
    folder = ROOT / "tests/workflow/format_1"
    expected = pd.read_csv(folder / "expected.csv")
    for model in expected:
        options = ["--model", model] * (model != "winner")
        output = predict(folder / "s.yaml", NEW[: len(expected)], *options)[0]
        np.testing.assert_allclose(output["prediction"], expected[model], atol=1e-6)


@pytest.mark.parametrize("name", ["formats", "forecast"])
def test_format_1_reads_new_files_as_it_did(predict, tmp_path, name):
    folder, options = ROOT / "tests/workflow/format_1" / name, []
    if name == "forecast":
        options = ["--history", str(folder / "newer.csv"), "--orders", str(tmp_path / "orders.csv")]
        options += ["--model", "hist_gbdt"]
    output = predict(folder / "s.yaml", (folder / "new.csv").read_text("utf-8"), *options)[0]
    pd.testing.assert_frame_equal(output, pd.read_csv(folder / "expected.csv"), rtol=1e-9)
    if options:
        orders = tmp_path / "orders.csv", folder / "expected_orders.csv"
        pd.testing.assert_frame_equal(*map(pd.read_csv, orders), rtol=1e-9)


@pytest.mark.parametrize("new", ["workbook/new.xlsx", "parquet/new.parquet"])
def test_format_1_reads_padded_codes_and_durations_as_it_did(tmp_path, new):
    new, output = ROOT / "tests/workflow/format_1" / new, tmp_path / "out.csv"
    main(
        ["predict", str(new.parent / "s.yaml"), str(new), "-o", str(output), "-d", str(new.parent)]
    )
    pd.testing.assert_frame_equal(
        pd.read_csv(output), pd.read_csv(new.parent / "expected.csv"), rtol=1e-9
    )


@pytest.mark.parametrize(
    ("file", "options"),
    [
        ("lightgbm/0/lightgbm.txt", ["--model", "lightgbm"]),
        ("xgboost/1/xgboost.ubj", ["--model", "stack"]),
        ("refit/*/0/model.json", []),
        ("manifest.json", []),
    ],
)
def test_a_damaged_model_is_refused(predict, tmp_path, file, options):
    folder = shutil.copytree(ROOT / "tests/workflow/format_1", tmp_path / "copy")
    damaged = next((folder / "results/s/models").glob(file))
    damaged.write_bytes(damaged.read_bytes()[:-40] + b"\xff" * 40)
    with pytest.raises(SystemExit, match="is damaged"):
        predict(folder / "s.yaml", NEW, *options)


def test_planned_prices_are_not_watched_for_drift():
    study = FeatureSettings(**PANEL, known=["price"])
    names = ["item", "price", "qty_lag_1", "rain_last", "date_weekday", None]
    assert [name for name in names if Forecast().is_watched(name, panel(30), study)] == ["item"]
