"""What nox sessions run, read from the noxfile's syntax tree without running it."""

import ast
import shlex
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice, takewhile

from sealrun.model import regex as re
from sealrun.source.tree import Tree
from sealrun.tools.calls import UNKNOWN, Call, quoted
from sealrun.tools.files import join
from sealrun.tools.tasks.task import Budget, Launch, Part, Task

_SELECTING = ("-s", "-e", "--session", "--sessions")
_REUSES = re.compile(r"(?<!\S)(-r|-R|--reuse-existing-virtualenvs|--reuse-venv[ =](yes|always))(?!\S)")
_NOXFILE_REUSES = re.compile(r"""options\.reuse_(existing_virtualenvs *= *True|venv *= *['"](yes|always))""")
_RUNS_NOTHING = ("--install-only", "-l", "--list", "--list-sessions", "--version", "--help")
_LONGEST_FILE = 200_000
_MOST_WORDS = 200
Constants = Mapping[str, list[str]]


@dataclass(frozen=True)
class Session:
    function: ast.FunctionDef
    # Whether plain `nox` runs it.
    default: bool
    tags: list[str]
    pythons: list[str]
    size: int


@dataclass(frozen=True)
class Noxfile:
    path: str
    sessions: dict[str, Session]
    functions: dict[str, ast.FunctionDef]
    constants: Constants


@lru_cache(maxsize=64)
def read_noxfile(tree: Tree, path: str) -> Noxfile | None:
    if path not in tree:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(tree.text(path)[:_LONGEST_FILE])
        constants = _constants(module.body, {"__file__": ["noxfile.py"]})
        functions = {each.name: each for each in module.body if isinstance(each, ast.FunctionDef)}
        sessions = dict(filter(None, (_session(each, constants) for each in functions.values())))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    return Noxfile(path, sessions, functions, constants)


def _session(function: ast.FunctionDef, constants: Constants) -> tuple[str, Session] | None:
    decorators = " ".join(map(ast.unparse, function.decorator_list))
    if "session" not in decorators:
        return None
    options = {
        each.arg: _words(each.value, constants)
        for decorator in function.decorator_list
        for each in getattr(decorator, "keywords", ())
    }
    name = next(iter(options.get("name", [])), function.name)
    listed = constants.get("nox.options.sessions", [UNKNOWN])
    default = "default=False" not in decorators if UNKNOWN in listed else name in listed
    pythons = options.get("python") or options.get("py", [])
    return name, Session(function, default, options.get("tags", []), pythons, len(ast.unparse(function)))


def runs_commands(call: Call) -> bool:
    return set(call.before_separator().arguments).isdisjoint(_RUNS_NOTHING)


def listed_after(call: Call, *flags: str) -> list[str]:
    """The values of an option that takes several."""
    arguments = call.before_separator().arguments
    joined = [word.partition("=")[2] for word in arguments if "=" in word and word.partition("=")[0] in flags]
    start = next((at + 1 for at, word in enumerate(arguments) if word in flags), len(arguments))
    return [*joined, *takewhile(lambda word: not word.startswith("-"), arguments[start:])]


def named_sessions(call: Call) -> list[str]:
    """As written, such as `tests-3.12(django=5)`."""
    return listed_after(call, *_SELECTING) or call.env.get("NOXSESSION", "").replace(",", " ").split()


def nox_tasks(tree: Tree, call: Call, budget: Budget) -> Iterator[Task]:
    if not runs_commands(call):
        return
    options = call.before_separator()
    names = [re.split(r"\(|-(?:\d|\$|pypy)", word)[0] for word in named_sessions(call)]
    guessed = any("$" in name for name in names) or (call.opaque and not names) or bool(call.values("-k", "--keywords"))
    names = [] if guessed else names
    noxfile = read_noxfile(tree, join(call.directory, *(options.values("-f", "--noxfile")[:1] or ["noxfile.py"])))
    sessions, tags = noxfile.sessions if noxfile else {}, set(listed_after(call, "-t", "--tags"))
    chosen = [name for name, each in sessions.items() if (tags.intersection(each.tags) if tags else each.default)]
    for name in dict.fromkeys(names or chosen):
        if noxfile and name in sessions:
            budget.spend(sessions[name].size)
            inside = replace(
                call.inside(noxfile.path), job=call.inner_job(name), conditional=call.conditional or guessed
            )
            posargs = call.argv[len(options.words) + 1 :]
            yield Task(name, _parts(noxfile, sessions[name].function, inside, posargs, budget) or None)
        else:
            yield Task(name, None)


