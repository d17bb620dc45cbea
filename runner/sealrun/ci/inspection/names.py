"""The kind of check that a name promises, for a task whose tools are not known."""

from sealrun.model import regex as re
from sealrun.model.plan import Kind

_SUITES = "unit|integration|e2e|functional|acceptance|smoke|regression|doc|all|the|ci|fast|slow|full"
_PYTHONS = r"py(py)?[\d.]*t?|3\.\d+t?"
_TASKS = {
    Kind.TYPES: r"((check|test|lint)-)?(types?|typing|type-?check(ing)?|check-?types|tsc|typescript|mypy|pyright)",
    Kind.FORMAT: r"((check|test|lint)-)?(format(ting)?|fmt|prettier)(-check)?",
    Kind.LINT: r"((check|test|run)-)?(lint(ers?|ing)?|style|flake8|pep8)|lint-(?!staged|commit|fix).+",
    Kind.BUILD: r"build|compile",
    Kind.TESTS: rf"((run-?)?(({_SUITES})-?)*(tests?|specs?|pytest|test-?suite)|{_PYTHONS})(-.+)?|unit",
}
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


def task_kind(name: str) -> Kind | None:
    name = re.sub(r"[:_ ]", "-", re.sub(r"\.(sh|bash|py|rb|[cm]?[jt]s)$", "", name[:100].lower()))
    kind = next((kind for kind, pattern in _TASKS.items() if re.fullmatch(pattern, name)), None)
    return None if kind is Kind.TESTS and _AROUND_TESTS.search(name) else kind


def step_kind(name: str) -> Kind | None:
    """From a step's own name, such as "Run unit tests"."""
    words = " ".join(re.findall(r"[\w.+#-]+", name[:100].lower().partition("(")[0]))
    words = re.split(r" (?:with|on|for|using|against|in) ", words)[0]
    if _STEP.fullmatch(words) and not _AROUND_TESTS.search(words) and not _NOT_RUNNING.match(words):
        return Kind.TESTS
    kind = task_kind(words.removeprefix("run "))
    return None if kind is Kind.TESTS else kind
