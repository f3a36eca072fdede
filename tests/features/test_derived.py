import numpy as np
import pandas as pd
import pytest
from helpers import build, dataset_of, named_features, notes, read
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold, cross_val_predict

from treetrial.data.checks import Checks
from treetrial.evaluation.leaks import find_leaks
from treetrial.experiments.ablation import compare_families
from treetrial.experiments.registry import Study
from treetrial.features.derived.categories import LevelStatistics
from treetrial.features.derived.cross_fitting import Labels
from treetrial.features.derived.text import Text, text_columns
from treetrial.features.events.plan import find_entities
from treetrial.features.metadata import Metadata
from treetrial.features.pipeline import FeaturePipeline
from treetrial.features.transformers import Context
from treetrial.tasks.base import Task

EVERY = {"task": "regression", "target": "price", "derive": ["dates", "categories", "ratios"]}
PLAIN = ["room", "flat", "near", "park", "quiet", "bright", "old", "town", "with", "view", "garden"]


def listings(rows=900, seed=0):
    """The price follows a word, a host, a ratio and a gap between dates."""
    random = np.random.default_rng(seed)
    luxury, host = random.random(rows) < 0.3, random.integers(120, size=rows)
    words = [[*random.choice(PLAIN, 5), *["luxury"] * int(each)] for each in luxury]
    debt, income = random.lognormal(0, 1.5, (2, rows))
    booked = pd.Timestamp("2025-01-01") + pd.to_timedelta(
        np.sort(random.integers(9000, size=rows)), "h"
    )
    wait = random.integers(30, size=rows)
    effects = 3 * luxury + 2 * random.normal(size=120)[host] + 4 * (debt > income) + wait / 10
    return pd.DataFrame(
        {
            "title": [" ".join(random.permutation(each)) for each in words],
            "host_id": host,
            "debt": debt,
            "income": income,
            "booked": booked,
            "arrives": booked + pd.to_timedelta(wait, "D"),
            "price": effects + random.normal(0, 0.3, rows),
        }
    )


@pytest.fixture(scope="module")
def built():
    table, checks, study = read(listings(), **EVERY)
    return table, build(table, study, checks), study


def test_each_family_is_found_and_its_gain_is_clear(built):
    families = compare_families(built[1], 0, 1).set_index("family")
    assert set(families.index) == {"text", "dates", "categories", "ratios", "all"}
    assert (families["high"][["text", "dates", "categories", "all"]] < 0).all()
    assert (families["with"] - families["without"]).tolist() == pytest.approx(
        families["change"].tolist()
    )


def test_names_say_what_features_are(built):
    table, dataset, _ = built
    features = named_features(dataset_of(listings(), **EVERY | {"derive": ["dates"]}))
    gap = (table["arrives"] - table["booked"]).dt.days
    assert features["days from booked to arrives"].equals(gap.astype(float))
    assert (features["hour of booked"] == table["booked"].dt.hour).all()
    assert (features["weekday of booked"] == table["booked"].dt.day_of_week).all()
    assert "day of the year of booked" not in features
    assert (features["length of title"] == table["title"].astype(str).str.len()).all()
    assert features.filter(regex=r"theme \d+ of title \(.*luxury").size
    [name] = (features := named_features(dataset)).filter(like="divided by")
    first, second = name.split(" divided by ")
    assert features[name].rank().equals((table[first] / table[second]).rank())


def test_a_usual_family_goes_unless_it_helps_or_is_named():
    table = listings()[["title", "debt"]].assign(price=lambda rows: rows["debt"].rank() + 0.0)
    for keys, families in ({}, set()), ({"text": ["title"]}, {"text"}):
        dataset = dataset_of(table, **EVERY | keys)
        assert {each.family for each in dataset.features} - {""} == families


