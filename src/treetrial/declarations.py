"""Models and experiments are found, not listed: each declares itself in its own file."""

import __future__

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
    """Each module that assigns `name`, with the value. It may use the functions and `Settings` above it.

    Nothing else is run: importing the modules would cost every command several seconds.
    """
    for module, file in modules_in(package).items():
        if f"\n{name} = " in (source := file.read_text(encoding="utf-8")):
            body = [each for each in ast.parse(source).body if _is_declaration(each, name)]
            scope: dict[str, Any] = {"__name__": module}
            # Annotations may name what was not imported, so they are left unevaluated.
            exec(
                compile(ast.Module(body, []), file, "exec", __future__.annotations.compiler_flag),
                scope,
            )
            yield module, scope[name]


def _is_declaration(statement: ast.stmt, name: str) -> bool:
    match statement:
        case ast.ImportFrom(module=str(module)):
            return module.startswith(LIGHT_IMPORTS)
        case ast.ClassDef(name="Settings") | ast.FunctionDef(decorator_list=[]):
            return True
        case ast.Assign(targets=[ast.Name(id=target)]):
            return target == name
    return False
