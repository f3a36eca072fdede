"""Days and periods as people write them. A period stands for its first day."""

import re
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

MONTH_NAMES = """
    january february march april may june july august september october november december
    januar februar märz april mai juni juli august september oktober november dezember
    janvier février mars avril mai juin juillet août septembre octobre novembre décembre
    enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre
"""
MONTHS = {
    name[:length]: at % 12 + 1
    for at, name in enumerate(MONTH_NAMES.split())
    for length in range(3, len(name) + 1)
    if name[:length] != "jui"
} | {"mrz": 3}
WEEK_UNITS = ["w", "wk", "week", "kw", "cw"]
UNITS = {"q": "q", "qtr": "q", "h": "h", "m": "m", "p": "p"} | dict.fromkeys(WEEK_UNITS, "w")
FILLER = re.compile(
    r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|^fy|(?<=\d)(?:st|nd|rd|th)\b|\b(?:of|de)\b"
    r"|(?<=\d{4}-\d\d-\d\d)/\d{4}-\d\d-\d\d$"  # the end of a span, as pandas writes a week
)
TOKEN = re.compile(r"\d+|[^\W\d_年月日]+|[^\s,./'年月日-]")
# From the shape of a label to the meaning of its numbers. In a shape, Y is four digits, n is one
# or two, b is a month's name, and other letters are units. In a meaning, y is a two-digit year.
LAYOUTS = {
    "Ynn": "Ymd", "Ybn": "Ymd", "nbY": "dmY", "bnY": "mdY", "nbn": "dmy", "bnn": "mdy",
    "Yn": "Ym", "Yb": "Ym", "Ymn": "Ym", "nY": "mY", "bY": "mY", "mnY": "mY", "bn": "my", "nb": "ym",
    "Yqn": "Yq", "qnY": "qY", "nqY": "qY", "qnn": "qy", "nqn": "yq", "Yhn": "Yh", "hnY": "hY",
    "Ywn": "Yw", "wnY": "wY", "nwn": "yw", "Ywnn": "Ywd", "Ypn": "Ym", "pnY": "mY", "Y": "Y",
}  # fmt: skip
ORDERS = {"day_first": "dm{}", "month_first": "md{}", "year_first": "{}md"}
NUMBERED = ("Yn", "nY", "Ypn", "pnY")  # months, weeks, periods of four weeks, or a year's end
MONTHS_IN = {"m": 1, "q": 3, "h": 6}
YEARS = range(1800, 2200)


class Label(NamedTuple):
    shape: str
    numbers: tuple[int, ...]

    @classmethod
    def of(cls, text: str) -> Label:
        shape, digits = "", []
        for token in TOKEN.findall(FILLER.sub(" ", text)):
            if token.isdecimal():
                shape += {1: "n", 2: "n", 4: "Y"}.get(len(token), "?")
                digits.append(token)
            elif token in MONTHS:
                shape += "b"
                digits.append(str(MONTHS[token]))
            else:
                shape += UNITS.get(token, "?")
        if shape == "nqn" and len(digits[0]) == 1:  # 1Q05
            shape = "qnn"
        year = digits[0 if shape in ("nb", "nqn", "nwn") else -1] if digits else ""
        known = "?" not in shape and ("Y" in shape or len(year) == 2)
        return cls(shape, tuple(map(int, digits))) if known else cls("?", ())

    def fields(self, order: str | None, part: str = "m") -> dict[str, int]:
        """`order` settles 03/04/25, and `part` says what the 04 of 2025-04 counts."""
        layout = LAYOUTS.get(self.shape, "")
        if self.shape in NUMBERED:
            layout = layout.replace("m", part)
        elif self.shape == "nnn" and order in ORDERS:
            layout = ORDERS[order].format("y")
        elif self.shape == "nnY" and order in ("day_first", "month_first"):
            layout = ORDERS[order].format("Y")
        elif self.shape == "nbn" and order == "year_first":
            layout = "ymd"
        return dict(zip(layout, self.numbers, strict=False))

    def day(self, order: str | None, part: str = "m", first_year: int = 1950) -> date | None:
        """With no order, only a day on which all the orders that allow one agree."""
        if self.needs_order and order not in ORDERS:
            days = {self.day(each, part, first_year) for each in ORDERS}
            days.discard(None)
            return days.pop() if len(days) == 1 else None
        fields = self.fields(order, part)
        year = first_year + (fields["y"] - first_year) % 100 if "y" in fields else fields.get("Y")
        if year is None or ("d" not in fields and year not in YEARS):
            return None
        with suppress(ValueError):
            if "w" in fields:
                return date.fromisocalendar(year, fields["w"], fields.get("d", 1))
            if "p" in fields:
                return date(year, 1, 1) + timedelta(weeks=4 * range(13).index(fields["p"] - 1))
            month = 1 + sum(each * (fields.get(key, 1) - 1) for key, each in MONTHS_IN.items())
            return date(year, month, fields.get("d", 1))
        return None

    @property
    def needs_order(self) -> bool:
        return self.shape in ("nnY", "nnn")

    @property
    def is_period(self) -> bool:
        return self.shape in LAYOUTS and "d" not in LAYOUTS[self.shape]
