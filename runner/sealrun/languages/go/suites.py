"""Go's tests, examples and fuzz targets."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from sealrun.languages.topics.suites import Definition, Suites
from sealrun.source.syntax import field_text, walk

if TYPE_CHECKING:
    from tree_sitter import Node


def _definitions(root: "Node") -> Iterator[Definition]:
    for node in walk(root, "function_declaration"):
        if (name := field_text(node, "name")).startswith(("Test", "Example", "Fuzz", "test")) and name != "TestMain":
            # `testName` is the usual name for a body that several tests share.
            yield Definition(name, (node,), is_single=name[0].isupper())


SUITES = Suites(
    declaration=r"^func ((?:Test|Example|Fuzz)\w*)",
    skip=r"\.Skip(?:f|Now)?\(|^//go:build|func TestMain",
    skip_marker=r"\b(?:t|b|f|tb|tt|\w+\.T\(\))\.Skip(?:f|Now)?\(|^[ \t]*Skip\(|\b[FPX](?:It|Describe|Context)\(",
    definitions=_definitions,
    load_errors=r"\[(build|setup) failed\]",
    assertion_errors=r"^ *--- FAIL",
    # A line inside `import (…)`.
    preamble=r'\s*"[\w./-]+"$',
    assertion_calls=r"^(?:require\.[A-Z]|(?:t|b|tb|f)\.(?!Run\b|Log|Helper|Parallel|TempDir|Cleanup|test\b))",
    failures=r"t\.(Error|Fatal|Fail)",
    examples=r"^[ \t]*// *(?:Unordered o|O)utput:.*(?:\n[ \t]*//.*)*",
    skip_words=r"\bTestMain\b|\.Skip\w*\b",
    escapes=r"\btesting\.Testing\b|^//go:build.*|^// \+build.*",
    bypasses="go:build",
)
