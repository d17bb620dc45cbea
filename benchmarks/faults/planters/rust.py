import re
import tomllib
from collections.abc import Iterator

from benchmarks.faults.planters.site import Change, Planter, Site

NEW_METHODS: dict[tuple[int, ...], str] = {(1, 70): "is_some_and", (1, 82): "is_none_or"}
FAILURE = 'assert_eq!("planted".len(), 0);'


def _root(site: Site) -> list[str]:
    usual = [site.path(name) for name in ("src/lib.rs", "src/main.rs")]
    return [name for name in usual if name in site.checkout.sizes] or site.files(r"\.rs$")


def _add(site: Site, code: str) -> Iterator[Change]:
    """Clippy wants the module of tests to stay last."""
    yield from site.replace(_root(site)[:1], r"(?=\n#\[cfg\(test\)\]\nmod tests \{)|\Z", f"\n{code}\n")


def _adding(code: str) -> Planter:
    return lambda site: _add(site, code)


def _oldest(site: Site) -> Iterator[Change]:
    for method in site.too_new(NEW_METHODS):
        body = f"    value.{method}(|number| number > 1)"
        yield from _add(site, f"/// Planted.\npub fn planted(value: Option<u8>) -> bool {{\n{body}\n}}")


def _feature(site: Site) -> Iterator[Change]:
    if "--no-default-features" in site.commands:
        features = tomllib.loads(site.checkout.read(site.path("Cargo.toml"))).get("features", {})
        conditions = [f'not(feature = "{name}")' for name in features.get("default", [])]
    else:
        conditions = [
            f'feature = "{name}"' for name in re.findall(r"--features[ =]\W?(?:\S*,)?([\w-]+)", site.commands)
        ]
    for condition in conditions:
        yield from _add(site, f'#[cfg({condition})]\ncompile_error!("planted");')


PLANTERS: dict[str, Planter] = {
    "suite": lambda site: site.inversions(site.product(r"src/.*\.rs$")),
    "test": _adding(f"#[test]\nfn planted() {{\n    {FAILURE}\n}}"),
    "doctest": _adding(f"/// ```\n/// {FAILURE}\n/// ```\npub fn planted() {{}}"),
    "oldest": _oldest,
    "format": _adding("/// Planted.\npub fn   planted( ) {}"),
    "lint": _adding("/// Planted.\npub const PLANTED: f64 = 3.14159;"),
    "docs": _adding("/// See [`planted_nowhere`].\npub fn planted() {}"),
    "feature": _feature,
    "program": lambda site: site.replace(_root(site), r"fn main\(\) \{\n", rf"\g<0>    {FAILURE}\n", "panicked"),
}
