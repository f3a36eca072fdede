from itertools import product

import numpy as np
import pandas as pd
import pytest
from helpers import build, dataset_of, named_features, notes, read

from treetrial.cli import main
from treetrial.config.study import FeatureSettings
from treetrial.data.checks import Checks
from treetrial.experiments.registry import Study
from treetrial.features.events.plan import DAY, HOUR, EventPlan
from treetrial.tasks.base import Task

KEYS = {"time": "at", "entities": ["card", "shop"], "label_delay": 2, "positive": "fraud"}
START = pd.Timestamp("2025-01-01")


def payments(rows=900, seed=0, days=60):
    """Times are coarse, so that many tie and many fall on a window's edge. Shops are hacked in turn."""
    random = np.random.default_rng(seed)
    hours = 6 * np.sort(random.integers(4 * days, size=rows))
    shop = random.integers(6, size=rows)
    hacked = (hours // (24 * 12)) % 6 == shop
    table = pd.DataFrame(
        {
            "at": START + pd.to_timedelta(hours, "h"),
            "card": [f"c{each}" for each in random.integers(25, size=rows)],
            "shop": [f"s{each}" for each in shop],
            "amount": random.lognormal(3, 1, rows).round(2),
            "outcome": np.where(random.random(rows) < 0.03 + 0.9 * hacked, "fraud", "ok"),
        }
    )
    gaps = {
        name: table[name].mask(random.random(rows) < 0.05) for name in ("card", "amount", "outcome")
    }
    return table.assign(**gaps)


def built(table, **keys):
    """The built features, by position in the table."""
    dataset = dataset_of(table, **KEYS | {"derive": []} | keys)
    features = named_features(dataset)[dataset.pipeline.derived]
    return features.set_axis(features.index - 2), dataset


@pytest.mark.parametrize("seed", range(2))
def test_each_feature_is_what_its_name_says(seed):
    table = payments(300, seed).sample(frac=1, random_state=seed, ignore_index=True)
    features, dataset = built(table)
    fraud, checked = (
        (table["outcome"] == "fraud").where(table["outcome"].notna()).astype(float),
        set(),
    )
    for row, (entity, other) in product(features.index[::5], [("card", "shop"), ("shop", "card")]):
        own, windows = table.loc[row], dataset.pipeline.events.windows[entity]
        earlier = table[(table[entity] == own[entity]) & (table["at"] < own["at"])]
        days, longest = (
            (own["at"] - earlier["at"]) / pd.Timedelta(days=1),
            max(windows.values()) / DAY,
        )
        usual = earlier["amount"][days <= longest].mean()
        expected = {
            f"time since this {entity}'s last row": min([longest, *days]),
            f"time since this {entity}'s first row": min(longest, max([0, *days])),
            f"amount against this {entity}'s usual": (own["amount"] - usual)
            / (own["amount"] + usual),
            f"distinct {other} of this {entity} so far": earlier[other].nunique(),
        }
        labels = fraud[table["at"] <= own["at"] - pd.Timedelta(days=2)].dropna()
        excess = (labels - labels.mean())[table[entity] == own[entity]]
        so_far = excess.sum() / (len(excess) + 5) if len(labels) else np.nan
        expected[f"mean outcome of this {entity} so far, against all rows"] = so_far
        if entity == "card":
            expected["this card is new to this shop"] = float(
                own["shop"] not in set(earlier["shop"])
            )
        for window, span in windows.items():
            within, final = days <= span / DAY, days.between(2, 2 + span / DAY)
            last = f"of this {entity} in the last {window}"
            expected[f"rows {last}"] = within.sum()
            expected[f"mean amount {last}"] = earlier["amount"][within].mean()
            expected[f"mean outcome {last} with final labels"] = fraud[days.index[final]].mean()
        for name in features.columns.intersection(list(expected)):
            value = np.nan if pd.isna(own[entity]) else expected[name]
            assert features[name][row] == pytest.approx(value, nan_ok=True), (name, row)
            checked.add(name)
    assert checked == set(features)


@pytest.mark.parametrize("seed", range(4))
def test_later_rows_and_labels_that_are_not_final_change_no_feature(seed):
    table, other = payments(seed=seed), payments(seed=seed + 10)
    now = table["at"][740 + 10 * seed]
    changed = table.mask(table["at"] > now, other.assign(at=table["at"]), axis=0)
    young = (table["at"] > now - pd.Timedelta(days=2)) & table["outcome"].notna()
    changed["outcome"] = table["outcome"].mask(
        young, table["outcome"].map({"ok": "fraud", "fraud": "ok"})
    )
    before, after = built(table)[0], built(changed)[0]
    known = table["at"][before.index] <= now
    pd.testing.assert_frame_equal(before[known], after[known], check_exact=True)
    assert not before[~known].equals(after[~known])


def test_rows_at_one_time_do_not_see_each_others_labels():
    table = payments().assign(at=lambda rows: (rows["at"] - START).dt.days + 1e9)
    flipped = (
        table["outcome"].mask(table["at"] == 1e9 + 20, "fraud").where(table["outcome"].notna())
    )
    # This delay is lost when it is added to such a time.
    before, after = (
        built(each, label_delay=1e-9)[0] for each in (table, table.assign(outcome=flipped))
    )
    same = table["at"][before.index] <= 1e9 + 20
    pd.testing.assert_frame_equal(before[same], after[same])
    assert not before.equals(after)


@pytest.mark.parametrize("target", ["outcome", "amount"])
def test_a_row_gets_the_same_features_alone_in_a_batch_and_in_training(target):
    keys = (
        KEYS
        | {"target": target}
        | ({} if target == "outcome" else {"task": "regression", "positive": None})
    )
    table, checks, study = read(payments(), **keys)
    dataset = build(table, study, checks)
    test, pipeline = dataset.rows("test").features, dataset.pipeline
    log = Task().history(table, pipeline, study)

    def scored(rows, history):
        return Task().inputs(rows, history, pipeline, study, Checks("")).features

    unlabelled = table.loc[test.index].drop(columns=target)
    pd.testing.assert_frame_equal(scored(unlabelled, log), test)
    for row in test.index[::40]:
        earlier = log[log["at"] < table["at"][row]]
        pd.testing.assert_frame_equal(scored(unlabelled.loc[[row]], earlier), test.loc[[row]])
    # A file's earlier rows count towards its later ones, in whatever order it holds them.
    later = table["at"] >= table["at"][test.index].min()
    pd.testing.assert_frame_equal(scored(table[later][::-1], log[~later]).loc[test.index], test)


def test_the_saved_log_holds_no_label_that_was_not_final():
    table, checks, study = read(payments(), **KEYS)
    log = Task().history(table, build(table, study, checks).pipeline, study)
    young = table["at"] > table["at"].max() - pd.Timedelta(days=2)
    assert log["outcome"][young].isna().all()
    assert log["outcome"][~young].equals(table["outcome"][~young])


def saved_and_later(**keys):
    """A function that gives new rows' features and notes after 50 days of history; and the later rows."""
    table, checks, study = read(payments().reset_index(names="id"), **KEYS | keys)
    is_old = table["at"] < START + pd.Timedelta(days=50)
    pipeline = build(table[is_old], study, checks).pipeline
    log = table[is_old][Task().history(table, pipeline, study).columns]

    def score(rows):
        features = Task().inputs(rows, log, pipeline, study, checks := Checks("")).features
        return features.set_axis([each.name for each in pipeline.features], axis=1), notes(checks)

    return score, table[is_old], table[~is_old]


def test_missing_events_and_missing_labels_are_told_apart():
    score, old, later = saved_and_later()
    assert "history" not in score(later)[1]
    assert "labels are behind" in score(later.drop(columns="outcome"))[1]["history"]
    for rows in later[-20:], pd.concat([old[:1], later[-20:]]), later.drop(later.index[30:100]):
        assert "history is behind" in score(rows)[1]["history"]


def test_an_unknown_class_counts_as_no_label():
    score, _, later = saved_and_later()
    renamed = later["outcome"].cat.rename_categories({"fraud": "chargeback"})
    blank = later["outcome"].mask(later["outcome"] == "fraud")
    found, said = score(later.assign(outcome=renamed))
    pd.testing.assert_frame_equal(found, score(later.assign(outcome=blank))[0])
    assert "unknown class" in said["history"]


@pytest.mark.parametrize("key", ["id", "amount"])
def test_another_event_of_the_same_time_and_entities_is_counted(key):
    score, old, later = saved_and_later(**{"id": "id"} if key == "id" else {"ignore": "id"})
    last = old.dropna()[-1:]
    after = last.assign(at=later["at"].min()).set_axis([9999])
    other = last.assign(**{key: later.dropna()[key].iloc[0]})
    counts = [
        score(pd.concat([*rows, after]))[0]["rows of this shop in the last 7 days"][9999]
        for rows in ([], [last], [other])
    ]
    assert counts[0] == counts[1] == counts[2] - 1


@pytest.mark.parametrize(
    ("keys", "used"),
    [({}, set()), ({"keep": "shop"}, {"shop"}), ({"label_delay": 0}, {"card", "shop"})],
)
def test_an_entitys_name_gives_way_to_its_rates(keys, used):
    assert {each.name for each in built(payments(), **keys)[1].features} & {"card", "shop"} == used


def test_entities_that_are_found_as_numbers_give_the_same_history():
    table = payments()
    numbered = table.assign(
        **{name: table[name].str[1:].astype(float) for name in KEYS["entities"]}
    )
    pd.testing.assert_frame_equal(built(numbered, entities=None)[0], built(table)[0])
    assert list(built(numbered, entities=[], derive=[])[0]) == []


def test_without_a_label_delay_no_feature_uses_a_label():
    table, checks, study = read(payments(), **KEYS | {"label_delay": 0})
    assert not [name for name in build(table, study, checks).pipeline.derived if "outcome" in name]
    assert "State 'label_delay'" in notes(checks)["entities"]


@pytest.mark.parametrize(
    ("gap", "windows"),
    [
        (HOUR / 2, ["10 minutes", "hour", "day", "7 days"]),
        (5 * HOUR, ["hour", "day", "7 days", "30 days"]),
        (40 * DAY, ["30 days", "90 days", "365 days"]),
    ],
)
def test_windows_follow_the_pace_of_the_data(gap, windows):
    rows = pd.DataFrame({"at": START + pd.to_timedelta(gap * np.arange(400), "us"), "card": "c"})
    study = FeatureSettings(task="regression", target="y", time="at", entities="card")
    assert list(EventPlan.fit(rows, ["card"], [], None, study).windows["card"]) == windows


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"entities": "card"}, "needs 'time'"),
        ({"entities": "Y", "time": "at"}, "both target and entities"),
    ],
)
def test_entities_that_cannot_work_are_refused(keys, words):
    with pytest.raises(ValueError, match=words):
        Study(task="regression", data="d.csv", target="y", **keys)


