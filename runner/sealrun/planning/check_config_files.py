"""Which files decide what checks do, from the tools' records and the languages' pin files."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache

from sealrun.languages.manifests import is_manifest
from sealrun.languages.registry import languages
from sealrun.model import regex as re
from sealrun.source.tree import Tree
from sealrun.tools.catalog import all_tools
from sealrun.tools.record import EVERY_KIND, TEST_KINDS, Kinds
from sealrun.tools.settings import INI_EXTENSIONS, affected_kinds

# These affect checks only by changing the plan, and the base's plan is compared with the head's separately.
_WORKFLOWS = (
    ".github/workflows/*", ".sealrun/workflows/*", ".gitlab-ci.yml", ".circleci/*", ".travis.yml", ".sealrun.y*ml",
    ".crefft/*",
)  # fmt: skip


@dataclass(frozen=True)
class _Files:
    # As reports show it.
    category: str
    # The kinds of check that they can change.
    kinds: Kinds
    patterns: tuple[str, ...]


def classify(path: str) -> tuple[str, Kinds] | None:
    """The category of a file that is check configuration as a whole, and the kinds of check that it can change."""
    name = path.rpartition("/")[2]
    if not _could_match().search(path):
        return None

    def matches(pattern: str) -> bool:
        return fnmatchcase(f"/{path}", f"*/{pattern}") if "/" in pattern else fnmatchcase(name, pattern)

    found = [each for each in _whole_files() if any(map(matches, each.patterns))]
    if not found:
        return None
    category = found[0].category
    return category, tuple(dict.fromkeys(kind for each in found if each.category == category for kind in each.kinds))


def sections_of(name: str) -> list[str]:
    """The keys of a shared TOML or JSON file that hold tools' settings. Its dependencies are not among them."""
    return list(dict.fromkeys(key for tool in all_tools() for key in tool.settings.sections.get(name, ())))


def restorer_of(name: str) -> Callable[[Tree, Tree, str], tuple[list[str], str]] | None:
    return next((tool.settings.restore[name] for tool in all_tools() if name in tool.settings.restore), None)


@cache
def _could_match() -> re.Pattern[str]:
    """Rules out nearly every file at once, since a change may have very many."""

    def loosely(pattern: str) -> str:
        parts = re.split(r"(\*|\?|\[[^\]]*\])", pattern)
        return "".join(".*" if each == "*" else "." if each[:1] in ("?", "[") else re.escape(each) for each in parts)

    patterns = dict.fromkeys(loosely(pattern) for each in _whole_files() for pattern in each.patterns)
    return re.compile(f"(?:^|/)(?:{'|'.join(patterns)})$", re.DOTALL)


@cache
def _whole_files() -> tuple[_Files, ...]:
    return tuple(each for each in _by_category() if each.patterns)


def _by_category() -> Iterator[_Files]:
    """A file has the first category that it fits."""
    tools = all_tools()
    yield _Files("ci", (), _WORKFLOWS)
    yield _Files("ci", EVERY_KIND, (".github/actions/*", ".pre-commit-config.y*ml"))
    yield _Files("conftest", TEST_KINDS, tuple(name for tool in tools for name in tool.settings.fixtures))
    yield _Files("script", EVERY_KIND, ("verify.sh", *(name for tool in tools for name in tool.settings.scripts)))
    yield _Files("ignore", EVERY_KIND, (".*ignore",))
    for tool in tools:
        own = tool.settings
        ini_files = (name for name in own.sections if name.endswith(INI_EXTENSIONS) and not restorer_of(name))
        yield _Files("settings", affected_kinds(tool), (*own.files, *own.other_files, *ini_files))
    # A manifest may hold a pin too, but its dependencies must stay the head's.
    pins = (name for each in languages() for name in each.versions.pins.own)
    yield _Files("settings", EVERY_KIND, tuple(name for name in pins if not is_manifest(name)))
