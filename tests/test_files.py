import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from treetrial.files import replacing, write_csv
from treetrial.report.markdown import escape


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path):
    (path := tmp_path / "a.txt").write_text("old")
    with pytest.raises(OSError, match="full"), replacing(path) as draft:
        draft.write_text("half")
        raise OSError("full")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_text_cannot_act_as_a_formula(tmp_path):
    table = pd.DataFrame({"=name": ["=1+1", "@a", "-2+3", "-2", "+x", "a=b"], "number": -1.5})
    write_csv(table, tmp_path / "a.csv")
    saved = pd.read_csv(tmp_path / "a.csv")
    assert saved["'=name"].tolist() == ["'=1+1", "'@a", "'-2+3", "-2", "'+x", "a=b"]
    assert (saved["number"] == -1.5).all()


def test_text_cannot_act_as_markup():
    assert escape("a|b\n<i>[x](y) _z_ my_name") == r"a\|b \<i\>\[x\](y) \_z\_ my_name"


def test_a_long_table_keeps_every_digit(tmp_path):
    values = np.append(np.random.default_rng(0).normal(0, 1e-5, 100_001), np.nan)
    write_csv(pd.DataFrame({"id": "a", "value": values}), tmp_path / "a.csv")
    np.testing.assert_array_equal(pd.read_csv(tmp_path / "a.csv")["value"], values)


@pytest.mark.parametrize("space", [" ", "\t", "\n", "\f"])
def test_white_space_cannot_hide_a_formula(tmp_path, space):
    write_csv(pd.DataFrame({"name": [f"{space}=1+1"]}), tmp_path / "a.csv")
    assert pd.read_csv(tmp_path / "a.csv")["name"].tolist() == [f"'{space}=1+1"]


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with ThreadPoolExecutor() as pool:
        heard = pool.submit(pipe.read_text)
        write_csv(pd.DataFrame({"a": [1]}), pipe)
    assert (heard.result(), pipe.is_fifo()) == ("a\n1\n", True)
