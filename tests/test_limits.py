"""Past a stated limit, input is refused at once, and in little memory."""

import resource
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import PANEL, ROOT, dataset_of, panel, read

from treetrial.errors import InputError
from treetrial.experiments.registry import load_study
from treetrial.features import encoding

BOMB = "a0: &a0 [x, x]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(40)
)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("#" * 600_000, "at most 500,000 bytes"),
        ("a: " + "[" * 5000, "nest 10 deep"),
        (BOMB, "hold 50,000 values"),
        ("a: &a [*a]", "hold 50,000 values"),
    ],
    ids=["size", "nesting", "aliases", "a loop"],
)
def test_studies(tmp_path, text, message):
    (tmp_path / "s.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        load_study(tmp_path / "s.yaml")


def test_an_ordinary_alias_is_fine(tmp_path):
    (tmp_path / "s.yaml").write_text(
        "task: regression\ndata: d\ntarget: y\nparams: {cart: &p {max_depth: 2}, gbdt: *p}"
    )
    assert load_study(tmp_path / "s.yaml").params_of("gbdt") == {"max_depth": 2}


def test_columns_and_levels(monkeypatch):
    with pytest.raises(InputError, match="10,001 columns; the limit is 10,000"):
        read(pd.DataFrame(np.ones((3, 10_000), int)).assign(outcome=1))
    monkeypatch.setattr(encoding, "MOST_LEVELS", 2)
    with pytest.raises(InputError, match="'item' has 3 levels"):
        dataset_of(panel(items="abc"), task="regression", target="qty")


@pytest.mark.parametrize(
    ("typo", "message"), [(True, "periods from the other rows"), (False, "the limit is 50,000,000")]
)
def test_a_panel_is_measured_before_it_is_filled(tmp_path, typo, message):
    minutes = pd.date_range("2025-01-01", periods=20_000, freq="min")
    table = pd.DataFrame({"date": minutes, "item": np.arange(20_000) % 9000, "qty": 1})
    table.loc[7, "date"] += pd.DateOffset(years=180 * typo)
    table.to_csv(tmp_path / "d.csv", index=False)
    keys = PANEL | {"absent": "zero"}
    code = f"from helpers import read; read(open({str(tmp_path / 'd.csv')!r}).read(), **{keys})"
    ended = subprocess.run(
        [sys.executable, "-c", code],
        cwd=ROOT / "tests",
        env={
            "OPENBLAS_NUM_THREADS": "1",
            "OMP_NUM_THREADS": "1",
            "ARROW_DEFAULT_MEMORY_POOL": "system",
        },
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30)),
        capture_output=True,
        text=True,
    )
    assert message in ended.stderr.splitlines()[-1]
