"""A `Step` or a `Result` is constructed whole, and changes only through the operations in one module each."""

import ast
from dataclasses import fields
from functools import cache
from pathlib import Path

import pytest

import sealrun
from sealrun.model.plan import Step
from sealrun.model.run import Result

ROOT = Path(sealrun.__file__).parent
OWNERS = {Step: {"model/derive.py"}, Result: {"model/amend.py", "model/run.py"}}


@cache
def modules():
    texts = {str(path.relative_to(ROOT)): path.read_text() for path in ROOT.rglob("*.py")}
    return {name: ast.parse(text) for name, text in texts.items() if "dataclass" in text}


@cache
def other_classes():
    """The field names of each class but the two."""
    classes = (node for tree in modules().values() for node in tree.body if isinstance(node, ast.ClassDef))
    own = {each.__name__ for kind in OWNERS for each in kind.__mro__}
    return [
        {line.target.id for line in each.body if isinstance(line, ast.AnnAssign)}
        for each in classes
        if each.name not in own
    ]


def replacements(tree, kind):
    """The lines on which `replace` gets one, going by its annotation, its name, or fields that no other class has."""
    name, own = kind.__name__, {each.name for each in fields(kind)}
    if not any(isinstance(node, ast.ImportFrom) and node.module == kind.__module__ for node in ast.walk(tree)):
        return []
    lines = set()
    for function in (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)):
        arguments = (node for node in ast.walk(function) if isinstance(node, ast.arg) and node.annotation)
        annotated = {each.arg: ast.unparse(each.annotation).removesuffix(" | None") for each in arguments}
        for call in (node for node in ast.walk(function) if isinstance(node, ast.Call) and node.args):
            given = {each.arg for each in call.keywords} - {None}
            if ast.unparse(call.func) not in ("replace", "dataclasses.replace") or not given <= own:
                continue
            subject = ast.unparse(call.args[0])
            is_named = annotated.get(subject, subject.rpartition(".")[2].capitalize()) == name
            if is_named or not any(given <= each for each in other_classes()):
                lines.add(call.lineno)
    return sorted(lines)


@pytest.mark.parametrize("kind", OWNERS)
def test_no_other_module_replaces_its_fields(kind):
    others = {
        name: tree for name, tree in modules().items() if name not in OWNERS[kind] and "replace" in imported(tree)
    }
    found = [f"{name}:{line}" for name, tree in others.items() for line in replacements(tree, kind)]
    assert not found, f"construct it whole, or use an operation in {min(OWNERS[kind])}"


def imported(tree):
    imports = (node for node in tree.body if isinstance(node, ast.ImportFrom | ast.Import))
    return {each.name.replace("dataclasses", "replace") for node in imports for each in node.names}


@pytest.mark.parametrize(
    ("kind", "code", "is_found"),
    [
        (Step, "def f(check: Step): return replace(check, env={})", True),
        (Step, "def f(plan): return [replace(step, env={}) for step in plan.steps]", True),
        (Step, "def f(plan): return [dataclasses.replace(each, skipped=True, reason='') for each in plan.steps]", True),
        (Step, "def f(step: JobStep): return replace(step, env={})", False),
        (Step, "def f(job): return replace(job, env={})", False),
        (Result, "def f(result): return replace(result, status=None)", True),
        (Result, "def f(run): return [replace(each, required=False, status=None) for each in run.checks]", True),
        (Result, "def f(result: Bisection): return replace(result, reason='')", False),
    ],
)
def test_the_search_tells_them_from_other_types(kind, code, is_found):
    tree = ast.parse(f"from {kind.__module__} import {kind.__name__}\n{code}")
    assert bool(replacements(tree, kind)) is is_found
