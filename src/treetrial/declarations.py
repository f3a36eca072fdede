"""Models and experiments are found, not listed: each declares itself in its own file."""

import ast
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

SOURCE_ROOT = Path(__file__).parents[1]
# What a declaration may import. None of these loads NumPy, pandas or a model's library.
SPEC_MODULES = "treetrial.models.spec", "treetrial.experiments.spec"
LIGHT_IMPORTS = "typing", "pydantic", "treetrial.config", *SPEC_MODULES


def modules_in(package: str) -> dict[str, Path]:
    files = sorted(SOURCE_ROOT.joinpath(*package.split(".")).rglob("[a-z]*.py"))
    return {".".join(each.relative_to(SOURCE_ROOT).with_suffix("").parts): each for each in files}


def declared(package: str, name: str) -> Iterator[tuple[str, Any]]:
    """Each module that assigns `name`, with the value. It may name a function or class of its file.

    Nothing else is run: importing the modules would cost every command several seconds.
    """
    for module, file in modules_in(package).items():
        source = file.read_text(encoding="utf-8")
        if found := re.search(rf"^{name}\b *[:=]", source, re.MULTILINE):
            line = source.count("\n", 0, found.start()) + 1
            body = _statements_behind(line, ast.parse(source).body)
            scope: dict[str, Any] = {"__name__": module}
            exec(compile(ast.Module(body, []), file, "exec"), scope)
            yield module, scope[name]


def by_name(declarations: Iterable[Any]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for each in declarations:
        if found.setdefault(each.name, each) is not each:
            raise ValueError(f"{each.name!r} is declared twice")
    return found


def _statements_behind(line: int, body: list[ast.stmt]) -> list[ast.stmt]:
    [value] = [each for each in body if each.lineno == line]
    named = {each.id for each in ast.walk(value) if isinstance(each, ast.Name)}
    return [
        each
        for each in body
        if each is value
        or (isinstance(each, ast.ClassDef | ast.FunctionDef) and each.name in named)
        or (isinstance(each, ast.ImportFrom) and str(each.module).startswith(LIGHT_IMPORTS))
    ]
