"""Selects tests in Maven's Surefire and Failsafe, and in Gradle's test tasks."""

from collections.abc import Sequence
from dataclasses import replace

from sealrun.model import regex as re
from sealrun.source.tree import Tree
from sealrun.tools.calls import Call
from sealrun.tools.catalog import tool_for
from sealrun.tools.files import first, relative, upwards, within
from sealrun.tools.jvm_builds import GRADLE_SETTINGS
from sealrun.tools.selectors.base import Invocation, Pick, dropping, operands

# `com.example.CartTest.adds(int)[1]`, or from an older Surefire `adds(com.example.CartTest)`.
_CLASS = re.compile(r"\w+(?:\[.*\])?\((\w+\.[\w.$]+)\)|((?:[a-z_]\w*\.)*[A-Z][\w$]*)(?:[.#].*)?")
_INTEGRATION_TEST = re.compile(r"(?:^|/)IT[^/]*\.java$|IT(?:Case)?\.java$")
_SOURCE_SET = re.compile(r"(?:^|/)src/(\w+)/(?:java|kotlin|groovy)/")
_ALLOW_NONE = ("-DfailIfNoTests=false", "-Dsurefire.failIfNoSpecifiedTests=false")


def read_test_name(text: str, tree: Tree, directory: str) -> Pick | None:
    if not (found := _CLASS.fullmatch(text)):
        return None
    name = found[1] or found[2]
    ending = f"/{name.partition('$')[0].replace('.', '/')}.java"
    files = [path for path in tree.named(ending.rpartition("/")[2]) if f"/{path}".endswith(ending)]
    files = [path for path in files if within(path, directory)] or files
    return Pick(files[0], "" if text == name else text) if len(files) == 1 else None


def _filters(found: Invocation, picks: Sequence[Pick]) -> list[tuple[str, str]] | None:
    """Each as a class, with its package and perhaps a wildcard for those inside it, and a method or ""."""
    filters = []
    for pick in picks:
        if not pick.file.endswith(".java"):
            return None
        package = re.search(r"(?m)^package +([\w.]+)", found.tree.text(pick.file))
        outer = (f"{package[1]}." if package else "") + pick.file.rpartition("/")[2].removesuffix(".java")
        # A failure of the class itself, as in its set-up, names no method.
        is_method = re.fullmatch(r"\w+", pick.title) and re.search(rf"\b{pick.title}\s*\(", found.tree.text(pick.file))
        method = pick.title if is_method else ""
        filters += [(outer, method), *[(f"{outer}$*", method)] * ("@Nested" in found.tree.text(pick.file))]
    return list(dict.fromkeys(filters))


def _goals(call: Call) -> list[int]:
    tool = tool_for(call)
    return operands(call, tool.valued if tool else ())


def maven_test(found: Invocation, picks: Sequence[Pick]) -> str | None:
    """Other modules have no such test, which must not fail them. The phases after the tests are left out."""
    if not (filters := _filters(found, picks)):
        return None
    names = ",".join(f"{name}#{method}*" if method else name for name, method in filters)
    call = dropping(found.call, _goals(found.call))
    call = replace(call, words=tuple(word for word in call.words if not re.match(r"""["']?-D(it\.)?test=""", word)))
    integration = [bool(_INTEGRATION_TEST.search(each.file)) for each in picks]
    if not any(integration):
        return found.command(call, "test", f"-Dtest={names}", *_ALLOW_NONE)
    if not all(integration):
        return None
    others = ("-Dtest=None", "-Dit.failIfNoSpecifiedTests=false", "-Dfailsafe.failIfNoSpecifiedTests=false")
    return found.command(call, "verify", f"-Dit.test={names}", *others, *_ALLOW_NONE)


def gradle_test(found: Invocation, picks: Sequence[Pick]) -> str | None:
    """A filter that matches nothing fails its task, so each goes only to the task of its own project and source set."""
    if found.call.values("-p", "--project-dir"):
        return None
    by_task: dict[str, list[str]] = {}
    for pick in picks:
        task, filters = _gradle_task(found, pick.file), _filters(found, [pick])
        if not (task and filters):
            return None
        by_task.setdefault(task, []).extend(
            f"--tests={name}.{method}" if method else f"--tests={name}" for name, method in filters
        )
    call = found.call.without(valued=("--tests",))
    return found.command(
        dropping(call, _goals(call)), *(word for task, own in by_task.items() for word in (task, *own))
    )


def _gradle_task(found: Invocation, file: str) -> str | None:
    """None unless the project's path is the same as its folder's, as it is by default."""
    tree, source_set = found.tree, _SOURCE_SET.search(file)
    root = next(
        (each for each in upwards(found.call.directory) if first(tree, each, *GRADLE_SETTINGS)), found.call.directory
    )
    if not source_set or not within(file, root):
        return None
    folder = file[: source_set.start()] or "."
    if folder == root:
        return f":{source_set[1]}"
    settings = tree.text(first(tree, root, *GRADLE_SETTINGS) or "")
    path = relative(folder, root).replace("/", ":")
    is_plain = re.search(rf"""["']:?{re.escape(path)}["']""", settings) and not re.search(
        r"\)\.name\b|it\.name", settings
    )
    return f":{path}:{source_set[1]}" if is_plain else None
