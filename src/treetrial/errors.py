"""The one error that users are meant to read."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """A study or its data cannot be used. The message is shown without a traceback."""


def suggest(name: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choice, or lists them when none is near."""
    known = list(choices)
    if near := get_close_matches(name, known, n=1):
        return f"Did you mean {near[0]!r}?"
    return f"Choose from: {listing(known, 30)}." if known else "There are none."


def listing(items: Iterable[object], most: int = 5) -> str:
    """The first few items, and a count of the rest."""
    texts = [str(item) for item in items]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest
