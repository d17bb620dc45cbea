"""Go's source files."""

from sealrun.languages.topics.sources import Sources
from sealrun.source.syntax import Grammar

_TEST_FILES = r"_test[.]go$"

SOURCES = Sources(
    suffixes=(".go",),
    grammars=(Grammar("tree_sitter_go", (".go",)),),
    test_files=_TEST_FILES,
    not_product=_TEST_FILES,
)
