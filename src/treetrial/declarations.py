"""Models and experiments are found, not listed: each declares itself in its own file."""

import ast
from collections.abc import Iterator
from pathlib import Path
from typing import Any

SOURCE_ROOT = Path(__file__).parents[1]
# What a declaration may import. None of these loads NumPy, pandas or a model's library.
LIGHT_IMPORTS = (
    "typing",
    "pydantic",
    "treetrial.config",
    "treetrial.models.spec",
    "treetrial.experiments.spec",
)


def modules_in(package: str) -> dict[str, Path]:
    files = sorted(SOURCE_ROOT.joinpath(*package.split(".")).rglob("[a-z]*.py"))
    return {".".join(each.relative_to(SOURCE_ROOT).with_suffix("").parts): each for each in files}


def declared(package: str, name: str) -> Iterator[tuple[str, Any]]:
    """Each module that assigns `name`, with the value. It may name a function or class of its file.

    Nothing else is run: importing the modules would cost every command several seconds.
    """
    for module, file in modules_in(package).items():
        if f"\n{name} = " in (source := file.read_text(encoding="utf-8")):
            body = _statements_behind(name, ast.parse(source).body)
            scope: dict[str, Any] = {"__name__": module}
            exec(
                compile(ast.Module(body, []), file, "exec"),
                scope,
            )
            yield module, scope[name]


def _statements_behind(name: str, body: list[ast.stmt]) -> list[ast.stmt]:
    [value] = [s for s in body if isinstance(s, ast.Assign) and ast.unparse(s.targets[0]) == name]
    named = {each.id for each in ast.walk(value) if isinstance(each, ast.Name)}
    return [
        each
        for each in body
        if each is value
        or (isinstance(each, ast.ClassDef | ast.FunctionDef) and each.name in named)
        or (isinstance(each, ast.ImportFrom) and str(each.module).startswith(LIGHT_IMPORTS))
    ]
