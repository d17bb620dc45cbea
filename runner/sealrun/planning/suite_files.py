"""Which of a change's files belong to the tests as a whole. A name is not enough to tell.

Both mistakes let a bug through. A helper that is taken for product code can be weakened unseen. Product code that is
taken for a test hides its change from the base's tests.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from posixpath import basename

from sealrun.languages.embedded_tests import examples_in_document, share_of_tests
from sealrun.languages.file_roles import Role, role_of
from sealrun.languages.import_graph import ImportGraph, imports_of
from sealrun.languages.manifests import is_manifest, manifests
from sealrun.languages.sources import is_code, is_product, is_test_file, is_test_path, may_be_test_path, parse
from sealrun.languages.suites import declares_tests, suite_pattern, suites_of
from sealrun.model import regex as re
from sealrun.model.plan import Kind
from sealrun.planning.check_config_files import classify, sections_of
from sealrun.planning.mentions import Mentions
from sealrun.source.syntax import MAX_PARSED
from sealrun.source.tree import Tree, parents
from sealrun.tools.files import dig, folder_of
from sealrun.tools.settings import read_sections

_WORD = re.compile(r"\w+")
_FOR_TESTS = re.compile(
    r"(?i)(^|/)_*((tests?|spec)[-_.]?(util|helper|support|kit|lib|setup|common)\w*|setup[-_.]?tests?)_*[/.]"
)
# Products have such names too.
_MAYBE_FOR_TESTS = re.compile(r"(?i)test|helper|util|support|common|assert|expect|match|mock|fake|stub|harness|check")
_ASSERTS = r"\b(assert|expect)\w*[ .!(]|\bAssertionError\b|\btesting\.TB?\b"
# In a runner's settings: what it loads before the tests.
_LOADED = re.compile(r"(?i)\b(?:setup\w*|globalSetup|require|preload|helpers)\b[\"']?\s*[:=]\s*(\[[^\]]{0,1000}|.*)")
_USUAL_FOLDER = re.compile(r"(^|/)tests?/")
_VERSION_FILE = re.compile(r"(?i)(^|/)\.?version(\.\w+)?$")


def suite_files(fork: Tree, head: Tree, changed: Sequence[str]) -> Iterator[str]:
    """A file that the base has is judged by how the base uses it, which the change cannot sway."""
    added = [path for path in changed if path not in fork]
    before, after = _Uses(fork, [path for path in changed if path in fork]), _Uses(head, added)
    for path in changed:
        if _is_for_tests(before if path in fork else after, path) or _loses_an_example(fork, head, path):
            yield path
    yield from _in_place_of_packages(before, head, added)


class _Uses:
    """How one tree's product and tests use some of its files. Nothing is read until a file is in doubt."""

    def __init__(self, tree: Tree, paths: Sequence[str]) -> None:
        self.tree, self._paths = tree, paths
        self.graph = ImportGraph(tree)

    @cached_property
    def tests(self) -> list[str]:
        return [path for path in self.tree.entries if is_code(path) and role_of(path) is Role.TEST]

    @cached_property
    def _product(self) -> list[str]:
        sources = (path for path in self.tree.entries if role_of(path) is Role.SOURCE and is_product(path))
        return [path for path in sources if not _FOR_TESTS.search(path)]

    @cached_property
    def named_by_tests(self) -> Mentions:
        return Mentions(self.tree, self.tests)

    @cached_property
    def named_by_product(self) -> Mentions:
        return Mentions(self.tree, self._product)

    @cached_property
    def imported_by_tests(self) -> set[str]:
        return self._imported_by(self.tests)

    @cached_property
    def imported_by_product(self) -> set[str]:
        return self._imported_by(self._product)

    @cached_property
    def loaded_by_runners(self) -> Mentions:
        def read(path: str) -> str:
            # Outside the tools' sections, a manifest may name the product under the same keys.
            sections = (dig(read_sections(self.tree, path), *each.split(".")) for each in sections_of(basename(path)))
            return " ".join(
                _LOADED.findall(
                    json.dumps([*sections], indent=0, default=str) if is_manifest(path) else self.tree.text(path)
                )
            )

        return Mentions(
            self.tree, [path for path in self.tree.entries if is_manifest(path) or _is_settings(path)], read
        )

    @cached_property
    def tested_names(self) -> set[str]:
        """`cart`, if there is a `test_cart.py` or a `cart.spec.js`."""
        names = (_stem(path) for path in self.tests if is_test_file(path))
        return {re.sub(r"^test_|[-_](test|spec)$", "", each) for each in names}

    def _imported_by(self, importers: Iterable[str]) -> set[str]:
        """Only the files that may name one of the changed ones are parsed."""
        code = [path for path in self._paths if is_code(path)]
        folders = set(map(folder_of, code))
        names = {word for path in code for word in _WORD.findall(f"{_stem(path)} {basename(folder_of(path))}")}
        near = (path for path in importers if folder_of(path) in folders or not names.isdisjoint(self.words(path)))
        return {each for path in near for each in self.graph.imports(path)}

    def words(self, path: str) -> list[str]:
        return _WORD.findall(self.tree.text(path)) if self.tree.entries[path].size <= MAX_PARSED else []


