import numpy as np
import pandas as pd
import pytest

from treetrial.learners import C45Classifier, ID3Classifier
from treetrial.learners.c45 import pessimistic_errors

# Quinlan's weather table (1986), with the temperatures and humidities of his 1993 book.
WEATHER = pd.DataFrame(
    [
        row.split()
        for row in (
            "sunny hot high FALSE no 85 85",
            "sunny hot high TRUE no 80 90",
            "overcast hot high FALSE yes 83 86",
            "rainy mild high FALSE yes 70 96",
            "rainy cool normal FALSE yes 68 80",
            "rainy cool normal TRUE no 65 70",
            "overcast cool normal TRUE yes 64 65",
            "sunny mild high FALSE no 72 95",
            "sunny cool normal FALSE yes 69 70",
            "rainy mild normal FALSE yes 75 80",
            "sunny mild normal TRUE yes 75 70",
            "overcast mild high TRUE yes 72 90",
            "overcast hot normal FALSE yes 81 75",
            "rainy mild high TRUE no 71 91",
        )
    ],
    columns=["outlook", "temperature", "humidity", "windy", "play", "degrees", "percent"],
)
NOMINAL, PLAY = WEATHER.iloc[:, :4], WEATHER["play"]


@pytest.mark.parametrize("learner", [ID3Classifier, C45Classifier])
def test_the_weather_tree(learner):
    assert learner().fit(NOMINAL, PLAY).rules().splitlines() == [
        "if outlook = overcast then yes [4 rows, 0 wrong]",
        "if outlook = rainy and windy = FALSE then yes [3 rows, 0 wrong]",
        "if outlook = rainy and windy = TRUE then no [2 rows, 0 wrong]",
        "if outlook = sunny and humidity = high then no [3 rows, 0 wrong]",
        "if outlook = sunny and humidity = normal then yes [2 rows, 0 wrong]",
    ]


def test_the_numeric_weather_tree_cuts_at_a_training_value():
    numbers = WEATHER[["degrees", "percent"]].astype(int).to_numpy()
    X = NOMINAL.assign(temperature=numbers[:, 0], humidity=numbers[:, 1])
    assert (
        "if outlook = sunny and humidity <= 75 then yes [2 rows"
        in C45Classifier().fit(X, PLAY).rules()
    )


def test_an_id_column_fools_id3_but_not_c45():
    X = NOMINAL.assign(day=list("abcdefghijklmn"))
    assert ID3Classifier().fit(X, PLAY).rules().startswith("if day = a")
    assert C45Classifier().fit(X, PLAY).rules().startswith("if outlook")


def test_a_missing_value_goes_down_every_branch():
    X = pd.DataFrame({"x": ["a"] * 6 + ["b"] * 2 + [None]})
    model = C45Classifier(prune=False).fit(X, [0] * 6 + [1] * 3)
    assert [leaf.counts for leaf in model.trees_[0].leaves()] == [[6, 0.75], [0, 2.25]]
    np.testing.assert_allclose(model.predict_proba(X[-1:]), [[6 / 9, 3 / 9]])


def test_pessimistic_errors_match_quinlans_book():
    rates = [pessimistic_errors(rows, 0, 0.25) / rows for rows in (6, 9, 1)]
    assert rates == pytest.approx([0.206, 0.143, 0.750], abs=5e-4)


def test_pruning_removes_splits_on_noise():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.choice(["a", "b"], (600, 8)))
    y = (X[0] == "a") ^ (random.random(600) < 0.15)
    sizes = [len(C45Classifier(prune=each).fit(X, y).trees_[0].leaves()) for each in (False, True)]
    assert sizes[0] > 10
    assert sizes[1] == 2
