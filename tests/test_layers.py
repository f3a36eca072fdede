import ast

from helpers import ROOT

from treetrial.digests import imports, source_file

PACKAGE = ROOT / "src/treetrial"
# Modules at the top of the package are layer 1.
LAYERS = {
    "tables": 2,
    "data": 2,
    "features": 2,
    "trees": 2,
    "panels": 3,
    "learners": 3,
    "models": 3,
    "experiments": 4,
    "report": 5,
    "claims": 6,
    "serving": 6,
    "pipeline": 7,
    "lessons": 7,
    "commands.py": 8,
    "cli.py": 8,
}
SOURCES = sorted(PACKAGE.rglob("*.py"))


def part_of(file):
    return file.relative_to(PACKAGE).parts[0]


def test_a_layer_imports_only_from_those_before_it():
    assert {path.name for path in PACKAGE.iterdir() if (path / "__init__.py").exists()} <= {*LAYERS}
    for file in SOURCES:
        for imported in filter(None, map(source_file, imports(file))):
            here, there = part_of(file), part_of(imported)
            assert LAYERS.get(there, 1) <= LAYERS.get(here, 1), f"{file} imports {imported}"
            assert {here, there} != {"tables", "trees"}, f"{file} imports {imported}"


def test_digests_see_every_import_that_python_sees():
    for file in [*SOURCES, *(ROOT / "workflow/scripts").glob("*.py")]:
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                assert {alias.name for alias in node.names} <= imports(file)
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, f"{file} has a relative import"
                assert {f"{node.module}.{alias.name}" for alias in node.names} <= imports(file)