@pytest.mark.parametrize("levels", [60, 300])
def test_values_that_repeat_give_no_skill_on_noise_even_out_of_fold(levels):
    random = np.random.default_rng(0)
    values = [" ".join(random.choice(PLAIN, 4)) + f" w{at}" for at in range(levels)]
    note, y = pd.Series(random.choice(values, 3000), name="note"), random.integers(2, size=3000)
    context = Context(note.astype("category").to_frame(), None)
    labels = Labels(pd.DataFrame({"y": 1.0 * y}), np.ones(3000, bool), Metadata(), 0)
    for transformer in Text.fit(note, ["y"], 0), LevelStatistics.of(note, ["y"]):
        learnt = pd.DataFrame(transformer.cross_fit(context, labels)[1]).fillna(0)
        X = pd.get_dummies(note).join((learnt - learnt.mean()) / learnt.std())
        predicted = cross_val_predict(Ridge(), X, y, cv=KFold(shuffle=True, random_state=0))
        assert roc_auc_score(y, predicted) < 0.55, transformer.family


def test_a_row_gets_the_same_features_alone_in_a_batch_and_in_the_test(built):
    table, dataset, study = built
    pipeline = FeaturePipeline.model_validate_json(dataset.pipeline.model_dump_json())
    test = dataset.rows("test").features
    new = table.loc[test.index, Task().needed_columns(pipeline, study)]
    for rows in new, new[:1], new[7:8]:
        found = Task().inputs(rows, table[:0], pipeline, study, Checks("")).features
        pd.testing.assert_frame_equal(found, test.loc[rows.index], check_exact=True)


def test_the_refit_learns_from_the_test_labels_and_the_trial_does_not(built):
    table, dataset, study = built
    test = dataset.rows("test").features.index
    other = build(
        table.assign(price=table["price"].mask(table.index.isin(test), 9)), study, Checks("")
    )
    columns = dataset.feature_columns
    pd.testing.assert_frame_equal(dataset.table[columns], other.table[columns])
    first, second = dataset.with_later_levels(), other.with_later_levels()
    moved = [
        f.name
        for f, c in zip(first.features, columns, strict=True)
        if not first.table[c].equals(second.table[c])
    ]
    assert sorted(moved) == [
        "mean price of this host_id, against all rows",
        "price that the words of title suggest",
    ]


SCORE = "outcome that the words of title suggest"


def with_classes(rows=600, seed=0):
    table = listings(rows, seed)[["title", "booked"]]
    return table.assign(outcome=np.random.default_rng(seed).integers(2, size=rows))


def test_no_rows_own_label_reaches_its_features():
    dataset = dataset_of(with_classes(1500))
    for rows in named_features(dataset), named_features(dataset.with_later_levels()):
        assert roc_auc_score(rows["target"], rows[SCORE]) == pytest.approx(0.5, abs=0.05)


def test_a_group_learns_nothing_from_its_own_labels():
    table = with_classes(300)
    table = pd.concat([table.assign(person=np.arange(300))] * 4)
    train = named_features(dataset_of(table, split={"group": "person"})).query("split == 'train'")
    assert roc_auc_score(train["target"], train[SCORE]) < 0.62


@pytest.mark.parametrize("row", [150, 300])
def test_in_time_text_learns_only_from_labels_that_were_final(row):
    table = with_classes()
    young = table["booked"] > table["booked"][row] - pd.Timedelta(days=9)
    flipped = table.assign(outcome=table["outcome"] ^ young)
    before, after = (
        named_features(dataset_of(each, time="booked", label_delay=9))[SCORE]
        for each in (table, flipped)
    )
    assert before[: row + 1].equals(after[: row + 1])
    assert before[: row + 1].notna().any()
    assert not before.equals(after)


def test_noise_earns_no_categories_and_no_ratios():
    table = listings()[["host_id", "debt", "income"]].assign(price=listings(seed=1)["price"])
    assert not dataset_of(table, **EVERY).pipeline.derived


