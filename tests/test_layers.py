import ast
import re
from collections import Counter
from dataclasses import replace
from importlib import import_module

import pytest
from helpers import ROOT

from treetrial import declarations
from treetrial.config.study import TASKS
from treetrial.digests import imports, source_file
from treetrial.experiments.registry import EXPERIMENTS
from treetrial.models.registry import MODELS

PACKAGE = ROOT / "src/treetrial"
ORDERS = {
    PACKAGE: "config data features trees learners models evaluation training tasks experiments "
    "serving report article pipeline api cli",
    PACKAGE / "trees": "runtime core exact histogram symmetric",
}
SOURCES = sorted(PACKAGE.rglob("*.py"))
SCRIPTS = sorted((ROOT / "workflow/scripts").rglob("*.py"))


@pytest.mark.parametrize("folder", ORDERS)
def test_a_folder_imports_only_from_those_before_it(folder):
    order = ORDERS[folder].split()
    assert {each.parent.name for each in folder.glob("*/__init__.py")} == set(order)

    def place(file):
        """The modules beside the folders come before them all."""
        part = file.relative_to(folder).parts[0]
        return order.index(part) if part in order else -1

    for file in folder.rglob("*.py"):
        for imported in filter(None, map(source_file, imports(file))):
            if imported.is_relative_to(folder):
                assert place(imported) <= place(file), f"{file} imports {imported}"


def test_no_folder_holds_more_than_15_files():
    assert max(Counter(file.parent for file in SOURCES + SCRIPTS).values()) <= 15


def compared_with(names, source):
    """The lines that compare something with one of these names."""
    return [
        node.lineno
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Compare | ast.MatchValue)
        for side in [getattr(node, "left", node), *getattr(node, "comparators", ())]
        for each in getattr(side, "elts", [getattr(side, "value", None), side])
        if isinstance(each, ast.Constant) and each.value in names
    ]


def test_the_search_for_comparisons_finds_each_kind():
    source = "a == 'x'\nb not in ('y', 'x')\nmatch c:\n case 'x': pass\nd['x'] > f('x')"
    assert sorted(compared_with({"x"}, source)) == [1, 2, 4]


def outside(*folders):
    return [f for f in SOURCES + SCRIPTS if not any(f.is_relative_to(PACKAGE / o) for o in folders)]


def test_only_the_tasks_and_the_schema_ask_which_task_it_is():
    for file in outside("tasks", "config"):
        assert not compared_with(set(TASKS), file.read_text("utf-8")), file
    for file in [*PACKAGE.rglob("*.html"), *(ROOT / "workflow").rglob("*.smk")]:
        assert not re.search(r"\.task (==|!=|in|not)", file.read_text("utf-8")), file


def test_only_the_models_ask_which_model_it_is():
    # Two names are also those of a kind of model and of a study key.
    for file in outside("models"):
        names = set(MODELS) - {"oracle", "current"}
        assert not compared_with(names, file.read_text("utf-8")), file


def test_what_is_read_without_importing_is_what_the_modules_declare():
    for name, spec in MODELS.items():
        module = import_module(spec.module)
        assert hasattr(module, spec.adapter)
        assert spec.variant_of or name in [each.name for each in module.SPECS]
    for each in EXPERIMENTS.values():
        real = import_module(each.module).EXPERIMENT
        assert real.tables == each.tables
        assert not real.settings or real.settings().model_dump() == each.settings().model_dump()


def test_a_declaration_may_be_annotated_and_may_not_repeat_a_name(tmp_path, monkeypatch):
    (tmp_path / "things").mkdir()
    (tmp_path / "things/a.py").write_text("import absent\nSPECS: list[int] = [1]\nabsent.call()")
    monkeypatch.setattr(declarations, "SOURCE_ROOT", tmp_path)
    assert list(declarations.declared("things", "SPECS")) == [("things.a", [1])]
    with pytest.raises(ValueError, match="'linear' is declared twice"):
        declarations.by_name([*MODELS.values(), replace(MODELS["mean"], name="linear")])


def test_digests_see_every_import_that_python_sees():
    for file in SOURCES + SCRIPTS:
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                assert {alias.name for alias in node.names} <= imports(file)
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, f"{file} has a relative import"
                assert {f"{node.module}.{alias.name}" for alias in node.names} <= imports(file)
