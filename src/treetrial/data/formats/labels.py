"""Columns of labels: one level for all the ways a word was typed."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Literal, Self

import pandas as pd
from pydantic import Field

from treetrial.data.checks import Checks
from treetrial.data.formats.base import ColumnFormat
from treetrial.data.formats.cells import as_text, is_no_value
from treetrial.errors import listing
from treetrial.files import FORMULA

WHOLE_NUMBER = re.compile(r"^(-?\d+)[.,](?!000$)0+$")
TRUE = ("1", "true", "t", "yes", "y", "wahr", "ja", "vrai", "oui")
FALSE = ("0", "false", "f", "no", "n", "falsch", "nein", "faux", "non")
TRUTH = dict.fromkeys(TRUE, 1.0) | dict.fromkeys(FALSE, 0.0)


def label_key(text: str, keep_case: bool = False) -> str:
    """What is left of a name or label without case, spacing, a full stop or Unicode variants."""
    plain = " ".join(unicodedata.normalize("NFKC", text).split())
    plain = plain if keep_case else plain.casefold()
    return WHOLE_NUMBER.sub(r"\1", plain).removesuffix(".") or plain


def in_order(labels: Iterable[str]) -> list[str]:
    """Sorted whatever their case, so that retyping a label moves no level."""
    return sorted(labels, key=lambda label: (label_key(label), label))


class LabelFormat(ColumnFormat):
    kind: Literal["label"] = "label"
    levels: list[str] = Field(default_factory=list)  # as training spelt them
    keep_case: bool = False
    boolean: bool = False  # whether TRUE, yes and 1 are one level
    has_marks: bool = False  # whether NA and the like mean no value, as in a target that R wrote

    @classmethod
    def fit(cls, cells: pd.Series, case: str | None, is_target: bool, checks: Checks) -> Self:
        labels = pd.Series(as_text(cells).dropna().unique(), dtype="str")
        words = labels[~is_no_value(labels)] if is_target else labels
        keys = set(map(label_key, words[:50]))
        # Beside other words, T and F are more often codes of their own.
        boolean = keys <= TRUTH.keys() and (keys == {"t", "f"} or not keys & {"t", "f"})
        coded = len(words) > 1 and (boolean or words.str.fullmatch(r"[\d.,-]+").all())
        keep_case = case == "keep" if case else _has_case_sensitive_codes(labels)
        if keep_case and not case:
            checks.note("case", cells.name, "Codes that differ only in letter case were kept apart")
        return cls(keep_case=keep_case, boolean=boolean, has_marks=is_target and coded)

    def _key(self, label: str) -> object:
        if self.boolean and label_key(label) in TRUTH:
            return TRUTH[label_key(label)]
        return label_key(label, self.keep_case)

    def read(self, cells: pd.Series, separator: str, checks: Checks) -> pd.Series:
        """A label takes training's spelling, or else its commonest one."""
        text = as_text(cells)
        if self.format_1 and not separator:
            # It saw neither the zeros that a workbook adds, nor a Parquet time without its fraction.
            for pattern, old in (r"^0+(\d)", r"\1"), (r"^(\d\d:\d\d:\d\d)$", r"\1.000000"):
                seen = text.str.replace(pattern, old, regex=True)
                text = text.mask(~text.isin(self.levels) & seen.isin(self.levels), seen)
        typed = pd.Series(text.value_counts().index)
        if self.has_marks and len(marks := typed[is_no_value(typed)]):
            marked = text[text.isin(marks)]
            checks.note_rows("no_value", marked, "had a mark such as n/a, read as missing")
            text, typed = text.mask(text.isin(marks)), typed.drop(marks.index)
        known, usual = set(self.levels), dict[str, str]()
        others = [label for label in typed if label not in known]
        spelling = {self._key(level): level for level in self.levels if others}
        # The CSV files that we write keep text such as =1 from being a formula.
        escaped = (level for level in self.levels if others and re.match(FORMULA, level))
        spelling = {self._key(f"'{level}"): level for level in escaped} | spelling
        for label in others:
            usual[label] = spelling.setdefault(self._key(label), label)
        if merged := {label: same for label, same in usual.items() if label != same}:
            pairs = listing(f"{label!r} as {same!r}" for label, same in merged.items())
            checks.note("spelling", cells.name, f"Read {pairs}")
            text = text.map(merged).fillna(text)
        levels = in_order({usual.get(label, label) for label in typed})
        return text.astype(pd.CategoricalDtype(pd.Index(levels, dtype="str")))


def _has_case_sensitive_codes(labels: pd.Series) -> bool:
    """People retype a word as WORD, word or Word. Only a machine tells 3kQxa from 3kQxA."""
    codes = labels[labels.str.contains(r"^\S*\d\S*$")]
    regular = codes.str.isupper() | codes.str.islower() | (codes == codes.str.capitalize())
    mixed = codes[~regular & ~codes.str.istitle() & (codes.str.upper() != codes.str.lower())]
    return bool(mixed.str.lower().duplicated().any())


def require_one_spelling(
    typed: pd.Series, read: pd.Series, times: pd.Series, checks: Checks
) -> None:
    """Two spellings of a key that both have rows at most times may be two series, not a slip."""
    if typed.nunique() == read.nunique():
        return
    spellings = typed.map(lambda key: label_key(key, True), "ignore")
    rows = pd.DataFrame({"typed": spellings, "key": read, "time": times}).drop_duplicates()
    shared = rows.duplicated(["key", "time"])
    time_counts = rows.groupby("key")["time"].transform("nunique")
    share = shared.groupby(rows["key"]).transform("sum") / time_counts
    checks.ask(
        typed[rows.index[shared & (share > 0.5)]],
        "differs from another key only in letter case, and both have rows at the same times. Set "
        "'case: keep' in the study if they are two series, or 'case: ignore' if they are one",
    )


def on_shared_levels(*tables: pd.DataFrame) -> list[pd.DataFrame]:
    """The same tables, with each column of labels on one list of levels."""
    shared = [table.copy(deep=False) for table in tables]
    for name in tables[0].select_dtypes("category"):
        having = [table for table in shared if name in table]
        levels = in_order({level for table in having for level in table[name].cat.categories})
        for table in having:
            table[name] = table[name].cat.set_categories(levels)
    return shared
