"""What a Maven or Gradle project's files say about how to call its build tool."""

import shlex
from collections.abc import Iterator
from functools import lru_cache

from sealrun.model import regex as re
from sealrun.source.tree import EXECUTABLE, Tree
from sealrun.tools.calls import Call
from sealrun.tools.catalog import tool_for
from sealrun.tools.files import first, folder_of, join, relative, upwards
from sealrun.tools.pom import module_folders, plugin, read_pom, text_at
from sealrun.tools.tasks.task import Budget, Line, Task

GRADLE_SCRIPTS = ("build.gradle", "build.gradle.kts")
GRADLE_SETTINGS = ("settings.gradle.kts", "settings.gradle")
GRADLE_WRAPPER = "gradle/wrapper/gradle-wrapper.properties"
_COMMENT = re.compile(r"(?m)^[ \t]*(?://|/?\*).*")


def is_maven(tree: Tree, folder: str) -> bool:
    """A project with both builds is checked with Maven's."""
    return join(folder, "pom.xml") in tree


def maven(tree: Tree, folder: str) -> str:
    return f"{_wrapper(tree, folder, 'mvnw', '.mvn/wrapper/maven-wrapper.properties') or 'mvn'} -B"


def gradle(tree: Tree, folder: str) -> str:
    return _wrapper(tree, folder, "gradlew", GRADLE_WRAPPER, "gradle/wrapper/gradle-wrapper.jar") or "gradle"


def _wrapper(tree: Tree, folder: str, name: str, *needed: str) -> str:
    """One that was committed from Windows may lack its mode, or have line ends that `sh` cannot read."""
    path = join(folder, name)
    if path not in tree or not all(join(folder, each) in tree for each in needed) or b"\r" in (tree.read(path) or b""):
        return ""
    return f"./{name}" if tree.entries[path].mode == EXECUTABLE else f"bash {name}"


def wrapper_version(tree: Tree, path: str) -> str:
    """The release in a gradle-wrapper.properties, or "" for a distribution of the project's own."""
    found = re.findall(
        r"(?m)^ *distributionUrl *[=:].*/gradle-([0-9][0-9.]{0,20})-(?:bin|all)\.zip\s*$", tree.text(path)
    )
    return str(found[-1]) if found else ""


@lru_cache(maxsize=16)
def gradle_scripts(tree: Tree, folder: str) -> dict[str, str]:
    """The text of each script below the folder, by path, without its lines of comment."""
    paths = (path for path in tree.under(folder) if path.endswith((".gradle", ".gradle.kts")))
    own = (path for path in paths if not re.search(r"(^|/)src/\w*[tT]est", relative(path, folder)))
    return {path: _COMMENT.sub("", tree.text(path)) for path in own}


def in_gradle_scripts(tree: Tree, folder: str, pattern: str) -> bool:
    return any(re.search(pattern, text) for text in gradle_scripts(tree, folder).values())


def uses_plugin(tree: Tree, folder: str, name: str) -> bool:
    """Whether the whole project is checked with `checkstyle` or `spotless`."""
    if is_maven(tree, folder):
        artifacts = (f"maven-{name}-plugin", f"{name}-maven-plugin")
        return any(plugin(read_pom(tree, folder), each) is not None for each in artifacts)
    return in_gradle_scripts(tree, folder, rf"""(?m)^\s*{name}\s*(?:\{{|$)|(?:id|plugin)\W{{1,4}}{name}["']""")


def checkstyle_command(tree: Tree, folder: str) -> str:
    if not is_maven(tree, folder):
        return f"{gradle(tree, folder)} --continue checkstyleMain checkstyleTest"
    # Older releases of the plugin want the other modules' classes.
    compiles = " test-compile" * (len(module_folders(tree, folder)) > 1)
    return f"{maven(tree, folder)}{compiles} {_goals(tree, folder, 'maven-checkstyle-plugin', 'checkstyle')}"


def spotless_command(tree: Tree, folder: str) -> str:
    if not is_maven(tree, folder):
        return f"{gradle(tree, folder)} --continue spotlessCheck"
    return f"{maven(tree, folder)} {_goals(tree, folder, 'spotless-maven-plugin', 'spotless')}"


def _goals(tree: Tree, folder: str, artifact: str, prefix: str) -> str:
    """Settings inside an execution apply only if the command names it. Checkstyle would otherwise use Sun's rules."""
    declared = plugin(read_pom(tree, folder), artifact)
    executions = declared.findall("executions/execution[configuration]") if declared is not None else []
    ids = [text_at(each, "id") or "default" for each in executions if "check" in (e.text for e in each.iter("goal"))]
    return shlex.join([f"{prefix}:check@{each}" for each in ids] or [f"{prefix}:check"])


def test_command(tree: Tree, file: str) -> str:
    """For the outermost build around a test's file."""
    folders = upwards(folder_of(file))
    folder = next(
        (each for each in reversed(folders) if first(tree, each, "pom.xml", *GRADLE_SETTINGS, *GRADLE_SCRIPTS)), "."
    )
    return f"{maven(tree, folder) if is_maven(tree, folder) else gradle(tree, folder)} test"


def default_goal(tree: Tree, call: Call, _budget: Budget) -> Iterator[Task]:
    """What `mvn` runs when it is given no goal."""
    tool = tool_for(call)
    if not tool or call.operands(tool.valued) or call.values("-f", "--file") or {"-v", "--version"} & {*call.arguments}:
        return
    goals = text_at(read_pom(tree, call.directory), "build/defaultGoal").split()
    if goals and not any(each.startswith("-") for each in goals):
        yield Task("", [Line(f"{call.text} {shlex.join(goals)}", call.inside(join(call.directory, "pom.xml")))])
