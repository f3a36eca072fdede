"""A damaged file is refused as it loads, before any kernel can take it on trust."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import mixed_table

from treetrial import learners

X, Y = mixed_table(400)


def first_set(model):
    nodes = model.trees_.nodes
    return nodes[np.flatnonzero((nodes["n_words"] > 0) & (nodes["left"] > 0))[0]]


def with_trees(model, **changes):
    model.trees_ = replace(model.trees_, **changes)


def with_encoding(model, **changes):
    model.encoding_ = replace(model.encoding_, **changes)


def with_lookup(model, **changes):
    first, *others = model.encoding_.lookups
    with_encoding(model, lookups=[replace(first, **changes), *others])


def share_children(model):
    inner = np.flatnonzero(model.trees_[0].nodes["left"])
    model.trees_.nodes["left"][inner[1]] = model.trees_.nodes["left"][inner[2]]


DAMAGE = {
    "HistGBDTClassifier": {
        "a set on a number": lambda m: first_set(m).__setitem__("feature", 0),
        "a set on fewer levels": lambda m: m.trees_.bitsets.fill(2**63),
        "a set past the bitsets": lambda m: first_set(m).__setitem__("first_word", 2**32 - 1),
        "a column that lost its levels": lambda m: m.columns_.levels.__setitem__(
            first_set(m)["feature"], None
        ),
        "a feature past the columns": lambda m: first_set(m).__setitem__("feature", 5),
        "shared children": share_children,
        "no initial score": lambda m: setattr(m, "init_score_", np.empty(0)),
        "too many initial scores": lambda m: setattr(m, "init_score_", np.zeros(3)),
        "too few classes": lambda m: setattr(m, "classes_", m.classes_[:1]),
        "flat values": lambda m: with_trees(m, values=m.trees_.values.ravel()),
        "nested bitsets": lambda m: with_trees(m, bitsets=m.trees_.bitsets[:, None]),
    },
    "CARTClassifier": {
        "no classes": lambda m: (
            setattr(m, "classes_", m.classes_[:0]),
            with_trees(m, values=m.trees_.values[:, :1]),
        ),
    },
    "OrderedGBDTClassifier": {
        "a narrow table": lambda m: with_lookup(m, table=m.encoding_.lookups[0].table[:, :1]),
        "a short table": lambda m: with_lookup(m, table=m.encoding_.lookups[0].table[:2]),
        "a source past the columns": lambda m: with_lookup(m, sources=[9]),
        "more numbers than columns": lambda m: with_encoding(m, numbers=[0] * 40, lookups=[]),
    },
    "C45Classifier": {
        "a negative feature": lambda m: setattr(m.trees_[0], "feature", -9),
        "a lost child": lambda m: m.trees_[0].children.pop(),
        "a branch past the levels": lambda m: m.trees_[0].keys.__setitem__(0, 99),
        "a lost class": lambda m: m.trees_[0].counts.pop(),
    },
}


@pytest.mark.parametrize(
    ("name", "damage"), [(name, each) for name in DAMAGE for each in DAMAGE[name]]
)
def test_damaged_trees_are_refused(name, damage, tmp_path):
    model = getattr(learners, name)()
    if "n_estimators" in model.get_params():
        model.set_params(n_estimators=5)
    DAMAGE[name][damage](model.fit(X, Y > 1))
    model.save(tmp_path / "model")
    with pytest.raises(ValueError, match="cannot load a model from"):
        learners.load(tmp_path / "model")


def test_a_changed_byte_is_refused_or_harmless(tmp_path):
    model, path = learners.CARTRegressor(max_depth=2).fit(X, Y), tmp_path / "model"
    model.save(path)
    whole, expected = path.read_bytes(), model.predict(X)
    for at in range(0, len(whole), 3):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 0x41]) + whole[at + 1 :])
        try:
            loaded = learners.load(path)
        except ValueError:
            continue
        np.testing.assert_array_equal(loaded.predict(X), expected)


@pytest.mark.parametrize(
    "model",
    [
        learners.CARTRegressor(ccp_alpha=0.01),
        learners.RandomForestRegressor(n_estimators=3, max_leaves=9),
        learners.NewtonGBDTRegressor(n_estimators=3, gamma=2),
        learners.HistGBDTRegressor(n_estimators=3, min_level_rows=2, min_group_rows=5),
    ],
)
@pytest.mark.parametrize("levels", [64, 65, 400])
def test_pruned_trees_and_long_sets_are_not_taken_for_damage(model, levels, tmp_path):
    rows, y = mixed_table(4000, levels=levels)
    model.fit(rows, y).save(tmp_path / "model")
    np.testing.assert_array_equal(
        learners.load(tmp_path / "model").predict(rows), model.predict(rows)
    )
