"""Python's source files."""

from sealrun.languages.topics.sources import Sources
from sealrun.source.syntax import Grammar

SOURCES = Sources(
    suffixes=(".py",),
    grammars=(Grammar("tree_sitter_python", (".py", ".pyi")),),
    test_files=r"(^|/)(test_[^/]*|[^/]*_test|tests)[.]py$",
    test_support=r"(^|/)conftest[.]py$|[.]ambr$",
    not_product=r"(^|/)(test_[^/]*|conftest)[.]py$|_test[.]py$|^(setup|noxfile|manage)[.]py$",
    configuration=r"(^|/)(setup|noxfile)[.]py$",
    tool_settings=r"(^|/)tox[.]ini$|requirements",
    interpreters=r"python[\d.]*",
)
