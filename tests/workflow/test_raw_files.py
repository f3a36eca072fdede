"""Files as people have them, from `init` to `predict`."""

import re

import numpy as np
import pandas as pd
import pytest
from helpers import Project, claims_table, panel, saved_as
from hypothesis import given, settings
from hypothesis import strategies as st

from treetrial.cli import main
from treetrial.evaluation.results import read_result

SUFFIXES = ["csv", "xlsx", "parquet"]
QUICK = "models: [hist_gbdt]\nexplain: false\n"


def members(rows, seed):
    """A column of each type. The last rows bring a channel that is new, and always renews."""
    table, random = claims_table(rows, seed), np.random.default_rng(seed)
    late = table.index >= 0.85 * rows
    return table.assign(
        opened=pd.to_datetime(table["opened"]),
        born=pd.Timestamp("1950") + pd.to_timedelta(random.integers(20_000, size=rows), "D"),
        amount=(table["amount"] / 100).round(3),
        verified=random.random(rows) < 0.5,
        wait=pd.to_timedelta(random.integers(9000, size=rows), "s"),
        channel=table["channel"].mask(late & (table.index % 2 == 0), "App"),
        outcome=np.where(
            late & (table.index % 2 == 0),
            "None",
            table["outcome"].map({"ok": "NA", "fraud": "None"}),
        ),
    )


def saved(table, suffix):
    if suffix == "xlsx":  # pandas would write a duration as a plain number of days
        table = table.assign(wait=table["wait"].map(lambda each: (pd.Timestamp(0) + each).time()))
    return saved_as(table, suffix)


NEW = members(12, 1)


@pytest.fixture(scope="module")
def club(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("club"))
    for suffix in SUFFIXES:
        (project.folder / f"d.{suffix}").write_bytes(saved(members(600, 0), suffix))
        study = (
            f"task: classification\ndata: d.{suffix}\ntarget: outcome\nid: claim\ntime: opened\n"
        )
        project.write(f"{suffix}.yaml", f"{study}{QUICK}refit: true\npositive: 'None'")
    project.run(*(f"{suffix}.yaml" for suffix in SUFFIXES))
    return project


def predict(project, study, content, suffix="csv", *options):
    (new := project.folder / f"new.{suffix}").write_bytes(content)
    output = project.folder / "out.csv"
    main(
        [
            "predict",
            str(project.folder / study),
            str(new),
            "-o",
            str(output),
            "-d",
            str(project.folder),
            *options,
        ]
    )
    return pd.read_csv(output, keep_default_na=False)


def test_every_format_gives_the_same_predictions(club):
    first, *others = (
        predict(club, f"{trained}.yaml", saved(NEW, scored), scored)
        for trained in SUFFIXES
        for scored in SUFFIXES
    )
    assert first["prediction"].nunique() > 5 and not first["fallback"].any()
    for each in others:
        pd.testing.assert_frame_equal(each, first, check_exact=True)


@settings(max_examples=25)
@given(
    st.integers(0, len(NEW) - 1),
    st.sampled_from(list(NEW)),
    st.sampled_from(
        ["2,5", "1.234,5", "13/04/2025", "04/13/25", "Total", "", "WEB", "5%", "inf", 'a "b']
    ),
)
def test_a_spoilt_cell_changes_no_other_rows_prediction(club, row, name, cell):
    spoilt = NEW.astype(str)
    spoilt.loc[row, name] = cell
    before, after = (
        predict(club, "csv.yaml", saved_as(each, "csv")).drop(index=row, errors="ignore")
        for each in (NEW, spoilt)
    )
    assert before["prediction"].equals(after["prediction"])


def test_classes_called_none_and_na_are_named_and_plotted(club):
    assert "Probabilities and alerts are for the class 'None'" in club.last.stdout
    assert set(predict(club, "csv.yaml", saved(NEW, "csv"))["positive_class"]) == {"None"}
    confusion = read_result(club.results / "csv/confusion.csv")
    assert set(confusion["actual"]) == {"None", "NA"}
    assert "Confusion counts" in (club.results / "csv/report.html").read_text()


def test_the_refit_has_learnt_a_level_that_came_late(club, capsys):
    rows = saved(NEW.assign(channel="app", amount=1.0), "csv")
    as_scored = predict(club, "csv.yaml", rows, "csv", "--model", "hist_gbdt")
    assert "Unseen levels" in capsys.readouterr().out
    assert (
        predict(club, "csv.yaml", rows)["prediction"].mean()
        > 0.6
        > 0.3
        > as_scored["prediction"].mean()
    )
    assert "Unseen levels" not in capsys.readouterr().out


def test_a_quarterly_plan_from_init_to_its_forecast(project, capsys):
    table = panel(60, "QS", items=["3kQxa", "3kQxA"]).drop(columns="rain")
    table["date"] = table["date"].dt.to_period("Q")
    table["qty"] = np.where(table.index % 2, 1000, 10) + table["price"] / 99
    table[:-2].to_parquet(project.folder / "s.parquet")
    assert project.treetrial("init", "s.parquet", "--target", "qty").returncode == 0
    project.write("s.yaml", f"{(project.folder / 's.yaml').read_text()}{QUICK}")
    project.run("s.yaml")
    # One mean for series so unlike in size would flatten every other model's error in the plots.
    assert re.search("not shown: [^.]*mean", (project.results / "s/report.html").read_text())
    new = table[-2:].drop(columns="qty")
    output = predict(project, "s.yaml", saved_as(new, "csv"))
    assert output[["item", "date"]].to_numpy().tolist() == [
        ["3kQxa", "2040Q1"],
        ["3kQxA", "2040Q1"],
    ]
    assert output["prediction"].tolist() == pytest.approx([10, 1000], rel=0.1)
    blank = predict(project, "s.yaml", saved_as(new.assign(price=[None, 5]), "csv"))
    assert blank["fallback"].tolist() == [1, 0]
    assert (
        "column 'price', row 2: the empty cell is blank, as this column never was"
        in capsys.readouterr().out
    )


def test_three_years_give_one_message_whose_advice_works(project):
    table = claims_table(300).drop(columns="opened").assign(Year=np.repeat([2021, 2022, 2023], 100))
    table.to_csv(project.folder / "d.csv", index=False)
    project.write(
        "s.yaml",
        study := "task: classification\ndata: d.csv\ntarget: outcome\ntime: Year\nexplain: false\n",
    )
    said = project.treetrial("run", "s.yaml").stderr
    assert (said.count("treetrial: error"), "Set 'folds: 1'" in said) == (1, True)
    project.write("s.yaml", study + "folds: 1")
    project.run("s.yaml")
    assert pd.read_csv(project.results / "s/splits.csv")["rows"].tolist() == [100] * 3


@pytest.mark.parametrize(
    ("cells", "option"),
    [
        (["15/03/45", "15/03/65"], ["--first-year", "1930"]),
        (["2025-07-01 10:00Z", "2025-07-01 12:00"], ["--timezone", "UTC"]),
    ],
)
def test_init_names_the_option_that_answers_its_question(tmp_path, cells, option):
    claims_table(200).assign(seen=cells * 100).to_csv(data := tmp_path / "d.csv", index=False)
    command = ["init", str(data), "--target", "outcome", "-o", str(tmp_path / "s.yaml")]
    with pytest.raises(SystemExit, match=f"For init, that is {option[0]}"):
        main(command)
    main(command + option)
    assert f"{option[0][2:].replace('-', '_')}: {option[1]}" in (tmp_path / "s.yaml").read_text()
