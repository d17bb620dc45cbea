"""JavaScript and TypeScript's source files."""

from sealrun.languages.topics.sources import Sources
from sealrun.source.syntax import Grammar

ENDING = r"[.][cm]?[jt]sx?$"

SOURCES = Sources(
    suffixes=(".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte"),
    grammars=(
        Grammar("tree_sitter_javascript", (".js", ".mjs", ".cjs", ".jsx")),
        Grammar("tree_sitter_typescript", (".ts", ".mts", ".cts"), function="language_typescript"),
        Grammar("tree_sitter_typescript", (".tsx",), function="language_tsx"),
    ),
    test_files=rf"([._-](test|spec)|(^|/)((tests?|__tests__)/.*|test)){ENDING}",
    test_support=rf"(^|/)(__tests__|__mocks__|__snapshots__)/|([.]test-d|[-_]tests){ENDING}",
    not_product=rf"(^|/)(__tests__|__mocks__)/|[.](test|test-d|spec|bench|stories|config|min|d){ENDING}"
    r"|^[Gg](ulp|runt)file[.]js$",
    configuration=r"(^|/)[.]\w+rc[.][cm]?js$|[.]config[.][cm]?[jt]s$",
    tool_settings=r"(^|/)([tj]sconfig|(eslint|jest|vitest|prettier)[.]config)",
    interpreters="node|tsx|bun",
)
