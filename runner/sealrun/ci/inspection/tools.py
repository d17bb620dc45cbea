"""Which known check a call is, and the folder that it is about."""

from functools import lru_cache

from sealrun.ci.inspection.follow import program_of
from sealrun.languages.node.scripts import tool_kind
from sealrun.languages.registry import languages
from sealrun.model import regex as re
from sealrun.model.plan import Kind
from sealrun.source.tree import Tree
from sealrun.tools.calls import Call
from sealrun.tools.files import folder_of, join, upwards, within

# Checks that belong to no stack.
GENERAL = {
    **dict.fromkeys(("shellcheck", "actionlint", "yamllint", "typos", "hadolint", "zizmor", "vale"), Kind.LINT),
    **dict.fromkeys(("shfmt", "clang-format", "taplo", "mdformat"), Kind.FORMAT),
    "bats": Kind.TESTS,
    "ctest": Kind.TESTS,
}
_NO_SUITE = (
    "--collect-only", "--co", "--collectonly", "--fixtures", "--markers", "--setup-plan", "--listTests",
    "--showConfig", "--list", "-list", "--dry-run", "--no-run", "--exit-zero", "--print-config", "--show-settings",
)  # fmt: skip
_ALIASES = {"py.test": "pytest", "mypy.stubtest": "stubtest", "django-admin": "django", "_mocha": "mocha"}
_GO_TOOLS = {"vet": "vet", "fmt": "gofmt"}


def subcommand(call: Call) -> str:
    return next((word for word in call.arguments if not word.startswith(("+", "-"))), "")


def tool_of(call: Call) -> str:
    program = program_of(call)
    if program == "go":
        return _GO_TOOLS.get(subcommand(call), "go")
    if program == "cargo" and subcommand(call) == "doc":
        return "rustdoc"
    if any(word.endswith("manage.py") for word in call.argv[:2]):
        return "django"
    return "go" if program in ("gotestsum", "richgo", "gotest") else _ALIASES.get(program, program.removesuffix(".js"))


def judges_nothing(call: Call) -> bool:
    """Whether a check's tool is only asked to list or compile, or its findings are ignored."""
    flags = {word.partition("=")[0] for word in call.arguments}
    return call.tolerated or not flags.isdisjoint(_NO_SUITE) or (call.starts("go", "test") and "-c" in flags)


def check_of(tree: Tree, call: Call) -> tuple[Kind, str] | None:
    """Its kind and its stack, if it is a known tool. The kind is `custom` where it is no check of its usual kind."""
    for stack in languages():
        if kind := tool_kind(call) if stack.name == "node" else stack.kind_of(tree, call):
            return Kind.CUSTOM if judges_nothing(call) else kind, stack.name
    if call.program in ("go", "cargo") and subcommand(call) in ("test", "build", "check", "vet", "clippy", "doc"):
        # Such as a build for another processor, a benchmark, or tests that are only compiled.
        stack_name = "go" if call.program == "go" else "rust"
        if judges_nothing(call) or subcommand(call) == "doc":
            return Kind.CUSTOM, stack_name
        kinds = {"build": Kind.BUILD, "check": Kind.TYPES, "vet": Kind.TYPES, "clippy": Kind.LINT}
        return kinds.get(subcommand(call), Kind.CUSTOM), stack_name
    if general := GENERAL.get(program_of(call)):
        return Kind.CUSTOM if judges_nothing(call) else general, ""
    return None


@lru_cache(maxsize=64)
def _project_folders(tree: Tree, stack_name: str) -> set[str]:
    patterns = [pattern for stack in languages() if stack.name == stack_name for pattern in stack.manifests[:4]]
    return {
        folder_of(path) for each in patterns for path in (tree.named_like(each) if "*" in each else tree.named(each))
    }


def folders_about(tree: Tree, call: Call, stack: str, fallback: str) -> list[str]:
    """The project that it runs in, unless its arguments all name another."""
    if not within(call.directory, ".") or not tree.under(call.directory):
        return [fallback]
    folders = _project_folders(tree, stack)

    def owner(path: str) -> str | None:
        return next((folder for folder in upwards(path) if folder in folders), None)

    words = (re.sub(r"/\.\.\.$|::.*", "", word.partition("=")[2] or word) for word in call.arguments)
    paths = (join(call.directory, word) for word in words if word != ".")
    named = sorted({found for path in paths if (path in tree or tree.under(path)) and (found := owner(path))})
    home = owner(call.directory)
    return named if len(named) == 1 or (named and home is None) else [home or call.directory]
