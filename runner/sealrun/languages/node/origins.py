"""The packages that package.json or a lock file takes from somewhere other than the registry's release of that name."""

from collections.abc import Iterator
from posixpath import basename

from sealrun.languages.node.manifests import DEPENDENCY_SECTIONS
from sealrun.model import regex as re
from sealrun.source.tree import Tree
from sealrun.tools.files import Table, read_json, string, table

_OVERRIDES = (("overrides",), ("resolutions",), ("pnpm", "overrides"), ("pnpm", "patchedDependencies"))
# A range or a tag has none of these.
_ELSEWHERE = re.compile(r"^(?!workspace:|catalog:)(\.|.*[:/]|.*\.tgz$)")
_LAST_NAME = re.compile(r"((?:@[\w.-]+/)?[\w.-]+)(?:@[^/>]*)?$")
_VERSION = re.compile(r"@[~^]?\d[^/]*$")


def origins(tree: Tree, path: str) -> Iterator[tuple[str, str]]:
    name = basename(path)
    if name == "package.json":
        manifest = read_json(tree, path)
        for keys in (*((each,) for each in DEPENDENCY_SECTIONS), *_OVERRIDES):
            yield from _in_section(table(manifest, *keys))
    elif name in ("package-lock.json", "npm-shrinkwrap.json"):
        for place, entry in table(read_json(tree, path), "packages").items():
            _, is_installed, package = place.rpartition("node_modules/")
            yield from _unless_released(package, string(entry, "resolved")) if is_installed else ()
    elif name == "yarn.lock":
        entries = re.findall(r'(?m)^"?(@?[^@\s"]+)@.*:\n  version .*\n  resolved "([^"#]*)', tree.text(path))
        yield from (found for each in entries for found in _unless_released(*each))
    elif name == "pnpm-lock.yaml":
        yield from re.findall(
            r"(?m)^  '?(@?[^@\s']+)@.*:\n    resolution: .*(?:tarball|directory|repo): ([^,}\n]+)", tree.text(path)
        )


def _in_section(section: Table) -> Iterator[tuple[str, str]]:
    pending = list(section.items())
    for key, value in pending:  # grows as it goes
        pending += [(key if inner == "." else inner, each) for inner, each in table(value).items()]
        if isinstance(value, str) and _ELSEWHERE.search(value) and (name := _LAST_NAME.search(key[-300:])):
            yield name[1], _VERSION.sub("", value)


def _unless_released(package: str, address: str) -> Iterator[tuple[str, str]]:
    """Every registry has a release at `NAME/-/FILE`, below its own address."""
    release, has_file, _ = address.replace("%2f", "/").replace("%2F", "/").partition("/-/")
    is_own = release.endswith(f"/{package}") and not release.removesuffix(f"/{package}").rpartition("/")[2].startswith(
        "@"
    )
    if address and not (has_file and is_own and address.startswith("http")):
        yield package, release
