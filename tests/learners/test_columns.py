"""A column means the same in any of pandas' and Arrow's types, and rules say what the trees do."""

import re
from datetime import date, time
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from treetrial import learners

LEVELS = np.random.default_rng(0).integers(4, size=200)
GAPS = np.arange(200) % 9 == 0
Y = np.where(GAPS, 7.0, np.array([3.0, 0.0, 5.0, 1.0])[LEVELS])


def cells(make):
    return [None if gap else make(int(level)) for level, gap in zip(LEVELS, GAPS, strict=True)]


def arrow(*parts):
    return pd.Series(pd.arrays.ArrowExtensionArray(pa.chunked_array(parts)))


def encoded(values):
    return str(values).encode()


TEXT = cells(str)
CATEGORIES = {
    "dictionary": arrow(pa.array(TEXT).dictionary_encode()),
    "dictionary of numbers": arrow(pa.array(cells(int)).dictionary_encode()),
    "dictionary with a null": arrow(pa.array(TEXT).dictionary_encode(null_encoding="encode")),
    "two dictionaries": arrow(
        *(pa.array(part).dictionary_encode() for part in (TEXT[:50], TEXT[50:]))
    ),
    "ordered dictionary": arrow(pa.array(pd.Categorical(TEXT, ordered=True))),
    **{
        str(kind): arrow(pa.array(TEXT, kind))
        for kind in (pa.string(), pa.large_string(), pa.string_view())
    },
    **{dtype: pd.Series(TEXT, dtype=dtype) for dtype in ("string[python]", "string[pyarrow]", "O")},
    "category of Arrow text": arrow(pa.array(TEXT)).astype("category"),
    "category of nullable numbers": pd.Series(cells(int), dtype="Int8").astype("category"),
    "sparse text": pd.Series(pd.arrays.SparseArray(TEXT)),
}
NUMBERS = {
    **{
        dtype: pd.Series(cells(int), dtype=dtype)
        for dtype in (
            "Int8",
            "UInt64",
            "Float32",
            "float16",
            "int64[pyarrow]",
            "float[pyarrow]",
            "object",
        )
    },
    "Arrow decimal": arrow(pa.array(cells(Decimal))),
    "Arrow half": arrow(pa.array(cells(np.float16), pa.float16())),
    "decimal": pd.Series(cells(Decimal)),
    "sparse": pd.Series(pd.arrays.SparseArray(np.array(cells(float), float))),
    "object with NA": pd.Series(cells(int), dtype="Int8").astype(object),
}


@pytest.mark.parametrize("kind", CATEGORIES | NUMBERS)
def test_a_columns_type_changes_nothing(kind):
    given = pd.DataFrame({"x": (CATEGORIES | NUMBERS)[kind]})
    plain = pd.DataFrame({"x": TEXT if kind in CATEGORIES else np.array(cells(float), float)})
    model, oracle = (learners.CARTRegressor().fit(each, Y) for each in (given, plain))
    assert model.rules() == oracle.rules()
    np.testing.assert_allclose(oracle.predict(given), Y, atol=1e-12)


@pytest.mark.parametrize("kind", [pa.binary(), pa.large_binary(), pa.binary_view(), pa.binary(1)])
def test_arrow_bytes_are_categories(kind):
    given = pd.DataFrame({"x": arrow(pa.array(cells(encoded), kind))})
    model = learners.CARTRegressor().fit(given, Y)
    np.testing.assert_allclose(model.predict(pd.DataFrame({"x": cells(encoded)})), Y, atol=1e-12)


def test_arrow_flags_empty_columns_targets_and_weights():
    given = pd.DataFrame({"x": arrow(pa.array(cells(bool))), "empty": arrow(pa.nulls(200))})
    labels = np.where(GAPS, "gap", np.where(LEVELS > 0, "yes", "no"))
    target, weights = arrow(pa.array(labels).dictionary_encode()), arrow(pa.array(LEVELS + 1))
    model = learners.CARTClassifier().fit(given, target, weights)
    assert model.predict(given).tolist() == labels.tolist()


@pytest.mark.parametrize(
    "column",
    [
        *(
            arrow(pa.array([each] * 2))
            for each in (date(2020, 1, 1), time(3), [1], {"a": 1}, pd.Timedelta(1))
        ),
        pd.period_range("2020", periods=2, freq="M"),
        pd.interval_range(0, 2),
    ],
)
def test_any_other_type_is_refused_by_name(column):
    with pytest.raises(ValueError, match=r"column 'x' holds .*, where numbers are needed"):
        learners.CARTRegressor().fit(pd.DataFrame({"x": column}), [0, 1])


@pytest.mark.parametrize(
    "x", [1.7e9 + np.arange(80), 1.7e12 + np.arange(80), 1 + 1e-13 * np.arange(80)]
)
@pytest.mark.parametrize(
    "name", ["CARTClassifier", "HistGBDTClassifier", "C45Classifier", "ID3Classifier"]
)
def test_a_printed_rule_parts_the_rows_as_the_model_does(name, x):
    rows, labels = pd.DataFrame({"x": x}), np.arange(80) >= 32
    rules = getattr(learners, name)().fit(rows, labels).rules().splitlines()
    for rule in rules:
        condition, count = re.match(r"if (.*) then .*\[(\d+) rows", rule).groups()
        assert len(rows.query(condition.replace(" (or missing)", ""))) == int(count)


def test_a_printed_rule_lists_every_level():
    shops = np.arange(2000) % 100
    model = learners.CARTRegressor(max_depth=1, unguarded_levels=100)
    rule = model.fit(pd.DataFrame({"shop": shops.astype(str)}), shops % 2).rules().splitlines()[0]
    listed = set(map(int, re.search(r"\{(.*)\}", rule)[1].split(", ")))
    assert listed in (set(range(0, 100, 2)), set(range(1, 100, 2)))


@pytest.mark.parametrize("usual", [[0.0], [0.0, 9.0], [np.nan]])
def test_a_value_that_the_binning_sample_misses_gets_a_bin(usual, monkeypatch):
    monkeypatch.setattr("treetrial.trees.histogram.binning.SAMPLE_ROWS", 100)
    X = np.random.default_rng(0).choice(usual, size=(100_000, 2))
    X[:25, 0], X[25:50, 0], X[50:75, 1] = 1, 2, 1
    y = 100.0 * (X == 1).any(axis=1)
    model = learners.HistGBDTRegressor(n_estimators=3, learning_rate=1, max_leaves=None)
    np.testing.assert_allclose(model.fit(X, y).predict(X), y, atol=1)
