"""How Node's test runners report their tests. One preload, `reporters/hooks/node_preload.cjs`, serves them all."""

from collections.abc import Callable

from sealrun.model import regex as re
from sealrun.model.reported_tests import REPORTER_FOLDER
from sealrun.tools.calls import Call
from sealrun.tools.catalog import late
from sealrun.tools.record import Tool
from sealrun.tools.roles import Reporter

_RUNNERS = ("ava", "jasmine", "jest", "mocha", "playwright", "tap", "tape", "test", "vitest")
_HOOKS = (
    *(f"node_{name}.cjs" for name in ("preload", "environment", "report", *_RUNNERS)),
    *("node_start.sh", "node_wrapper.sh", "bun_wrapper.sh"),
)
_START = f"sealrun_hooks={REPORTER_FOLDER}; . {REPORTER_FOLDER}/node_start.sh"
_FLAGS = late("reporters.node:flags")


def _unless(operands: str = "", flags: str = "") -> Callable[[Call], bool]:
    """Patterns for the first operands, and for the flags, with which a runner does something other than run tests."""

    def expected(call: Call) -> bool:
        is_other = bool(operands and re.fullmatch(operands, call.first_operand))
        return not (is_other or any(re.fullmatch(f"(?:{flags or '-h'})(?:=.*)?", each) for each in call.arguments))

    return expected


def _reporter(name: str, expected: Callable[[Call], bool]) -> Reporter:
    return Reporter(
        name, late("reporters.lines:read_lines"), expected=expected, hooks=_HOOKS, start=_START, flags=_FLAGS
    )


def _never(_call: Call) -> bool:
    return False


JEST = _reporter(
    "jest",
    _unless(flags="-v|--init|--list-?[tT]ests|--show-?[cC]onfig|--clear-?[cC]ache|--collect-?[tT]ests|--watch.*"),
)
VITEST = _reporter(
    "vitest", _unless("list|init|bench|complete|typecheck", "-v|--merge-?[rR]eports|--clearCache|--list-?[tT]ags")
)
MOCHA = _reporter("mocha", _unless("init", "-V|--(?:list-)?(?:reporters|interfaces)"))
AVA = _reporter("ava", _unless("reset-cache|debug", "--reset-cache"))
JASMINE = _reporter("jasmine", _unless("init|examples|help|version|enumerate", "-v"))
TAP = _reporter(
    "tap",
    _unless(
        "report|replay|repl|build|plugin|config|list|versions?|help|dump-config|debug|-",
        "-|-v|--versions|--dump-config|--parser-version|--coverage-report|--check-coverage|--changed|-n",
    ),
)
# With the permission model, Node may not read the preload.
NODE_TEST = _reporter("node-test", _unless(flags="--(?:experimental-)?(?:permission|policy)"))
# For tools that start Node's runner in a way of their own.
ON_NODE_TEST = _reporter("node-test", _never)
# tape does nothing until a file declares a test.
TAPE = _reporter("tape", _never)
# The project may have a use of its own for PW_TEST_REPORTER.
PLAYWRIGHT = _reporter("playwright", _never)
# It reports only through a wrapper on PATH, which a `bun` among the project's dependencies comes before.
BUN = Reporter("bun", late("reporters.node:read_bun"), expected=_never, hooks=_HOOKS, start=_START, flags=_FLAGS)

TOOLS: tuple[Tool, ...] = ()
