"""What `predict` writes and prints: formats, links, locales, and alerts in a short file."""

import gzip
import shutil
from functools import partial

import numpy as np
import openpyxl
import pandas as pd
import pytest
from helpers import Project, claims_table

from treetrial import workbooks
from treetrial.cli import main
from treetrial.data.readers import delimited
from treetrial.errors import InputError
from treetrial.serving import exports

STUDY = """
task: classification
data: données.csv
target: résultat
id: claim
ignore: opened
models: []
capacity: 50
"""
ASCII = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "PYTHONIOENCODING": "ascii"}
NEW = claims_table(300, seed=5).drop(columns="outcome")
HARMLESS = NEW[:5].assign(amount=[5, 6, 7, 8, 9], channel="phone")
READERS = {
    "csv": pd.read_csv,
    "gz": pd.read_csv,
    "parquet": pd.read_parquet,
    "xlsx": partial(pd.read_excel, engine="calamine"),
}


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    """A study with accents in its names and levels, run under an ASCII locale."""
    project = Project(tmp_path_factory.mktemp("équipe"))
    table = claims_table(1000).rename(columns={"outcome": "résultat", "amount": "montant €"})
    table.replace("fraud", "fraudé").to_csv(project.folder / "données.csv", index=False)
    project.write("s.yaml", STUDY)
    project.env = ASCII
    project.run("s.yaml")
    return project


@pytest.fixture
def predict(team, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(table, *options, folder=team.folder):
        table.rename(columns={"amount": "montant €"}).to_csv("new.csv", index=False)
        main(["predict", str(folder / "s.yaml"), "new.csv", "-d", str(folder), *options])
        return capsys.readouterr().out

    return run


def test_an_ascii_locale(team):
    assert r"montant \u20ac" in team.last.stdout
    said = team.treetrial("predict", "s.yaml", "données.csv", "-o", "sortie é.csv")
    assert r"probability of 'fraud\xe9'" in said.stdout, said.stderr
    assert len(pd.read_csv(team.folder / "sortie é.csv")) == 1000
    said = team.treetrial("init", "données.csv", "--target", "résultat")
    assert "target: résultat" in (team.folder / "données.yaml").read_text("utf-8"), said.stderr


def test_plain_snakemake_says_what_an_ascii_locale_needs(team, monkeypatch):
    assert "set PYTHONUTF8=1" in team.snakemake("--config", "studies=s.yaml").stderr
    monkeypatch.setattr(team, "env", ASCII | {"PYTHONUTF8": "1"})
    assert r"montant \u20ac" in team.snakemake("--config", "studies=s.yaml").stdout


@pytest.mark.parametrize("suffix", ["csv.gz", "CSV.GZ", "parquet", "Parquet", "xlsx", "XLSX"])
def test_a_suffix_chooses_the_format(predict, monkeypatch, suffix):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 3000)
    for each in "csv", suffix:
        predict(NEW, "-o", f"o.{each}", "--queue", f"q.{each}", "--checks", f"c.{each}")
    for name in "oqc":
        found = READERS[suffix.lower().split(".")[-1]](f"{name}.{suffix}")
        pd.testing.assert_frame_equal(found.replace("", np.nan), pd.read_csv(f"{name}.csv"))


def test_a_workbook_keeps_codes_and_runs_no_formula(predict):
    ids = ["007", "=1+1", "#N/A", "1e5", "12345678901234567890", "<r><t>a</t></r>", "{=A1}"]
    predict(NEW[:7].assign(claim=ids), "-o", "o.xlsx")
    cells = openpyxl.load_workbook("o.xlsx").active["A"][1:]
    assert [(cell.value, cell.data_type) for cell in cells] == [(each, "s") for each in ids]


