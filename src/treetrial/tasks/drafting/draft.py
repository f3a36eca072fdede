"""A study as it is drafted: its keys, the reason for each guess, and its text."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from treetrial.formatting import printable

ORDER = "task", "data", "wide", "target", "id", "time", "series", "period", "absent", "horizon"


@dataclass
class Draft:
    keys: dict[str, Any] = field(default_factory=dict)
    reasons: dict[str, str] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)  # comments at the end

    def guess(self, key: str, value: Any, reason: str = "") -> None:
        if value:
            self.keys[key], self.reasons[key] = value, reason

    def text(self, title: str) -> str:
        """Each key takes one line, so that it is easy to change or delete."""
        lines = [f"# {printable(title)}"]
        for key in dict.fromkeys([*(each for each in ORDER if each in self.keys), *self.keys]):
            reason = printable(self.reasons.get(key, ""))
            lines.append(f"{key}: {as_yaml(self.keys[key])}" + f"  # {reason}" * bool(reason))
        return "\n".join([*lines, "", *(f"# {printable(each)}" for each in self.remarks), ""])


def as_yaml(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(as_yaml, value))}]"
    if isinstance(value, dict):
        return f"{{{', '.join(f'{key}: {as_yaml(each)}' for key, each in value.items())}}}"
    if isinstance(value, bool):
        return str(value).lower()
    plain = re.fullmatch(r"[\w.][\w./-]*", text := str(value)) and text != "null"
    return text if plain else json.dumps(text, ensure_ascii=not text.isprintable())
