"""A row's own label reaches neither its statistic nor the prediction behind its gradient."""

import numpy as np
import pytest
from helpers import mixed_table
from hypothesis import given
from hypothesis import strategies as st

from treetrial.learners import OrderedGBDTRegressor, ordered_gbdt
from treetrial.trees.symmetric.grower import SymmetricGrower
from treetrial.trees.symmetric.target_statistics import ordered_statistics

X, Y = mixed_table(600)


@given(st.integers(0, 10**6))
def test_statistics_match_their_definition(seed):
    random = np.random.default_rng(seed)
    levels = random.integers(4, size=25)
    y = random.normal(size=25)
    weights = random.uniform(1, 2, 25)
    expected = [np.nan]
    for row in range(1, 25):
        earlier = weights[:row] * (levels[:row] == levels[row])
        prior = np.average(y[:row], weights=weights[:row])
        expected.append((earlier @ y[:row] + 2 * prior) / (earlier.sum() + 2))
    np.testing.assert_allclose(ordered_statistics(levels, y, weights, 2)[0], expected)


class Watched(OrderedGBDTRegressor):
    def _grower(self, X, scores, *rest):
        self.seen = X, scores
        return super()._grower(X, scores, *rest)


def fit_watching(y, monkeypatch, splits=None):
    """Fit, optionally replaying another fit's splits, which are chosen by all the rows together."""
    supports, grown, grow = [], [], SymmetricGrower.grow
    make = ordered_gbdt.supporting_models

    def watched_grow(grower, *arguments):
        tree = grow(grower, *arguments)
        if splits:
            tree, grower.leaf_of_row[:] = splits[len(grown)]
        grown.append((tree, grower.leaf_of_row.copy()))
        return tree

    with monkeypatch.context() as patch:
        patch.setattr(SymmetricGrower, "grow", watched_grow)
        patch.setattr(
            ordered_gbdt, "supporting_models", lambda s: supports.extend(make(s)) or supports
        )
        encoded, scores = Watched(n_estimators=8, random_state=0).fit(X, y).seen
    predictions = np.full(len(y), np.nan)
    for each in supports:
        predictions[each.body : each.end] = each.scores.raw[0, each.body :]
    return encoded, predictions, scores, grown


@pytest.mark.parametrize("place", [75, 149, 150, 299, 300, 599])
def test_changing_a_label_changes_nothing_that_its_row_sees(place, monkeypatch):
    encoded, predictions, scores, splits = fit_watching(Y, monkeypatch)
    changed = np.where(scores.y[place] == Y, 100, Y)
    new_encoded, new_predictions, new_scores, _ = fit_watching(changed, monkeypatch, splits)
    np.testing.assert_array_equal(new_encoded[: place + 1], encoded[: place + 1])
    assert new_predictions[place] == predictions[place]
    # The plain prediction does see it, and so do later rows.
    assert new_scores.raw[0, place] > scores.raw[0, place] + 0.1
    assert place == 599 or not np.array_equal(new_encoded[place + 1 :], encoded[place + 1 :])


def test_trees_are_symmetric_and_few_levels_are_one_hot():
    model = OrderedGBDTRegressor(n_estimators=20, max_depth=3, random_state=0).fit(X, Y)
    for index in range(20):
        nodes = model.trees_[index].nodes[["feature", "threshold"]].tolist()
        assert [len(set(nodes[2**depth - 1 : 2 ** (depth + 1) - 1])) for depth in range(3)] == [
            1
        ] * 3
    rules = "".join(map(model.rules, range(20)))
    assert "[kind is y]" in rules
    assert "mean(shop)" in rules
