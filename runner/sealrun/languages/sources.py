"""What a file's path tells, over all languages: its language, and whether it is a test, vendored or product code.

There are three questions about tests, because each caller must err on its own safe side:

- `is_test_file`: a runner collects it.
- `is_test_path`: it belongs to the tests. A wrong yes would let product code pass for a change to tests alone.
- `may_be_test_path`: it might. A wrong no would let a repair edit what a test expects.
"""

import posixpath
from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING

from sealrun.languages import registry
from sealrun.languages.manifests import vendored_folders
from sealrun.languages.topics.sources import Sources
from sealrun.languages.topics.syntax import Syntax
from sealrun.model import regex as re
from sealrun.source.syntax import Grammar, parse_with
from sealrun.tools.other_languages import OTHER_LANGUAGES

if TYPE_CHECKING:
    from tree_sitter import Node

_TEST_FOLDERS = "tests?|spec|test[_-]?data|fixtures|e2e"
_TEST_PATHS = rf"(?i:(^|/)({_TEST_FOLDERS}|specs|fixture)/)"
_TEST_DATA_FOLDERS = r"(?i:(^|/)(test[_-]?data|_*fixtures?_*|(tests?|spec)/(data|resources))/)"
_TEST_DATA = r"\.(snap|golden|feature|bats)$|(^|/)(tests?|test_[^/]*|[^/]*_tests?)\.sh$"
# Products have such names too: `src/snapshots/store.go`, `openapi.spec.yaml`.
_POSSIBLE_TEST_FOLDERS = r"(^|/)(snapshots|golden)/"
_POSSIBLE_TEST_DATA = r"\.(test|spec)(-d)?\.\w+$|(^|[/._-])expected([._-][^/]*)?\.(txt|json|out|csv|html|xml|ya?ml)$"
_GENERATED = re.compile(rb"(?m)^\s*(//|#|/?\*).*(Code generated .*DO NOT EDIT|@generated\b|by the protocol buffer)")


def sources() -> Mapping[str, Sources]:
    return registry.records("sources", Sources)


def source_suffixes() -> dict[str, tuple[str, ...]]:
    return {name: each.suffixes for name, each in sources().items()}


def language_of(path: str) -> str | None:
    """The name in the registry of the language that has a grammar for this file."""
    found = _grammar_of(path)
    return found[0] if found else None


def parse(path: str, source: bytes) -> "Node | None":
    """The root, or None without a grammar and for a huge or too deep file. Bad syntax sets the root's `has_error`."""
    found = _grammar_of(path)
    return parse_with(found[1], source) if found else None


def syntax_of(path: str) -> Syntax | None:
    return registry.record(language_of(path), "syntax", Syntax)


def _grammar_of(path: str) -> tuple[str, Grammar] | None:
    name = posixpath.basename(path)
    return _grammars().get(f"/{name}") or _grammars().get(posixpath.splitext(name)[1])


@cache
def _grammars() -> dict[str, tuple[str, Grammar]]:
    """By a file's ending, or by a slash and its whole name."""
    return {
        key: (language, grammar)
        for language, each in sources().items()
        for grammar in each.grammars
        for key in (*grammar.suffixes, *(f"/{name}" for name in grammar.names))
    }


def is_code(path: str) -> bool:
    """Whether it is source in any programming language, known or not. If nothing can read it, callers must say so."""
    return bool(language_of(path)) or path.endswith(_code_suffixes())


@cache
def _code_suffixes() -> tuple[str, ...]:
    others = (ending for each in OTHER_LANGUAGES for ending in each.endings.split())
    return (*(suffix for each in sources().values() for suffix in each.suffixes), *others)


def is_interpreter(program: str) -> bool:
    return bool(registry.any_of(each.interpreters for each in sources().values()).fullmatch(program))


def is_test_file(path: str) -> bool:
    return bool(_test_files().search(path))


def is_test_path(path: str) -> bool:
    return is_test_file(path) or bool(_test_support().search(path))


def is_test_data(path: str) -> bool:
    """Whether it is in a folder of samples for tests, where even a manifest or a settings file is only data."""
    return bool(re.search(outside_packages(_TEST_DATA_FOLDERS), path))


def may_be_test_path(path: str) -> bool:
    return is_test_path(path) or bool(
        re.search(f"{_POSSIBLE_TEST_DATA}|{outside_packages(_POSSIBLE_TEST_FOLDERS)}", path)
    )


@cache
def _test_files() -> re.Pattern[str]:
    return registry.any_of(each.test_files for each in sources().values())


@cache
def _test_support() -> re.Pattern[str]:
    own = (each.test_support for each in sources().values())
    return registry.any_of([outside_packages(_TEST_PATHS), _TEST_DATA, *own])


def is_vendored(path: str) -> bool:
    return bool(_vendored().search(path))


@cache
def _vendored() -> re.Pattern[str]:
    return re.compile(outside_packages(f"(^|/)({'|'.join(vendored_folders())})/"))


def is_product(path: str) -> bool:
    """For a path from its project's folder: it is no test, example, script, setting or vendored file."""
    return not re.search(not_product_pattern(), path)


@cache
def not_product_pattern() -> str:
    """What `is_product` refuses, for scripts in a sandbox."""
    others = f"examples?|benches|benchmarks?|migrations|{'|'.join(vendored_folders())}|third_party|dist|[.][^/]+"
    shared = (
        outside_packages(f"(^|/)({_TEST_FOLDERS}|{others})/"),
        "^(docs?|bench|scripts|build)/",
        "(^|/)(tests?[.][a-z]+|[.][^/]+)$",
    )
    return registry.any_of([*shared, *(each.not_product for each in sources().values())]).pattern


@cache
def outside_packages(folders: str) -> str:
    """A pattern for folders' names, changed so that it does not match below any language's `package_roots`."""
    roots = "|".join(filter(None, (each.package_roots for each in sources().values())))
    return f"^(?:(?!{roots}).)*?(?:{folders})" if roots else folders


def is_generated(content: bytes) -> bool:
    return bool(_GENERATED.search(content[:1500]))
