"""Tells a project's own code from its tests, examples, settings and generated files."""

from sealrun.model import regex as re

SUFFIXES = {
    "python": (".py",),
    "node": (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte"),
    "go": (".go",),
    "rust": (".rs",),
    "ruby": (".rb",),
}
# For a path from the project's folder. Python and JavaScript read it alike.
NOT_PRODUCT = "|".join(
    [
        r"(^|/)(tests?|spec|__tests__|__mocks__|testdata|fixtures|e2e|examples?|benches|benchmarks?|migrations)/",
        r"(^|/)(node_modules|vendor|third_party|dist|[.][^/]+)/",
        r"^(docs?|bench|scripts|build|target|db/migrate)/",
        r"(^|/)(test_[^/]*[.]py|tests?[.][a-z]+|conftest[.]py|[.][^/]+)$",
        r"(_test[.](py|go|rb)|_spec[.]rb|[.](test|test-d|spec|bench|stories|config|min|d)[.][cm]?[jt]sx?)$",
        r"^(setup[.]py|noxfile[.]py|manage[.]py|build[.]rs|gems[.]rb|[Gg](ulp|runt)file[.]js|db/schema[.]rb)$",
    ]
)
_GENERATED = re.compile(rb"(?m)^\s*(//|#|/?\*).*(Code generated .*DO NOT EDIT|@generated\b|by the protocol buffer)")


def is_product(path: str) -> bool:
    return not re.search(NOT_PRODUCT, path)


def is_generated(content: bytes) -> bool:
    return bool(_GENERATED.search(content[:1500]))
