"""Which row of a file is the header, and which column a name means."""

from collections.abc import Collection, Iterable

from treetrial.data.checks import Checks
from treetrial.data.formats.labels import label_key
from treetrial.errors import suggest

HEAD_LINES = 50
MOST_COLUMNS = 10_000


def count_named(cells: Iterable[str], wanted: Collection[str]) -> int:
    return len(set(map(label_key, wanted)) & set(map(label_key, cells)))


def find_header(rows: list[list[str]], wanted: Collection[str], checks: Checks) -> int:
    """The position of the first full row that names the most `wanted` columns."""
    if (width := max(map(len, rows), default=0)) > MOST_COLUMNS:
        raise checks.error(f"there are {width:,} columns; the limit is {MOST_COLUMNS:,}")
    filled = [[cell.strip() for cell in row if cell.strip()] for row in rows]
    if not any(filled):
        raise checks.error("the file is empty")
    widest = max(map(len, filled))
    # R leaves the column of row names without a name, so its header is one short.
    full = [at for at, names in enumerate(filled) if len(names) > min(widest / 2, widest - 1.5)]
    header = max(full, key=lambda at: count_named(filled[at], wanted))
    if wanted and not count_named(filled[header], wanted):
        name = next(iter(wanted))
        raise checks.error(f"no column {name!r}. {suggest(name, filled[header])}")
    if header:
        checks.note("title", "", f"The header is row {header + 1}; rows above it were skipped")
    return header
