"""Each fast kernel beside a slow, obvious twin."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import huber
from sklearn import metrics

from treetrial import learners
from treetrial.compiling import inlined, kernel
from treetrial.trees.core import losses
from treetrial.trees.core.sampling import sample_indices
from treetrial.trees.histogram import duplicates
from treetrial.trees.histogram.binning import bin_features
from treetrial.trees.runtime.heap import new_heap, pop, push
from treetrial.trees.runtime.partitioning import partition_by
from treetrial.trees.runtime.thread_pool import SERIAL, ThreadPool, begin
from treetrial.trees.runtime.vectors import find_at_least, has_infinity, maximum

seeds = st.integers(0, 10**6)


def cost(y, weights, criterion):
    if criterion == "absolute_error":
        return min(weights @ np.abs(y - each) for each in y)
    if criterion in ("gini", "entropy"):
        shares = np.bincount(y.astype(int), weights) / weights.sum()
        shares = shares[shares > 0]
        return weights.sum() * (
            1 - shares @ shares if criterion == "gini" else -shares @ np.log2(shares)
        )
    mean = np.average(y, weights=weights)
    return weights @ (y * np.log(y / mean) if criterion == "poisson" else (y - mean) ** 2)


def best_gain(y, weights, criterion, candidates):
    def split_cost(left):
        return sum(cost(y[side], weights[side], criterion) for side in (left, ~left))

    return cost(y, weights, criterion) - min(
        split_cost(each) for each in candidates if 0 < each.mean() < 1
    )


@given(seeds, st.sampled_from(["gini", "entropy", "squared_error", "absolute_error", "poisson"]))
def test_the_exact_search_finds_the_best_split(seed, criterion):
    random = np.random.default_rng(seed)
    x = np.where(random.random(30) < 0.2, np.nan, random.integers(8, size=30))
    y, weights = random.integers(1, 4, 30).astype(float), random.uniform(0.1, 3, 30)
    learner = (
        learners.CARTClassifier if criterion in ("gini", "entropy") else learners.CARTRegressor
    )
    root = learner(criterion=criterion, max_depth=1).fit(x[:, None], y, weights).trees_.nodes[0]
    candidates = [(x <= cut) | (np.isnan(x) & side) for cut in range(8) for side in (False, True)]
    assert root["gain"] == pytest.approx(best_gain(y, weights, criterion, candidates), abs=1e-9)


@given(seeds)
def test_ordering_levels_finds_the_best_of_all_subsets(seed):
    random = np.random.default_rng(seed)
    x, y = pd.Series(random.choice([*"abcde", None], 40)), random.normal(size=40)
    model = learners.CARTRegressor(max_depth=1).fit(x.to_frame(), y)
    subsets = [x.isin(each).to_numpy() for size in range(6) for each in combinations("abcde", size)]
    gain = best_gain(y, np.ones(40), "squared_error", subsets)
    assert np.square(model.predict(x.to_frame()) - y).sum() == pytest.approx(40 * y.var() - gain)


@given(seeds, st.integers(1, 20))
def test_with_a_bin_for_each_value_the_histogram_search_is_exact(seed, columns):
    random = np.random.default_rng(seed)
    X = np.where(
        random.random((1500, columns)) < 0.1, np.nan, random.integers(12, size=(1500, columns))
    )
    y = random.normal(size=len(X))
    shape = {
        "n_estimators": 2,
        "max_depth": 4,
        "min_samples_leaf": 9,
        "reg_lambda": 0,
        "learning_rate": 1,
    }
    binned, exact = learners.HistGBDTRegressor(**shape), learners.NewtonGBDTRegressor(**shape)
    np.testing.assert_allclose(binned.fit(X, y).predict(X), exact.fit(X, y).predict(X), atol=1e-9)


@given(seeds, st.integers(2, 255))
def test_bins_match_a_search_and_share_the_rows(seed, max_bins):
    random = np.random.default_rng(seed)
    x = np.concatenate([random.normal(size=3000), np.zeros(3000), [np.nan]])
    _, [bins] = bin_features(x[:, None], np.zeros(1, int), max_bins, 1, SERIAL)
    assert 0.95 * max_bins - 1 <= bins.size - 1 <= max_bins
    np.testing.assert_array_equal(
        bins.codes, [*np.searchsorted(bins.bin_edges, x[:-1]), bins.size - 1]
    )
    if max_bins > 3:
        assert np.bincount(bins.codes[:3000]).max() <= 2 * 3000 / (max_bins - 1) + 1


@pytest.mark.parametrize(
    ("loss", "oracle"),
    [
        (losses.Squared(), lambda y, p: metrics.mean_squared_error(y, p) / 2),
        (losses.Absolute(0.5), metrics.mean_absolute_error),
        (losses.Quantile(0.8), lambda y, p: metrics.mean_pinball_loss(y, p, alpha=0.8)),
        (losses.Huber(0.7), lambda y, p: huber(0.7, y - p).mean()),
        (losses.Poisson(), lambda y, p: metrics.mean_poisson_deviance(y, p) / 2),
        (losses.Tweedie(1.3), lambda y, p: metrics.mean_tweedie_deviance(y, p, power=1.3) / 2),
        (losses.Logistic(), metrics.log_loss),
        (losses.Softmax(1, 3), metrics.log_loss),
    ],
)
def test_losses_and_their_gradients(loss, oracle):
    random = np.random.default_rng(0)
    y = random.integers(max(2, loss.outputs), size=700).astype(float)
    scores = losses.Scores(loss, y, np.ones(700), np.zeros(loss.outputs))
    scores.raw[:] = random.normal(0, 3, scores.raw.shape)
    before = scores.update_gradients()
    assert before == pytest.approx(oracle(y, loss.predict(scores.raw.T)), rel=1e-12)
    slopes, direction = scores.grad_hess[..., 0].copy(), random.normal(0, 1e-7, scores.raw.shape)
    scores.raw += direction
    assert scores.update_gradients() - before == pytest.approx(
        (slopes * direction).sum() / 700, rel=1e-3
    )


@given(seeds, st.floats(0.05, 0.95))
def test_leaf_quantiles_minimise_the_pinball_loss(seed, level):
    random = np.random.default_rng(seed)
    y = random.integers(9, size=40) * 1.0
    weights = random.integers(1, 4, 40) * 1.0
    leaves = random.choice([1, 2, 4], 40)
    found = losses.quantiles_by_leaf(y, weights, leaves, 6, level)
    for leaf in set(leaves):
        errors = y[leaves == leaf] - np.append(y, found[leaf])[:, None]
        pinball = np.maximum(level * errors, (level - 1) * errors) @ weights[leaves == leaf]
        assert pinball[-1] == pytest.approx(pinball.min())


@given(st.lists(st.integers(0, 5)))
def test_the_heap_sorts(keys):
    heap = new_heap(len(keys) + 1)
    for item, key in enumerate(keys):
        push(heap, key, item)
    assert [pop(heap) for _ in keys] == sorted(range(len(keys)), key=lambda item: -keys[item])


@kernel
def _begin(worker):
    return begin(worker)


def test_a_thread_that_never_arrives_does_not_hang_the_others():
    def flaky(worker):
        return _begin(worker) if worker.rank == 0 else 1 / 0

    with ThreadPool(2) as pool, pytest.raises(ZeroDivisionError):
        pool.run(flaky, [(), ()])


@inlined
def _looked_up(sides, item):
    return np.int64(sides[item & np.uint8(255)])


_by_table = partition_by(_looked_up)


@kernel
def _partitioned(sides, items, spare):
    return _by_table(sides, items, spare)


@given(seeds, st.integers(0, 100), st.sampled_from([np.uint32, np.uint64]))
def test_a_partition_is_stable_and_stays_in_bounds(seed, size, dtype):
    random = np.random.default_rng(seed)
    sides = (random.random(256) < random.random()).astype(np.uint8)
    items, spare = random.integers(np.iinfo(dtype).max, size=(2, size + 20), dtype=dtype)
    before, beyond, left = items.copy(), spare[size:].copy(), sides[items[:size] & 255] == 1
    assert _partitioned(sides, items[:size], spare[:size]) == left.sum()
    assert items.tolist() == [*before[:size][left], *before[:size][~left], *before[size:]]
    assert (spare[size:] == beyond).all()


@pytest.mark.parametrize("settings", [{}, {"subsample": 0.5}, {"goss": True}, {"loss": "huber"}])
def test_merging_identical_rows_changes_no_tree(settings, monkeypatch):
    random = np.random.default_rng(0)
    X = pd.DataFrame(
        {"x": random.integers(20, size=4000), "c": random.choice([*"abcdef", None], 4000)}
    )
    y = X["x"] % 7 + X["c"].isin(["a", "d"]) + random.normal(size=4000)
    model = learners.HistGBDTRegressor(n_estimators=5, random_state=0, **settings)
    merged = model.fit(X, y).predict(X)
    monkeypatch.setattr(duplicates, "MAX_UNIQUE_ROWS", 0)
    np.testing.assert_array_equal(merged, model.fit(X, y).predict(X))


def test_every_subset_is_equally_likely():
    random = np.random.default_rng(0)
    drawn = pd.Series([tuple(sample_indices(random, 2, 5)) for _ in range(5000)]).value_counts()
    assert sorted(drawn.index) == list(combinations(range(5), 2))
    assert drawn.between(430, 570).all()


def leaf_of(tree, row):
    at = 0
    while (node := tree.nodes[at])["left"]:
        x = row[node["feature"]]
        if np.isnan(x):
            right = node["missing_right"]
        else:
            right = x not in tree.left_levels(at) if node["n_words"] else x > node["threshold"]
        at = node["left"] + int(right)
    return at


@pytest.mark.parametrize("levels", [3, 64, 65, 128, 129, 400])
@pytest.mark.parametrize("order", ["C", "F"])
def test_blocks_of_rows_reach_the_leaves_that_single_rows_do(levels, order):
    random = np.random.default_rng(levels)
    X = np.column_stack([random.normal(size=(4000, 3)), random.integers(levels, size=4000)])
    y = X[:, 0] * X[:, 2] + random.normal(size=levels)[X[:, 3].astype(int)]
    X[random.random(X.shape) < 0.1], X[:, 1] = np.nan, 0
    table = pd.DataFrame(X).astype({3: "category"})
    model = learners.NewtonGBDTRegressor(n_estimators=3, max_depth=9, unguarded_levels=levels)
    rows = np.array(model.fit(table, y).tree_inputs(table[:1001])[0], order=order)
    model.trees_.add_to(sums := np.zeros((len(rows), 1)), rows)
    trees = [model.trees_[at] for at in range(3)]
    assert sums[:, 0].tolist() == [sum(t.values[leaf_of(t, row), 0] for t in trees) for row in rows]
    # No tree uses column 1.
    rows[[999, 1000], 1] = -np.inf
    with ThreadPool(2) as pool, pytest.raises(ValueError, match="column 1, row 999"):
        model.trees_.add_to(sums, rows, pool)


def test_independent_tasks_keep_their_order_and_pass_on_a_failure():
    with ThreadPool(3) as pool:
        assert pool.map(lambda each: each * each, range(500)) == [n * n for n in range(500)]
        for bad in 0, 499:
            with pytest.raises(ZeroDivisionError):
                pool.map(lambda each, bad=bad: 1 / (each - bad), range(500))


@given(st.lists(st.floats(allow_nan=False), min_size=1, max_size=70))
def test_vector_searches(values):
    array, top = np.array(values), max(values)
    places = [at for at, each in enumerate(values) if each == top]
    assert searches(array) == (top, places[0], places[-1], bool(np.isinf(array).any()))


@kernel
def searches(values):
    top = maximum(values)
    return (
        top,
        find_at_least(values, top, False),
        find_at_least(values, top, True),
        has_infinity(values),
    )