def test_an_entitys_own_column_stays_if_validation_needs_it():
    table = payments(1500).dropna()
    side = np.where(table["card"].str[1:].astype(int) % 2, 1, -1)
    recent = table.groupby("shop")["amount"].shift().fillna(0)
    table["outcome"] = side * np.sign(table["amount"] - 20) * 9 + recent / 20
    keys = {"task": "regression", "positive": None, "derive": ["ratios"]}
    assert "card" in named_features(dataset_of(table, **KEYS | keys))
    assert "card" not in named_features(dataset_of(table, **KEYS | keys | {"derive": []}))


def test_from_a_raw_log_to_new_rows(project, monkeypatch, capsys):
    table = payments(4000, days=140)
    old, newer, new = (
        table[table["at"].between(*(START + pd.Timedelta(days=d) for d in days), "left")]
        for days in ((0, 120), (110, 137), (137, 139))
    )
    shuffled = old.assign(outcome=old["outcome"].sample(frac=1, random_state=0).array)
    files = {"raw": old, "noise": shuffled, "newer": newer, "new": new.drop(columns="outcome")}
    for name, rows in files.items():
        rows.to_csv(project.folder / f"{name}.csv", index=False)
    keys = {"task": "classification", "target": "outcome", "models": ["lightgbm"], "explain": False}
    for name in "raw", "noise":
        stated = {key: KEYS[key] for key in KEYS if key != "entities"}
        project.write(f"{name}.yaml", str(keys | stated | {"data": f"{name}.csv", "derive": []}))
    project.run("raw.yaml", "noise.yaml")
    query = "model == 'lightgbm' and split == 'test' and metric == 'roc_auc'"
    raw, noise = (
        pd.read_csv(project.results / name / "metrics.csv").query(query).iloc[0]
        for name in ("raw", "noise")
    )
    assert raw["low"] > 0.7
    assert noise["low"] < 0.5 < noise["high"]

    monkeypatch.chdir(project.folder)
    main(["predict", "raw.yaml", "new.csv", "-o", "out.csv", "--history", "newer.csv", "--reasons"])
    out = pd.read_csv("out.csv")
    hacked = (new["shop"] == "s5").to_numpy()
    assert out["prediction"][hacked].mean() > 3 * out["prediction"][~hacked].mean()
    assert "outcome of this shop" in out["reason_1"][hacked].mode()[0]
    assert "behind" not in capsys.readouterr().out
    for name, rows in ("newer", newer), ("new", files["new"]):
        unseen = rows["shop"].replace("s5", "Z5" if name == "new" else "z5")
        rows.assign(shop=unseen).to_csv(f"{name}.csv", index=False)
    main(["predict", "raw.yaml", "new.csv", "-o", "cased.csv", "--history", "newer.csv"])
    assert (
        pd.read_csv("cased.csv")["prediction"][hacked].mean()
        > 3 * out["prediction"][~hacked].mean()
    )
    main(["predict", "raw.yaml", "new.csv", "-o", "out.csv"])
    assert "The history is behind" in capsys.readouterr().out
