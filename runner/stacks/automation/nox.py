"""What nox sessions install and run, read from the noxfile's syntax tree without running it."""

import ast
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from runner.source.tree import Tree
from runner.stacks.automation.calls import UNKNOWN, Call, quoted
from runner.stacks.files import join

_METHODS = ("install", "run", "run_install", "run_always")
_MAX_WORDS = 200
Constants = Mapping[str, list[str]]


def nox_calls(tree: Tree, call: Call) -> Iterator[Call]:
    path = join(call.directory, "noxfile.py")
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(tree.text(path)[:200_000])
            constants = _constants(module.body, {"__file__": ["noxfile.py"]})
            asked = _asked(call) or constants.get("nox.options.sessions") or [UNKNOWN]
            for function in module.body:
                if isinstance(function, ast.FunctionDef) and (name := _session_name(function, asked)):
                    template = Call((), call.directory, path, call.inner_job(name), tolerated=call.tolerated)
                    yield from _session_calls(function, template, _constants(function.body, constants))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return


def _asked(call: Call) -> list[str]:
    given = call.values("-s", "-e", "--session", "--sessions")
    if any("$" in word.partition("(")[0].partition("-$")[0] for word in given):
        return []
    words = [*given, *call.arguments] if given else call.env.get("NOXSESSION", "").replace(",", " ").split()
    return [word.partition("(")[0].split("-3")[0].split("-$")[0] for word in words if not word.startswith("-")]


def _session_name(function: ast.FunctionDef, asked: list[str]) -> str | None:
    """Its name, if it is a session that would run."""
    decorators = " ".join(map(ast.unparse, function.decorator_list))
    options = (each for decorator in function.decorator_list for each in getattr(decorator, "keywords", ()))
    name = next((word for each in options if each.arg == "name" for word in _words(each.value, {})), function.name)
    runs = "default=False" not in decorators if UNKNOWN in asked else name in asked
    return name if runs and "session" in decorators else None


def _session_calls(function: ast.FunctionDef, template: Call, constants: Constants) -> Iterator[Call]:
    for method, arguments in _commands(function.body):
        words = [word for each in arguments for word in _words(each, constants)]
        prefix = ["pip", "install"] if method == "install" else []
        known = [word for word in words if word != UNKNOWN]
        yield replace(template, words=quoted(prefix + known), opaque=len(known) < len(words))


def _commands(nodes: Iterable[ast.AST]) -> Iterator[tuple[str, list[ast.expr]]]:
    """Each session method that is called, with its arguments. Of two branches, only one runs."""
    for node in nodes:
        match node:
            case ast.If(test=test, body=body, orelse=otherwise):
                wants_arguments = re.match(r"(session\.)?posargs", ast.unparse(test))
                yield from ([] if wants_arguments else list(_commands(body))) or _commands(otherwise)
            case ast.Call(func=ast.Attribute(attr=method), args=arguments) if method in _METHODS:
                yield method, arguments
            case _:
                yield from _commands(ast.iter_child_nodes(node))


def _constants(body: list[ast.stmt], outer: Constants) -> Constants:
    constants = dict(outer)
    for node in body:
        if isinstance(node, ast.Assign):
            constants[ast.unparse(node.targets[0])] = _words(node.value, constants)[:_MAX_WORDS]
    return constants


def _words(node: ast.expr, constants: Constants) -> list[str]:
    """What an argument comes to when nox is given no further arguments."""
    match node:
        case ast.Constant(value=str(text)):
            return [text]
        case ast.Starred(value=inner):
            return _words(inner, constants)
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [word for item in items for word in _words(item, constants)]
        case ast.BoolOp(op=ast.Or(), values=choices):
            return next(filter(None, (_words(each, constants) for each in choices)), [])
        case ast.Attribute(attr="posargs") | ast.Name(id="posargs"):
            return []
        case ast.Call(func=ast.Attribute(attr="dependency_groups"), args=[_, *groups]):
            return [word for group in groups for name in _words(group, constants) for word in ("--group", name)]
        case ast.Name(id=name):
            return constants.get(name, [UNKNOWN])
    return [UNKNOWN]
