import numpy as np
import pandas as pd
import pytest
from helpers import notes, read, saved_as

from treetrial.errors import InputError

SALES = pd.DataFrame(
    {
        "store": [7, 12, 7, 99, None, 12],
        "day": ["2025-01-13", "2025-01-13", "2025-01-14", "2025-01-14", "2025-01-14", "2025-01-15"],
        "size": 1,
        "outcome": "ok",
    }
).astype({"store": "Int64"})
STORES = "store,region,area\n7,North,1.5\n12,South,2.5\n30,North,9\n"


@pytest.fixture
def join(tmp_path):
    def joined(*lookups, table=SALES, **keys):
        joins = []
        for name, content, by in lookups:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
            joins.append({"data": str(tmp_path / name), "by": by})
        return read(table, join=joins, **keys)[:2]

    return joined


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("s.csv", STORES),
        (
            "s.csv",
            "Our stores\n\nSTORE;region;area\n007;North;1,5\n012;South;2,5\nHQ;North;9\n;x;1\n",
        ),
        (
            "s.xlsx",
            saved_as(
                pd.DataFrame({"store": [12, 7], "region": ["South", "North"], "area": [2.5, 1.5]}),
                "xlsx",
            ),
        ),
    ],
    ids=["plain", "untidy", "workbook"],
)
def test_a_join_is_a_left_merge_and_counts_what_matched_nothing(join, name, content):
    table, checks = join((name, content, "store"))
    np.testing.assert_equal(table["area"].to_numpy(), [1.5, 2.5, 1.5, np.nan, np.nan, 2.5])
    assert table["region"].dropna().tolist() == ["North", "South", "North", "South"]
    assert notes(checks)["unmatched"] == f"2 rows matched nothing in {name} (at 5, 6)"


def test_joins_may_follow_each_other_and_take_several_keys(join):
    weather = "region,day,rain\nnorth,13/01/2025,1\nNORTH,14/01/2025,2\nsouth,15/01/2025,3\n"
    table, _ = join(
        ("s.csv", STORES, "store"), ("w.csv", weather, ["region", "day"]), ignore="store"
    )
    assert table["rain"].fillna(0).tolist() == [1, 0, 2, 0, 0, 3]


def test_a_name_in_both_files_is_kept_twice_and_each_can_be_named(join):
    lookup = "stores.csv", STORES.replace("area", "Size"), "store"
    assert join(lookup)[0].loc[2, ["size", "Size (stores)"]].tolist() == [1, 1.5]
    assert list(join(lookup, ignore="size")[0])[-2:] == ["region", "Size (stores)"]
    assert list(join(lookup, ignore="size (stores)")[0])[-2:] == ["outcome", "region"]


def test_a_lookups_column_does_not_take_the_role_of_its_namesake(join):
    table, _ = join(("s.csv", "store,day\n7,2020-05-06\n12,\n", "store"), time="day")
    assert (table["day"].count(), table["day (s)"].count()) == (6, 2)


def test_long_keys_match_by_every_digit(join):
    lookup = f"ref,area\n{10**17},1\n{10**17 + 1},2\n"
    table, _ = join(("s.csv", lookup, "ref"), table=SALES.assign(ref=10**17 + np.arange(6)))
    assert table["area"].fillna(0).tolist() == [1, 2, 0, 0, 0, 0]


@pytest.mark.parametrize(
    ("content", "by", "words"),
    [
        (
            STORES + "7,East,3\n",
            "store",
            r"s.csv: rows 2 and 5 both have store '7'.* multiply rows",
        ),
        ("store,area\n1,1\n2,2\n", "store", "data.csv: no row matches one of s.csv"),
        (STORES, "region", "data.csv: no column 'region', which 'join' names"),
        (STORES, ["store", "day"], "s.csv: no column 'day', which 'join' names"),
        (
            STORES + "".join(f"{40 + at},North,{at}\n" for at in range(20)) + "8,x,big\n",
            "store",
            "s.csv: column 'area', row 25",
        ),
    ],
)
def test_a_join_that_cannot_work_says_why(join, content, by, words):
    with pytest.raises(InputError, match=words):
        join(("s.csv", content, by))
