"""Rust's source files."""

from sealrun.languages.topics.sources import Sources
from sealrun.source.syntax import Grammar

SOURCES = Sources(
    suffixes=(".rs",),
    grammars=(Grammar("tree_sitter_rust", (".rs",)),),
    test_files=r"(^|/)tests/.*[.]rs$",
    test_support=r"(^|[/_-])tests?[.]rs$",
    not_product=r"^target/|^build[.]rs$",
    configuration=r"(^|/)rust-toolchain$",
)
