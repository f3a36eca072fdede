import numpy as np
import pandas as pd
import pytest
from helpers import build, claims_table, read

from treetrial.evaluation.leaks import find_leaks
from treetrial.tasks.base import Task

RANDOM = np.random.default_rng(0)
TABLE = pd.DataFrame(RANDOM.normal(size=(3000, 4)), columns=list("abcd"))
RISK = TABLE.sum(axis=1) + RANDOM.logistic(size=len(TABLE))
TABLE["outcome"] = (RISK > 1) * 1


def alarms(table, **keys):
    typed, checks, study = read(table, **keys)
    dataset = build(typed, study, checks)
    notes = find_leaks(dataset, study.seed, *Task().leak_scope(dataset, study))
    return {
        (note["check"], note["column"]) for note in checks.notes + notes if "leak" in note["check"]
    }


def test_an_honest_table_raises_none():
    assert alarms(TABLE) == set()
    assert alarms(TABLE.assign(outcome=(TABLE["a"] * TABLE["b"] > 0) * 1)) == set()


def test_every_column_that_gives_the_target_away_is_named():
    leaky = TABLE.assign(reason=TABLE["outcome"].map({0: "paid", 1: "refused"}), risk=RISK)
    assert alarms(leaky) == {("leak_single_column", "reason"), ("leak_single_column", "risk")}
    assert alarms(leaky, keep=["reason", "risk"]) == set()
    assert ("leak_single_column", "risk") in alarms(
        leaky.assign(outcome=2 * RISK), task="regression"
    )


def test_a_column_that_carries_most_of_the_skill():
    table = TABLE.assign(outcome=(3 * TABLE["a"] + RISK > 1) * 1)
    assert alarms(table) == {("leak_dominant_column", "a")}


@pytest.mark.parametrize(
    "values", [TABLE.index, RANDOM.permutation(3000) + 7, TABLE.index.map("k{}".format)]
)
def test_a_counter_or_id_is_never_a_feature_by_default(values):
    typed, checks, study = read(TABLE.assign(n=values))
    assert "n" not in [each.name for each in build(typed, study, checks).features]
    assert alarms(TABLE.assign(n=values)) == {("leak_identifier", "n")}


def test_identical_rows_and_their_cure():
    doubled = pd.concat([TABLE, TABLE]).rename_axis("customer").reset_index()
    assert ("leak_identical_rows", "") in alarms(doubled, ignore=["customer"])
    assert alarms(doubled, split={"group": "customer"}) == set()


@pytest.mark.parametrize("time", [None, "opened"])
def test_a_group_stays_on_one_side(time):
    table = claims_table(600).assign(customer=lambda rows: rows.index // 7)
    typed, checks, study = read(table, split={"group": "customer"}, time=time)
    sides = build(typed, study, checks).table["split"]
    assert sides.groupby(typed["customer"], observed=True).nunique().max() == 1
    assert (sides == "test").mean() == pytest.approx(0.2, abs=0.03)
