"""Which of Python's tools a call runs, and which kind of check that is."""

from sealrun.model import regex as re
from sealrun.model.plan import Kind
from sealrun.source.tree import Tree
from sealrun.tools.calls import Call

# These have no default command, so they count only where CI's own can be read.
_PLAIN_LINTERS = ("pyflakes", "pycodestyle", "pydocstyle", "bandit", "codespell", "vulture")
_RUNNER_SCRIPT = re.compile(r"(\./)?(tests?/)?run_?tests\.py")
KINDS = {
    **dict.fromkeys(("pytest", "py.test", "unittest"), Kind.TESTS),
    **dict.fromkeys(("mypy", "pyright", "basedpyright", "ty", "pyrefly", "stubtest"), Kind.TYPES),
    **dict.fromkeys(("flake8", "pylint"), Kind.LINT),
    **dict.fromkeys(_PLAIN_LINTERS, Kind.LINT),
    **dict.fromkeys(("black", "isort"), Kind.FORMAT),
}


def tool_of(call: Call) -> str:
    aliases = {"py.test": "pytest", "mypy.stubtest": "stubtest", "django-admin": "django"}
    return aliases.get(call.program) or re.split("[@=]", call.program)[0]


def kind_of(_tree: Tree, call: Call) -> Kind | None:
    tool = tool_of(call)
    if tool == "ruff":
        return Kind.FORMAT if call.arguments[:1] == ["format"] else Kind.LINT
    if tool in ("uv", "poetry", "pdm", "hatch", "flit") and call.arguments[:1] == ["build"]:
        return Kind.BUILD
    if tool in ("build", "pyproject-build") and call.launcher:
        return Kind.BUILD
    if runs_own_runner(call) or (tool == "django" and call.arguments[:1] == ["test"]):
        return Kind.TESTS
    if call.opaque and tool in (*_PLAIN_LINTERS, "stubtest"):
        return None
    return KINDS.get(tool)


def runs_own_runner(call: Call) -> bool:
    """`manage.py test`, or a script such as `runtests.py`."""
    words = call.argv[1:] if call.program.startswith("python") else call.argv
    if words and words[0].rpartition("/")[2] == "manage.py":
        return words[1:2] == ["test"]
    return bool(words and _RUNNER_SCRIPT.fullmatch(words[0])) and not call.opaque