def test_the_terms_are_scikit_learns_tf_idf():
    texts = listings(80)["title"].drop_duplicates()
    text = Text.fit(texts, [], 0)
    words = TfidfVectorizer(token_pattern=r"\w+", ngram_range=(1, 2), vocabulary=text.words)
    runs = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 4), vocabulary=text.runs)
    for own, oracle in zip(text._counts(list(texts)), (words, runs), strict=True):
        counts = super(TfidfVectorizer, oracle).transform(texts)
        assert (own != counts).nnz == 0
    assert text.idf == pytest.approx(np.append(words.fit(texts).idf_, runs.fit(texts).idf_), 1e-5)


def test_text_is_told_from_codes_and_categories():
    random = np.random.default_rng(0)
    columns = {
        "title": listings(200)["title"],
        "chinese": ["".join(map(chr, random.integers(0x4E00, 0x4F00, 9))) for _ in range(200)],
        "code": [f"AB-{each} 7" for each in range(200)],
        "colour": random.choice(["dark red wine", "pale sky blue"], 200),
    }
    assert set(text_columns(pd.DataFrame(columns).astype("category"))) == {"title", "chinese"}


def test_blank_and_wordless_text_is_scored():
    table = with_classes(200).assign(title=["!!", None, "?", "\x01"] * 50)
    assert named_features(dataset_of(table, text="title"))["length of title"].max() == 2


def test_keys_turn_each_family_off_and_a_constrained_column_derives_nothing():
    assert not dataset_of(listings(200), **EVERY | {"text": [], "derive": []}).pipeline.derived
    dataset = dataset_of(
        listings(400), **EVERY | {"monotone": {"debt": 1, "booked": 1}, "text": []}
    )
    assert not {"debt", "booked"} & {name for each in dataset.features for name in each.sources}
    study = {"task": "regression", "data": "d", "target": "y"}
    assert Study(**study).derives == EVERY["derive"]
    assert Study(**study, models="lightgbm").derives == ["dates"]


def test_a_column_of_the_file_keeps_its_name():
    table = with_classes(100).assign(**{"hour of booked": np.arange(100.0) % 7 + 0.5})
    assert (
        named_features(dataset_of(table))["hour of booked"].tolist()
        == table["hour of booked"].tolist()
    )


def test_a_leak_through_text_or_through_dates_raises_an_alarm():
    table = with_classes(400)
    noted = table.assign(title=table["title"] + np.where(table["outcome"], " confirmed", ""))
    closed = table.assign(closed=table["booked"] + pd.to_timedelta(1 + table["outcome"], "D"))
    for rows, names in (table, []), (noted, ["title"]), (closed, ["closed"]):
        typed, checks, study = read(rows)
        dataset = build(typed, study, checks)
        alarms = find_leaks(dataset, 0, *Task().leak_scope(dataset, study))
        assert [each["column"] for each in alarms] == names
        assert "leak_identifier" not in notes(checks)


def test_entities_are_told_from_quantities_and_from_their_aliases():
    random = np.random.default_rng(0)
    card = random.integers(300, size=6000)
    columns = {
        "card": card,
        "holder": pd.Categorical([f"h{each}" for each in card]),
        "x7": random.integers(10**9, size=500)[random.integers(500, size=6000)],
        "place": pd.Categorical(random.integers(40, size=6000).astype(str)),
        "channel": pd.Categorical(random.choice(["web", "phone"], 6000)),
        "age": random.integers(18, 90, 6000),
        "cents": random.lognormal(6, 1, 6000).round(),
        "score": random.normal(500, 60, 6000).round(),
        "order_id": np.arange(6000),
    }
    rows = pd.DataFrame(columns).apply(lambda c: c if c.dtype == "category" else c.astype(float))
    assert find_entities(rows) == ["card", "x7", "place"]


def test_long_codes_are_not_rounded_into_each_other():
    table = pd.DataFrame({"card": 4 * 10**18 + np.arange(40) % 20, "outcome": "ok"})
    assert read(table)[0]["card"].nunique() == 20
