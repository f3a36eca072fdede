import re

import pytest
from helpers import ROOT
from pydantic import BaseModel

from treetrial.config import sections
from treetrial.config import study as settings
from treetrial.errors import InputError
from treetrial.experiments.registry import load_study

MINIMAL = "task: classification\ndata: d.csv\ntarget: y\n"


def load(folder, text):
    (folder / "s.yaml").write_text(text)
    return load_study(folder / "s.yaml")


def test_three_keys_are_enough_and_data_is_relative_to_the_study(tmp_path):
    study = load(tmp_path, MINIMAL)
    assert study.data == str(tmp_path / "d.csv")
    assert {"blend", "prior", "best_column", "linear"} <= set(study.all_models)


@pytest.mark.parametrize("label", ["yes", "no", "007", "1.0", "True"])
def test_labels_stay_as_typed(tmp_path, label):
    assert load(tmp_path, f"{MINIMAL}positive: {label}").positive == label


def test_null_in_quotes_is_a_label(tmp_path):
    assert [
        load(tmp_path, f"{MINIMAL}positive: {each}").positive for each in ('"null"', "null")
    ] == ["null", None]


def test_numbers_and_single_names_are_read(tmp_path):
    study = load(tmp_path, f"{MINIMAL}capacity: 1e-2\nignore: note\nweighting: yes\ntime:\n")
    assert (study.capacity.share, study.ignore, study.weighting, study.time) == (
        0.01,
        ["note"],
        True,
        None,
    )


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        ("capacty: 0.1", "unknown key 'capacty'. Did you mean 'capacity'?"),
        ("split: {colum: a}", "split: unknown key 'colum'"),
        ("split: part", "split: expected keys and values"),
        ("models: [xgbost]", "Did you mean 'xgboost'?"),
        ("params: {xgboost: {max_dept: 3}}", "params.xgboost: unknown key 'max_dept'"),
        ("params: {catboost: {gamma: 1}}", "params.catboost: 'gamma' does not apply"),
        ("seed: -1", "seed: should be greater than or equal to 0"),
        ("target: z", 'line 4: found duplicate key "target"'),
        ("ignore: [y]", "'y' is under both target and ignore"),
        ("features: [Y]", "'Y' is under both target and features"),
        ("series: [a]", "'series' applies only to task: forecast"),
        ("capacity: 2.5", "capacity.share: should be less than or equal to 1"),
        ("capacity: {per_day: 5}", "need 'time'"),
        ("costs: {review: 1, loss: -5}", "costs.loss: should be a column, or a number"),
        ("decimal: {a: x}", "decimal.a: should be '.' or ','"),
        ("dates: us", "dates: should be 'day_first'"),
        ("rule: cost", "needs settings"),
        ("sweep: {kinds: shock}", "'shock' does not apply"),
        ("audit: maybe", "audit: "),
        ("ignore: [a", "line 4"),
    ],
)
def test_mistakes_are_named(tmp_path, extra, message):
    with pytest.raises(InputError, match=r"s\.yaml: .*" + re.escape(message)):
        load(tmp_path, MINIMAL + extra)


def test_every_key_is_documented():
    manual = (ROOT / "config/README.md").read_text()
    kinds = [each for each in (vars(settings) | vars(sections)).values() if isinstance(each, type)]
    keys = {key for each in kinds if issubclass(each, BaseModel) for key in each.model_fields}
    assert {key for key in keys if not re.search(rf"[`{{. ]{key}[`:]", manual)} == set()
