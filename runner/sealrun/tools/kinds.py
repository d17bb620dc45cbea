"""What a call is, by its tool's record: the kinds of check that it holds, an install, or only a description."""

from dataclasses import replace

from sealrun.model import regex as re
from sealrun.model.plan import Kind
from sealrun.tools.calls import Call
from sealrun.tools.catalog import tool_for, tool_named
from sealrun.tools.record import Kinds, Tool

# With one of these a check's tool only lists or compiles, or cannot fail.
_NO_CHECK = (
    "--collect-only", "--co", "--collectonly", "--fixtures", "--markers", "--setup-plan", "--listTests",
    "--showConfig", "--list", "-list", "--dry-run", "--no-run", "--exit-zero", "--print-config", "--show-settings",
)  # fmt: skip
_INSTALLS_NOTHING = ("--check", "--dry-run")
_VERSION_FLAGS = ("--version", "--help", "-V", "-VV", "-vV", "-Vv")


def identify(call: Call) -> tuple[Tool | None, Call]:
    """The tool and its own call. For `python manage.py test`, those are Django and `manage.py test`."""
    tool = tool_for(call)
    if tool and tool.interpreter and call.arguments:
        name = call.arguments[0].rpartition("/")[2]
        if (inner := tool_named(name)) and (inner.script, inner.language) == (name, tool.language):
            return inner, replace(call, words=call.words[1:])
    return tool, call


def kinds_of(call: Call) -> Kinds:
    """The kinds that its record gives it, in the order of its goals. There are none unless it is a known check."""
    tool, call = identify(call)
    if tool is None:
        return ()
    goals = call.operands(tool.valued) if tool.goals else ()
    kinds = tuple(
        kind for goal in goals for each in tool.goals if re.fullmatch(each, goal) for kind in tool.goals[each]
    )
    if kind := tool.subcommands.get(call.subcommand) or (None if kinds else tool.kind):
        kinds = (kind,)
    return tuple(dict.fromkeys(tool.refine(call, kinds) if tool.refine else kinds))


def checked_kinds(call: Call) -> Kinds:
    """The same, but `custom` where the call only lists or compiles, or its failure is ignored."""
    kinds = kinds_of(call)
    flags = (word.partition("=")[0] for word in call.arguments)
    return (Kind.CUSTOM,) if kinds and (call.tolerated or any(flag in _NO_CHECK for flag in flags)) else kinds


def main_kind(call: Call, language: str) -> Kind | None:
    """The kind of check that a call runs on a project of this language. Of several, the tests come first."""
    tool, own = identify(call)
    if tool is None or tool.language != language or (tool.is_native and not tool.is_native(own)):
        return None
    kinds = [kind for kind in kinds_of(call) if kind is not Kind.CUSTOM]
    return Kind.TESTS if Kind.TESTS in kinds else next(iter(kinds), None)


def label_of(call: Call) -> str:
    """What labels and check ids call its tool."""
    tool, call = identify(call)
    if tool is None:
        return call.name
    is_alias = call.name == tool.script or not {call.name, f"{call.name} {call.subcommand}"}.isdisjoint(tool.aliases)
    return tool.labels.get(call.first_operand) or tool.labels.get("") or (tool.name if is_alias else call.name)


def starts_with(pattern: str, words: list[str]) -> bool:
    """Whether a record's pattern matches the first of these words, each of them whole."""
    return bool(pattern and re.match(rf"({pattern})( |$)", " ".join(words[:3])))


def installer(call: Call) -> Tool | None:
    """The call's tool, if the call installs something."""
    tool = tool_for(call)
    if tool is None:
        return None
    if any(flag in call.arguments for flag in tool.install_flags):
        return tool
    if not tool.installs or any(flag in call.arguments for flag in _INSTALLS_NOTHING):
        return None
    return tool if starts_with(tool.installs, call.before_separator().operands(tool.valued)) else None


def describes(call: Call) -> bool:
    """Whether it only prints a version, a help text or settings."""
    own = [word for word in call.arguments if not word.startswith("+")]
    if call.starts("command", "-v"):
        return True
    asks = any(word in _VERSION_FLAGS for word in own) and all(word.startswith("-") for word in own[1:])
    # `node cli.js --version` runs the project's own code.
    if asks and not re.search(r"[./]", own[0]):
        return True
    tool = tool_named(call.program)
    return bool(tool and tool.describes and re.match(tool.describes, " ".join(own[:2])))
