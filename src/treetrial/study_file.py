"""Reading a study from its YAML file."""

from pathlib import Path
from typing import Any

from pydantic import ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from treetrial.errors import InputError
from treetrial.study import Study


def load_study(path: Path) -> Study:
    """The study in `path`, with its data file resolved against the study's own folder."""
    try:
        # Every scalar stays text until its key gives it a type, so `yes` and `007` survive.
        given = YAML(typ="base").load(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path}: cannot read the study: {error.strerror}") from None
    except YAMLError as error:
        raise InputError(f"{path}: {_yaml_problem(error)}") from None
    if not isinstance(given, dict):
        raise InputError(f"{path}: a study is a YAML mapping with at least task, data and target")
    try:
        study = Study.model_validate(_without_blanks(given))
    except ValidationError as error:
        raise InputError(f"{path}: {first_problem(error)}") from None
    if isinstance(study.data, str):
        data = (path.parent / Path(study.data).expanduser()).resolve()
        return study.model_copy(update={"data": str(data)})
    return study


def _without_blanks(given: dict[str, Any]) -> dict[str, Any]:
    return {
        key: _without_blanks(value) if isinstance(value, dict) else value
        for key, value in given.items()
        if value not in ("", "~", "null")
    }


def _yaml_problem(error: YAMLError) -> str:
    if mark := getattr(error, "problem_mark", None):
        return f"line {mark.line + 1}: {getattr(error, 'problem', '')}"
    return f"not UTF-8 text ({str(error).splitlines()[0]})"


def first_problem(error: ValidationError) -> str:
    first = error.errors()[0]
    key = ".".join(str(part) for part in first["loc"])
    if first["type"] == "missing":
        return f"the key {key!r} is required"
    if first["type"] == "value_error":
        problem = str(first["ctx"]["error"])
    elif first["type"] == "model_type":
        problem = f"expected keys and values, as in {{key: value}}, not {first['input']!r}"
    else:
        problem = f"{first['msg'].replace('Input should', 'should')}, not {first['input']!r}"
    return f"{key}: {problem}" if key else problem
