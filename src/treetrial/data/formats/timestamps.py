"""The parts of a written time: its day, its time of day, and its offset from UTC."""

import numpy as np
import pandas as pd
import pyarrow as pa

from treetrial.data.formats.cells import cast, extract, for_each_distinct, normalised

TIMESTAMP = (
    r"^(?P<day>.*?)(?:(?:t|[ ,:]+(?:at )?)(?P<hour>\d{1,2}):(?P<minute>\d\d)"
    r"(?::(?P<second>\d\d(?:[.,]\d+)?))? ?(?:(?P<half>[ap])\.?m\.?)? ?"
    r"(?P<zone>[a-z]{0,4} ?(?:[+-]\d{1,2}(?::?\d\d)?)?)(?: ?[(\[].*[)\]])?(?P<year> \d{4})?)?$"
)
ISO_HOUR = r"\d{4}-\d\d-\d\d[t ]\d\d"
WHOLE_HOUR = rf"^({ISO_HOUR}|.*[^:] \d\d?)( ?[ap]m|z|[+-]\d\d:\d\d)$|^({ISO_HOUR})$"
NO_COLON = r"^(\d{4}-\d\d-\d\d[t ])(\d\d)(\d\d)(\d\d)?(\D.*)?$"
# Hours east of Greenwich. Names that several zones share, such as CST and IST, are left out.
ZONES = {
    "z": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3,
    "jst": 9, "aest": 10, "aedt": 11, "est": -5, "edt": -4, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7,
}  # fmt: skip


def split_timestamps(text: pd.Series) -> pd.DataFrame:
    """The `day` as text, and `time` and `offset` in seconds. A bad time leaves no day."""
    plain = normalised(text).str.replace(WHOLE_HOUR, r"\1\3:00\2", regex=True)
    plain = plain.str.replace(NO_COLON, r"\1\2:\3:\4\5", regex=True)
    plain = plain.str.replace(r":(\D|$)", r"\1", regex=True)
    parts = extract(plain, TIMESTAMP)
    hour, minute, second = (
        cast(parts[name].str.replace(",", ".").mask(parts[name] == ""), pa.float64())
        for name in ("hour", "minute", "second")
    )
    twelve_hour = parts["half"].isin(["a", "p"]) & (hour <= 12)
    hour = hour.mask(twelve_hour, hour % 12 + 12 * (parts["half"] == "p"))
    time = 3600 * hour + 60 * minute + second.fillna(0)
    offset = for_each_distinct(zone := parts["zone"].str.strip(), _offsets)
    wrong = (time > 86_400) | (minute > 59) | (second > 60) | ((zone != "") & offset.isna())
    day = (parts["day"] + parts["year"]).mask(wrong)
    return pd.DataFrame({"day": day, "time": time, "offset": offset})


def _offsets(zones: pd.Series) -> pd.Series:
    """GMT+0100 is an hour east, as browsers write it, and not west, as POSIX would have it."""
    parts = zones.str.extract(r"^([a-z]*) ?(?:([+-])(\d{1,2}?):?(\d\d)?)?$")
    size = parts[2].astype(float) * 3600 + parts[3].astype(float).fillna(0) * 60
    written = np.where(parts[1] == "-", -1, 1) * size.where(size < 86_400)
    return written.mask(parts[1].isna(), parts[0].map(ZONES).astype(float) * 3600)
