"""What nox sessions install and run, read from the noxfile's syntax tree without running it."""

import ast
import warnings
from collections.abc import Iterator
from dataclasses import replace

from runner.source.tree import Tree
from runner.stacks.automation.calls import Call, Job, quoted
from runner.stacks.files import join


def nox_calls(tree: Tree, call: Call) -> Iterator[Call]:
    path = join(call.directory, "noxfile.py")
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(tree.text(path)[:200_000])
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return
    asked = (
        [word.partition("(")[0].split("-3")[0] for word in call.arguments if not word.startswith("-")]
        if call.values("-s", "-e", "--session", "--sessions")
        else []
    )
    asked = asked or _default_sessions(module)
    for function in module.body:
        if not isinstance(function, ast.FunctionDef):
            continue
        decorators = " ".join(map(ast.unparse, function.decorator_list))
        if "session" not in decorators or not (function.name in asked if asked else "default=False" not in decorators):
            continue
        template = Call(
            (), call.directory, path, Job(f"{call.job.name} {function.name}", call.job.in_ci, call.job.versions)
        )
        for node in sorted(
            (each for each in ast.walk(function) if isinstance(each, ast.Call)), key=lambda each: each.lineno
        ):
            if isinstance(node.func, ast.Attribute) and node.func.attr in (
                "install",
                "run",
                "run_install",
                "run_always",
            ):
                given = [each for each in node.args if "posargs" not in ast.unparse(each)]
                words = [each.value for each in given if isinstance(each, ast.Constant) and isinstance(each.value, str)]
                prefix = ["pip", "install"] if node.func.attr == "install" else []
                yield replace(template, words=quoted(prefix + words), opaque=len(words) < len(given))


def _default_sessions(module: ast.Module) -> list[str]:
    for node in module.body:
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]).endswith("options.sessions"):
            return [
                each.value
                for each in ast.walk(node.value)
                if isinstance(each, ast.Constant) and isinstance(each.value, str)
            ]
    return []