def test_what_excel_has_no_type_for_becomes_text(tmp_path):
    table = pd.DataFrame(
        {
            "=at": pd.to_datetime(["2025-10-26 00:30Z", None]).tz_convert("Europe/Paris"),
            "month": pd.period_range("2025-01", periods=2, freq="M"),
            "code": [2**60 + 1, 2],
            "note": pd.Categorical(["a\x07b", None]),
            "day": pd.to_datetime(["2025-01-02", None]),
            "count": pd.array([1, None], "Int64"),
        }
    )
    with exports.exporting([path := tmp_path / "a.xlsx"]) as append:
        append[path](table)
    assert list(openpyxl.load_workbook(path).active.values) == [
        tuple(table),
        ("2025-10-26 02:30:00+02:00", "2025-01", str(2**60 + 1), "a_x0007_b", table["day"][0], 1),
        (None, "2025-02", "2", None, None, None),
    ]


@pytest.mark.parametrize("table", [{"a": np.zeros(1_048_576)}, {"a": ["a" * 32_768]}])
def test_what_a_sheet_cannot_hold_is_refused(tmp_path, table):
    path = tmp_path / "a.xlsx"
    with pytest.raises(InputError, match="a sheet holds"), exports.exporting([path]) as append:
        append[path](pd.DataFrame(table))
    assert not list(tmp_path.iterdir())


def test_an_error_loses_no_earlier_output(predict, tmp_path, monkeypatch):
    monkeypatch.setattr(workbooks, "ROWS", 20)
    for name in (names := ["o.csv", "q.xlsx", "c.parquet"]):
        (tmp_path / name).write_text("old")
    for queue, words in ("q.xlsx", r"Write \.csv or \.parquet"), ("q.xls", "name a file that ends"):
        with pytest.raises(SystemExit, match=words):
            predict(NEW, "-o", "o.csv", "--queue", queue, "--checks", "c.parquet")
        assert {file.name: file.read_text() for file in tmp_path.glob("*[oqc].*")} == dict.fromkeys(
            names, "old"
        )
    predict(NEW, "-o", "o.csv", "--queue", "q.parquet")
    assert len(pd.read_parquet("q.parquet")) == 50


def test_a_link_is_written_through(predict, tmp_path):
    (link := tmp_path / "latest.csv.gz").symlink_to("share/monday.csv.gz")
    for rows in 5, 3:
        predict(NEW[:rows], "-o", link.name)
        lines = gzip.decompress((tmp_path / "share/monday.csv.gz").read_bytes()).splitlines()
        assert (link.is_symlink(), len(lines)) == (True, rows + 1)


def alerts(predict, table, **keys):
    said = predict(table, "-o", "o.csv", **keys)
    return pd.read_csv("o.csv")["alert"].tolist(), "needs a whole batch" in said


def test_a_count_needs_a_whole_batch(predict, monkeypatch):
    assert alerts(predict, HARMLESS) == ([0] * 5, True)
    assert alerts(predict, HARMLESS.assign(amount=[5, 6, 7, 8, 9000])) == ([0, 0, 0, 0, 1], True)
    assert alerts(predict, NEW[:60].assign(amount=np.arange(60))) == ([0] * 60, True)
    # The pieces of a whole batch are not short batches.
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 1000)
    found, noted = alerts(predict, NEW.assign(amount=NEW["amount"] / 50))
    assert (sum(found), noted) == (50, False)


def test_a_daily_count_needs_a_whole_day(team, predict, tmp_path):
    project = Project(shutil.copytree(team.folder, tmp_path / "daily"))
    table = pd.read_csv(project.folder / "données.csv")
    table.assign(opened=table["opened"][table.index // 40].to_numpy()).to_csv(
        project.folder / "données.csv", index=False
    )
    study = STUDY.replace("ignore", "time")
    project.write("s.yaml", study.replace("50", "{per_day: 5}"))
    project.run("s.yaml", "evaluate")
    days = NEW[:43].assign(amount=np.arange(5, 48), opened=["2026-01-05"] * 40 + ["2026-01-06"] * 3)
    found, noted = alerts(predict, days, folder=project.folder)
    assert (sum(found[:40]), found[40:], noted) == (5, [0, 0, 0], True)
    # As the note advises.
    project.write("s.yaml", study.replace("50", "0.2"))
    project.run("s.yaml", "evaluate")
    few = HARMLESS.assign(amount=[5, 6, 7, 8, 9000])
    assert alerts(predict, few, folder=project.folder) == ([0, 0, 0, 0, 1], False)
