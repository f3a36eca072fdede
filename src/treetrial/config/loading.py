"""Reading a study from its YAML file."""

import math
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.events import AliasEvent, CollectionEndEvent, CollectionStartEvent, ScalarEvent
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode

from treetrial.config.sections import Join
from treetrial.config.study import StudySettings
from treetrial.errors import InputError

MOST_BYTES, DEEPEST, MOST_VALUES = 500_000, 10, 50_000


def read_study[T: StudySettings](path: Path, schema: type[T]) -> T:
    try:
        return located(schema.model_validate(read_keys(path)), path.parent)
    except ValidationError as error:
        raise InputError(f"{path}: {first_problem(error)}") from None


def read_keys(path: Path) -> dict[str, Any]:
    try:
        # Every scalar stays text until its key gives it a type, so `yes` and `007` survive.
        given = _plain(YAML(typ="base").compose(text := _within_limits(path)))
        YAML(typ="base").load(text)  # Only this step finds a key that is given twice.
    except OSError as error:
        raise InputError(f"{path}: cannot read the study: {error.strerror}") from None
    except YAMLError as error:
        raise InputError(f"{path}: {_yaml_problem(error)}") from None
    if not isinstance(given, dict):
        raise InputError(f"{path}: a study is a YAML mapping with at least task, data and target")
    return given


def located[T: StudySettings](study: T, base: Path) -> T:
    """With its files resolved against this folder."""

    def resolved[S: StudySettings | Join](part: S) -> S:
        if not isinstance(part.data, str):
            return part
        data = (base / Path(part.data).expanduser()).resolve()
        return part.model_copy(update={"data": str(data)})  # type: ignore[return-value]

    joins = {"join": list(map(resolved, study.join))} if study.join else {}
    folder = (base / Path(study.chronos or "").expanduser()).resolve()
    weights = {"chronos": str(folder)} if study.chronos and folder.is_dir() else {}
    return resolved(study).model_copy(update=joins | weights)


def _within_limits(path: Path) -> bytes:
    with path.open("rb") as file:
        if len(text := file.read(MOST_BYTES + 1)) > MOST_BYTES:
            raise InputError(
                f"{path}: a study may be at most {MOST_BYTES:,} bytes. Is this a data file?"
            )
    # An alias counts as all that it stands for, or a few lines could stand for billions of values.
    sizes: dict[str, float] = {}
    opened: list[tuple[str, float]] = []
    values = 0.0
    for event in YAML(typ="base").parse(text):
        values += sizes.get(event.anchor, math.inf) if isinstance(event, AliasEvent) else 1
        if isinstance(event, CollectionStartEvent):
            opened.append((event.anchor, values))
        elif isinstance(event, CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = values - before
        elif isinstance(event, ScalarEvent):
            sizes[event.anchor] = 1
        if len(opened) > DEEPEST or values > MOST_VALUES:
            raise InputError(
                f"{path}: line {event.start_mark.line + 1}: a study may nest {DEEPEST} deep, and "
                f"hold {MOST_VALUES:,} values"
            )
    return text


def _plain(node: Node | None) -> Any:
    """A key whose value is blank is left out. In quotes, "null" is a word like any other."""
    if isinstance(node, MappingNode):
        return {
            str(key.value): _plain(value)
            for key, value in node.value
            if value.value != "" and (value.value not in ("~", "null") or value.style)
        }
    return list(map(_plain, node.value)) if isinstance(node, SequenceNode) else node and node.value


def _yaml_problem(error: YAMLError) -> str:
    if mark := getattr(error, "problem_mark", None):
        return f"line {mark.line + 1}: {getattr(error, 'problem', '')}"
    return f"not UTF-8 text ({str(error).splitlines()[0]})"


def first_problem(error: ValidationError) -> str:
    first = error.errors()[0]
    key = ".".join(str(part) for part in first["loc"] if part not in ("all", "each"))
    if first["type"] == "missing":
        return f"the key {key!r} is required"
    if first["type"] == "value_error":
        problem = str(first["ctx"]["error"])
    elif first["type"] == "model_type":
        problem = f"expected keys and values, as in {{key: value}}, not {first['input']!r}"
    else:
        problem = f"{first['msg'].replace('Input should', 'should')}, not {first['input']!r}"
    return f"{key}: {problem}" if key else problem
