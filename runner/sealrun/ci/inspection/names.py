"""The kind of check that a name promises, for a task whose tools are not known."""

from functools import cache

from sealrun.model import regex as re
from sealrun.model.plan import Kind
from sealrun.tools.catalog import all_tools, union

_SUITES = "unit|integration|e2e|functional|acceptance|smoke|regression|doc|all|the|ci|fast|slow|full"
# These come before or after a suite, as in `test-deps` or `py311-docs`.
_AROUND_TESTS = re.compile(
    r"\b(deps|dependencies|install\w*|setup|prep\w*|clean\w*|build|compile|data|fixtures?|env|reports?|results?|docs?"
    r"|lint|style|typing|types|mypy|format|fmt|upload|publish|release|pypi|packag\w+|version|list|matrix|image"
    r"|perf|bench\w*|fuzz|watch)\b"
)
_STEP = re.compile(
    r"((run|execute|running) )?((the|all) )?([\w.+#-]+ ){0,2}?(tests|test suite|specs)\b.*|(run )?test(ing)?"
)
_NOT_RUNNING = re.compile(r"(generate|download|check|find|split|skip|collect|start|stop|set|get|create|lint|verify)\b")


@cache
def _task_patterns() -> dict[Kind, re.Pattern[str]]:
    def named_after(kind: Kind) -> str:
        return union(name for tool in all_tools() if tool.kind is kind for name in tool.task_names)

    types, formats, lint, tests = map(named_after, (Kind.TYPES, Kind.FORMAT, Kind.LINT, Kind.TESTS))
    suites = union(tool.tasks.suite_names for tool in all_tools() if tool.tasks)
    patterns = {
        Kind.TYPES: rf"((check|test|lint)-)?(types?|typing|type-?check(ing)?|check-?types|{types})",
        Kind.FORMAT: rf"((check|test|lint)-)?(format(ting)?|fmt|{formats})(-check)?",
        Kind.LINT: rf"((check|test|run)-)?(lint(ers?|ing)?|style|{lint})|lint-(?!staged|commit|fix).+",
        Kind.BUILD: r"build|compile",
        Kind.TESTS: rf"((run-?)?(({_SUITES})-?)*(tests?|specs?|{tests}|test-?suite)|{suites})(-.+)?|unit",
    }
    return {kind: re.compile(pattern) for kind, pattern in patterns.items()}


@cache
def _script_extension() -> re.Pattern[str]:
    return re.compile(rf"\.(sh|bash|{union(tool.interpreter.extension for tool in all_tools() if tool.interpreter)})$")


def task_kind(name: str) -> Kind | None:
    name = re.sub(r"[:_ ]", "-", _script_extension().sub("", name[:100].lower()))
    kind = next((kind for kind, pattern in _task_patterns().items() if pattern.fullmatch(name)), None)
    return None if kind is Kind.TESTS and _AROUND_TESTS.search(name) else kind


def step_kind(name: str) -> Kind | None:
    """From a step's own name, such as "Run unit tests"."""
    words = " ".join(re.findall(r"[\w.+#-]+", name[:100].lower().partition("(")[0]))
    words = re.split(r" (?:with|on|for|using|against|in) ", words)[0]
    if _STEP.fullmatch(words) and not _AROUND_TESTS.search(words) and not _NOT_RUNNING.match(words):
        return Kind.TESTS
    kind = task_kind(words.removeprefix("run "))
    return None if kind is Kind.TESTS else kind
