import numpy as np
import pandas as pd
import pytest
from helpers import build, claims_table, dataset_of, named_features, notes, read

from treetrial.errors import InputError
from treetrial.features.dataset import Dataset

TABLE = claims_table(500)


def test_a_stratified_split_keeps_the_rate():
    rows = dataset_of(TABLE, id="claim").table
    assert rows["split"].value_counts().to_dict() == pytest.approx(
        {"train": 300, "valid": 100, "test": 100}, abs=1
    )
    assert np.ptp(rows.groupby("split")["target"].mean()) < 0.015
    assert not rows["split"].equals(dataset_of(TABLE, id="claim", seed=1).table["split"])


def test_a_split_in_time_runs_forward_and_keeps_a_time_together():
    table = TABLE.assign(opened=np.random.default_rng(0).integers(0, 30, len(TABLE)))
    times = table["opened"].groupby(dataset_of(table, time="opened").table["split"].to_numpy())
    assert times.max()["train"] < times.min()["valid"] <= times.max()["valid"] < times.min()["test"]


def test_a_split_column_is_followed_and_must_agree_with_time():
    table = TABLE.assign(part=np.repeat(["History", "Train", "validation", "TEST"], 125))
    rows = dataset_of(table, time="opened", split={"column": "part"}).table
    assert rows["split"].tolist() == np.repeat(["train", "valid", "test"], 125).tolist()
    table.loc[130, "part"] = "valid"
    with pytest.raises(InputError, match=r"row 132.*must run forward"):
        dataset_of(table, time="opened", split={"column": "part"})


def test_words_and_numbers_are_the_same_labels():
    numbered = TABLE.assign(outcome=(TABLE["outcome"] == "fraud").astype(float))
    pd.testing.assert_frame_equal(dataset_of(numbered).table, dataset_of(TABLE).table)


def test_the_positive_class():
    assert dataset_of(TABLE).classes.names == ["ok", "fraud"]
    assert dataset_of(TABLE, positive="OK").classes.names == ["fraud", "ok"]
    common_one = TABLE.assign(outcome=(TABLE["outcome"] == "ok").astype(int))
    assert dataset_of(common_one).classes.names == ["0", "1"]
    with pytest.raises(InputError, match="has no 'frod', which 'positive' names"):
        dataset_of(TABLE, positive="frod")


def test_roles_are_never_features_and_levels_come_from_training_rows():
    table = TABLE.copy()
    table.loc[450:, "channel"] = "app"
    dataset = dataset_of(table, id="claim", time="opened", ignore=["age"])
    assert [(each.name, each.levels) for each in dataset.features] == [
        ("amount", None),
        ("weekday of opened", None),
        ("day of the month of opened", None),
        ("channel", ["café", "phone", "web"]),
    ]
    assert named_features(dataset)["channel"].isna().sum() == 50


def test_rows_without_a_target_are_set_aside():
    table = TABLE.assign(outcome=TABLE["outcome"].mask(TABLE.index < 10))
    assert dataset_of(table).table.index.tolist() == list(range(12, 502))


def test_timestamps_stay_distinct_in_single_precision():
    rows = named_features(
        dataset_of(TABLE.assign(stamp=1_700_000_000 + TABLE.index), keep=["stamp"])
    )
    assert rows["stamp"].astype("float32").nunique() == len(TABLE)


def test_the_refit_knows_the_levels_that_come_after_the_train_rows(tmp_path):
    table = TABLE.assign(channel=TABLE["channel"].mask(TABLE.index >= 450, "app"))
    dataset_of(table, id="claim", time="opened", derive=[]).save(tmp_path / "a.parquet")
    dataset = Dataset.load(tmp_path / "a.parquet")
    assert dataset.labelled().features["f2"].count() == 450
    assert (
        dataset.with_later_levels().labelled().features["f2"].tolist() == table["channel"].tolist()
    )


def test_rows_read_are_rows_used_and_rows_set_aside():
    table = TABLE.assign(customer=TABLE.index.where(TABLE.index % 50 > 0, 0))
    table.loc[[3, 499], "outcome"], table.loc[440, "outcome"] = np.nan, "legal"
    keys = {"time": "opened", "label_delay": 5, "split": {"group": "customer"}}
    typed, checks, study = read(table.to_csv(index=False) + "Total,,9,,,,\n", **keys)
    used = build(typed, study, checks).table
    assert list(checks.aside.values()) == [1, 2, 4, 4, 1]
    assert notes(checks)["rows_set_aside"].startswith(
        f"501 rows were read, {len(used)} used and 12 set aside: 1 for adding up other rows; 2 for"
    )


@pytest.mark.parametrize("sizes", [(10, 10, 480), (480, 10, 10), (250, 5, 5, 240)])
def test_a_few_times_fill_every_part(sizes):
    table = TABLE.assign(
        opened=np.repeat(range(2020, 2020 + len(sizes)), sizes), outcome=TABLE.index % 2
    )
    times = dataset_of(table, time="opened").table.groupby("split")["time"]
    assert times.max()["train"] < times.min()["valid"] <= times.max()["valid"] < times.min()["test"]


def test_two_times_are_too_few_and_the_way_out_works():
    table = TABLE.assign(opened=2020 + TABLE.index % 2)
    with pytest.raises(InputError, match=r"2 distinct times, and three are needed. Remove 'time'"):
        dataset_of(table, time="opened")
    assert len(dataset_of(table).table) == len(table)
