"""The dependencies that a pom.xml, a Gradle script or a version catalog declares, each as `GROUP:NAME`."""

from collections.abc import Iterator
from functools import lru_cache

from sealrun.languages.topics.dependencies import Declared, Dependencies
from sealrun.model import regex as re
from sealrun.source.tree import Tree
from sealrun.tools.files import first, folder_of, read_toml, table, upwards
from sealrun.tools.pom import read_pom, resolved, text_at

CATALOG = "gradle/libs.versions.toml"
_COMMENT = re.compile(r"(?m)^[ \t]*(?://|/?\*).*")
_CONFIGURATION = re.compile(
    r"\b(\w*(?:[iI]mplementation|Only|Processor|Api|Compile|Runtime)|api|compile|runtime|classpath|kapt|ksp|shadow)"
    r"""(?: +|\(\s*|["'][(,]\s*)((?:,\s*|\$\{[\w.]*\}|[^\n,;{}])*)"""
)
_COORDINATES = re.compile(
    r"""["']([\w.-]+):([\w.-]+)[:"'@]|group *[:=] *["']([\w.-]+)["'],\s*name *[:=] *["']([\w.-]+)"""
)
_ALIAS = re.compile(r"\blibs\.[\w.]*\w")
_NO_PACKAGE = re.compile(r"\(?(?:platform|enforcedPlatform|projects?|rootProject|testFixtures\(project|sourceSets)\b")
_NOT_SHIPPED = re.compile(r"(?i)test|jmh|compileOnly|processor|classpath|kapt|ksp|development")


def declared(tree: Tree, path: str) -> list[Declared]:
    if path.rpartition("/")[2] == "pom.xml":
        return list(_in_pom(tree, folder_of(path)))
    if path.endswith((".gradle", ".gradle.kts")):
        catalog = next(filter(None, (first(tree, each, CATALOG) for each in upwards(folder_of(path)))), "")
        found = _in_script(_COMMENT.sub("", tree.text(path)))
        return [(_libraries(tree, catalog).get(name, name), is_needed) for name, is_needed in found]
    # The script that uses a catalog's entry says whether the product needs it.
    return [(name, False) for name in _libraries(tree, path).values()] if path.endswith(".versions.toml") else []


def _in_pom(tree: Tree, folder: str) -> Iterator[Declared]:
    """`dependencyManagement` only sets versions."""
    pom = read_pom(tree, folder)
    for holder in (pom, *pom.iterfind("profiles/profile")):
        for each in holder.iterfind("dependencies/dependency"):
            group, name = (resolved(written := text_at(each, key), pom) or written for key in ("groupId", "artifactId"))
            if not _is_own(tree, group, name):
                yield f"{group}:{name}", text_at(each, "scope") != "test"


def _is_own(tree: Tree, group: str, name: str) -> bool:
    groups = _own_artifacts(tree).get(name, set())
    return group in groups or (bool(groups) and group.startswith("${"))


@lru_cache(maxsize=4)
def _own_artifacts(tree: Tree) -> dict[str, set[str]]:
    """The groups of the repository's modules, by their names."""
    found: dict[str, set[str]] = {}
    for pom in (read_pom(tree, folder_of(path)) for path in tree.named("pom.xml")):
        group = text_at(pom, "groupId") or text_at(pom, "parent/groupId")
        found.setdefault(text_at(pom, "artifactId"), set()).add(group)
    return found


def _in_script(text: str) -> Iterator[Declared]:
    """A script is a program. Where it gives no coordinates, its expression is the name, as `libs.guava` is."""
    for configuration, arguments in _CONFIGURATION.findall(text):
        names = [":".join(filter(None, parts)) for parts in _COORDINATES.findall(arguments)]
        names += [each.removesuffix(".get") for each in _ALIAS.findall(arguments) if ".versions." not in each]
        if not _NO_PACKAGE.match(arguments):
            names = names or re.findall(r"""^[("' ]*([\w$][\w$:.{}-]*(?:\("[\w.-]+"\))?)""", arguments)
            yield from ((name, not _NOT_SHIPPED.search(configuration)) for name in names)


@lru_cache(maxsize=16)
def _libraries(tree: Tree, catalog: str) -> dict[str, str]:
    """By what a script calls them, such as `libs.commons.io`."""
    libraries, found = table(read_toml(tree, catalog), "libraries"), {}
    for alias, value in libraries.items():
        entry = table(libraries, alias)
        spelled = (
            value if isinstance(value, str) else entry.get("module") or f"{entry.get('group')}:{entry.get('name')}"
        )
        found[f"libs.{re.sub('[-_]', '.', alias)}"] = ":".join(str(spelled).split(":")[:2])
    return found


DEPENDENCIES = Dependencies(
    read=lambda file: declared(file.tree, file.path),
    is_readable=lambda file: not file.path.endswith("pom.xml") or bool(read_pom(file.tree, folder_of(file.path)).tag),
    bare_lists=r"\.versions\.toml$",
    toolchains={
        "java|jdk|openjdk": r"java|jdk|jvm|maven\.compiler|<(release|source|target)>|(source|target)Compatibility",
    },
    version_prefixes=("java", "jdk"),
)
