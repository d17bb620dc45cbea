"""A language's source files, as their paths tell: `SOURCES` in `languages/NAME/sources.py`.

Each pattern is a regular expression that is searched for in a file's path. An empty one matches nothing. What holds
for every language, such as a folder named `tests`, is in `languages/sources.py` and need not be repeated.
"""

from dataclasses import dataclass

from sealrun.source.syntax import Grammar


@dataclass(frozen=True)
class Sources:
    """Which files are a language's sources, and which of them are tests."""

    # The endings of the files that coverage and complexity measure, such as `.py`.
    suffixes: tuple[str, ...]
    # The tree-sitter grammars, each with the files that it parses. Other files are compared as plain text.
    grammars: tuple[Grammar, ...] = ()
    # Files that a test runner collects, such as `_test\.go$`. It must name the language's own endings.
    test_files: str = ""
    # Other files that only tests use: helpers, snapshots and their folders, such as `conftest\.py$`.
    test_support: str = ""
    # What the measures leave out, from the project's folder: tests by their names, build scripts and build output.
    # Scripts in a sandbox apply it too, so use only what every regular expression engine reads alike.
    not_product: str = ""
    # Files that configure a project, although they are code or have no telling ending, such as `setup.py`.
    configuration: str = ""
    # Besides the manifests, files that set up development tools and have no effect on the product.
    tool_settings: str = ""
    # Folders below which a folder's name is a package's, and says nothing of its purpose. With
    # `(^|/)src/main/java/`, the files in `src/main/java/com/example` are not taken for examples.
    package_roots: str = ""
    # The whole names of the programs that run a source file given as their argument, such as `node|tsx`.
    interpreters: str = ""
