"""Ruby's source files."""

from sealrun.languages.topics.sources import Sources
from sealrun.source.syntax import Grammar

_TEST_SUFFIX = r"_(test|spec)[.]rb$"

SOURCES = Sources(
    suffixes=(".rb",),
    grammars=(Grammar("tree_sitter_ruby", (".rb", ".rake", ".gemspec", ".ru"), ("Gemfile", "Rakefile")),),
    test_files=rf"{_TEST_SUFFIX}|(^|/)(test_[^/]*|tests)[.]rb$",
    # `test_*.rb` is still measured: outside the test folders it is mostly a library's own, as `lib/a/test_case.rb` is.
    not_product=rf"{_TEST_SUFFIX}|^db/migrate/|^(gems|db/schema)[.]rb$",
    configuration=r"(^|/)[Rr]akefile$",
    tool_settings=r"(^|/)[Rr]akefile$",
    interpreters="ruby",
)
