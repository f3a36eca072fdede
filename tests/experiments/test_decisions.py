import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from treetrial.experiments.conditions import balancing_weights, contaminate
from treetrial.experiments.decisions import capacity_threshold, decisions_table
from treetrial.experiments.predictions import Scored
from treetrial.study import Contamination
from treetrial.tables.classes import Classes


@given(st.lists(st.integers(0, 8), min_size=1, max_size=100), st.integers(1, 100))
def test_the_capacity_threshold_matches_brute_force(scores, percent):
    fitting = [t for t in scores if 100 * sum(s >= t for s in scores) <= percent * len(scores)]
    assert capacity_threshold(np.array(scores), percent / 100) == min(fitting, default=math.inf)


def test_a_share_is_read_as_written():
    assert capacity_threshold(np.arange(100), 0.29) == 71


def test_the_threshold_comes_from_validation_and_is_frozen():
    def scored(split, labels, scores):
        both = np.column_stack([1 - np.array(scores), scores])
        return Scored("m", "base", split, np.array(labels), both, {})

    splits = [
        scored("valid", [1, 0, 0, 0], [0.4, 0.3, 0.2, 0.1]),
        scored("test", [1, 0, 1, 1], [0.9, 0.8, 0.3, 0.2]),
    ]
    table = decisions_table(splits, Classes(["no", "yes"], 1), 0.5).set_index(["rule", "split"])
    assert table.loc["capacity", "test"].iloc[2:].tolist() == pytest.approx(
        [0.3, 3, 2, 1, 1, 0, 2 / 3, 2 / 3, 2 / 3, 0.5]
    )


def test_weights_balance_the_classes():
    assert balancing_weights(np.array([0, 0, 0, 0, 1, 2, 2])).tolist() == [1, 4, 2]


def test_contamination_alters_the_stated_share():
    how = Contamination(rate=0.1, size=2)
    target = np.random.default_rng(0).normal(size=200)
    moves = contaminate(target, 0, how, seed=1) - target
    np.testing.assert_allclose(np.abs(moves[moves != 0]), [2 * target.std(ddof=1)] * 20)
    labels = np.arange(200) % 3
    assert (contaminate(labels, 3, how, seed=1) != labels).sum() == 20


@given(st.integers(0, 1000))
def test_contamination_never_removes_a_class(seed):
    assert set(contaminate(np.array([0, 0, 0, 1, 2]), 3, Contamination(rate=0.6), seed)) == {
        0,
        1,
        2,
    }