def _parts(noxfile: Noxfile, function: ast.FunctionDef, inside: Call, posargs: list[str], budget: Budget) -> list[Part]:
    seen = {function.name}

    def parts(function: ast.FunctionDef) -> Iterator[Part]:
        budget.spend(len(noxfile.constants))
        constants = _constants(function.body, {**noxfile.constants, "posargs": posargs})
        for node in _calls(function.body, bool(posargs)):
            budget.spend(20)
            match node.func:
                case ast.Attribute(attr="run", value=ast.Name(id=owner)) if owner != "subprocess":
                    words = _words(ast.List(node.args), constants)
                    written = tuple(word if word == UNKNOWN else shlex.quote(word) for word in words)
                    yield replace(inside, words=written, opaque=UNKNOWN in words)
                case ast.Attribute(attr="notify"):
                    yield replace(inside, words=quoted(["nox", "-s", *_words(ast.List(node.args[:1]), constants)]))
                case ast.Name(id=name) if name in noxfile.functions and name not in seen:
                    seen.add(name)
                    yield from parts(noxfile.functions[name])

    try:
        return list(parts(function))
    except RecursionError:
        return []


def _calls(nodes: Iterable[ast.AST], has_posargs: bool) -> Iterator[ast.Call]:
    """Of two branches, only one runs."""
    for node in nodes:
        match node:
            case ast.If(test=test, body=body, orelse=otherwise):
                if asks := re.fullmatch(r"(not )?(\w+\.)?posargs", ast.unparse(test)):
                    yield from _calls(body if has_posargs != bool(asks[1]) else otherwise, has_posargs)
                else:
                    yield from _calls([*body, *otherwise], has_posargs)
            case ast.Call():
                yield node
            case _:
                yield from _calls(ast.iter_child_nodes(node), has_posargs)


def _constants(body: list[ast.stmt], outer: Constants) -> Constants:
    constants = dict(outer)
    for node in body:
        if isinstance(node, ast.Assign):
            constants[ast.unparse(node.targets[0])] = _words(node.value, constants)
    return constants


def _words(node: ast.expr, constants: Constants) -> list[str]:
    match node:
        case ast.Constant(value=str(text)):
            return [text[:1000]]
        case ast.Starred(value=inner):
            return _words(inner, constants)
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return list(islice((word for item in items for word in _words(item, constants)), _MOST_WORDS))
        case ast.BoolOp(op=ast.Or(), values=choices):
            return next(filter(None, (_words(each, constants) for each in choices)), [])
        case ast.Attribute(attr="posargs"):
            return constants.get("posargs", [])
        case ast.Name(id=name):
            return constants.get(name, [UNKNOWN])
    return [UNKNOWN]


def asked_pythons(call: Call) -> list[str]:
    in_names = (name.partition("(")[0].rpartition("-")[2] for name in named_sessions(call))
    return [*listed_after(call, "-p", "--python", "--pythons", "-P", "--force-python"), *in_names]


def prepare(tree: Tree, call: Call) -> list[str] | None:
    options = call.before_separator()
    reuses = _REUSES.search(options.text) or _NOXFILE_REUSES.search(tree.text(join(call.directory, "noxfile.py")))
    # With these, the step would not install into an environment that it finds.
    skips = {"-R", "--no-install"}.intersection(options.arguments)
    return [*options.words[1:], "--install-only"] if runs_commands(call) and reuses and not skips else None


def enter(launch: Launch, _call: Call, start: Sequence[str], task: str) -> None:
    """nox cannot run another command in a session's environment, so the environment is put on PATH."""
    name = shlex.quote(task)
    launch.before += [
        " ".join([*launch.words, *start, "--reuse-existing-virtualenvs", "--install-only", "-s", name]),
        f'for bin in "$PWD"/.nox/{name}-*/bin "$PWD"/.nox/{name}/bin; do export PATH="$bin:$PATH"; done',
    ]
    launch.words = []