def _is_for_tests(uses: _Uses, path: str) -> bool:
    if not is_code(path):
        return _is_data_for_tests(uses, path)
    if not is_test_path(path):
        return _is_helper(uses, path)
    # Where tests stand in source files, the product declares their modules too.
    suites = suites_of(path)
    if suites and suites.tests_in_sources and (_USUAL_FOLDER.search(path) or is_test_path(basename(path))):
        return True
    return declares_tests(uses.tree, path) or path not in uses.imported_by_product


def _is_helper(uses: _Uses, path: str) -> bool:
    """Or a file of tests that the runner's settings name."""
    tree = uses.tree
    if role_of(path) is Role.VENDORED or tree.entries[path].size > MAX_PARSED:
        return False

    def asserts() -> bool:
        return bool(suite_pattern(lambda each: each.frameworks, _ASSERTS).search(tree.text(path)))

    if _FOR_TESTS.search(path):
        return (bool(_FOR_TESTS.search(basename(path))) and asserts()) or path not in uses.imported_by_product
    if uses.loaded_by_runners.has_file(path) and _stem(path) not in uses.tested_names:
        return path not in uses.imported_by_tests and path not in uses.imported_by_product
    suites = suites_of(path)
    if suites and not suites.tests_in_sources and share_of_tests(tree, path) > 0.5 and uses.graph.imports(path):
        return path not in uses.imported_by_product
    is_likely = _MAYBE_FOR_TESTS.search(f"{basename(folder_of(path))}/{basename(path)}") and asserts()
    if not is_likely or _stem(path) in uses.tested_names:
        return False
    return path in uses.imported_by_tests and path not in uses.imported_by_product


def _is_data_for_tests(uses: _Uses, path: str) -> bool:
    if _USUAL_FOLDER.search(path):
        return True
    if may_be_test_path(path):
        return not uses.named_by_product.has_file(path)
    # A test may compare the code with its manifest or its version file, and those change together.
    is_plain = role_of(path) in (Role.CONFIG, Role.EXAMPLE, Role.OTHER)
    if not is_plain or is_manifest(path) or classify(path) or _VERSION_FILE.search(path):
        return False
    return uses.named_by_tests.has_file(path) and not uses.named_by_product.has_file(path)


def _is_settings(path: str) -> bool:
    return bool((found := classify(path)) and found[0] == "settings" and Kind.TESTS in found[1])


def _loses_an_example(fork: Tree, head: Tree, path: str) -> bool:
    if path not in fork or is_code(path) or fork.entries[path].size > MAX_PARSED:
        return False
    return not {*examples_in_document(fork, path)} <= {*examples_in_document(head, path)}


def _in_place_of_packages(base: _Uses, head: Tree, added: Sequence[str]) -> Iterator[str]:
    """The new files that an import in the base's tests would find, where it used to find an installed package."""
    fork, installed = base.tree, {name for each in manifests().values() for name in each.vendored}
    yield from (
        path for path in added if any(basename(each) in installed and not fork.under(each) for each in parents(path))
    )
    modules = {path for path in added if (imports := imports_of(path)) and imports.has_search_path}
    if not (modules := {path for path in modules if not is_test_path(path)}):
        return
    known = {part for path in fork.entries for part in _parts(path)}
    names = {part for path in modules for part in _parts(path)} - known
    for test in base.tests:
        imports = imports_of(test)
        if imports and not names.isdisjoint(base.words(test)) and (root := parse(test, fork.read(test) or b"")):
            wanted = names & {each.module.replace("/", ".").partition(".")[0] for each in imports.read(root)}
            found = modules.intersection(imports.files(head, test, root))
            yield from (path for path in found if not wanted.isdisjoint(_parts(path)))


def _stem(path: str) -> str:
    return basename(path).partition(".")[0]


def _parts(path: str) -> list[str]:
    return [*path.split("/")[:-1], _stem(path)]
