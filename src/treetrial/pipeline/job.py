"""What a workflow script is handed."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from treetrial.files import read_json


@dataclass
class Job:
    inputs: dict[str, Any]  # a path or a list of paths, by name
    outputs: dict[str, str]
    log: str
    threads: int
    failure: str | None = None  # of an attempt that this one only stands in for

    @cached_property
    def ticket(self) -> dict[str, Any]:
        return read_json(self.input("ticket"))["job"]

    def input(self, name: str) -> Path:
        return Path(self.inputs[name])

    def input_list(self, name: str) -> list[Path]:
        given = self.inputs.get(name, [])
        return [Path(given)] if isinstance(given, str) else [Path(each) for each in given]

    def output(self, name: str) -> Path:
        return Path(self.outputs[name])
