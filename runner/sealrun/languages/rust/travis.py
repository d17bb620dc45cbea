"""Rust on Travis CI."""

from sealrun.languages.topics.travis import Defaults, Travis

TRAVIS = Travis(
    names=("rust",),
    version_keys=("rust",),
    version_variable="TRAVIS_RUST_VERSION",
    image="rust",
    defaults=lambda _job: Defaults(script=["cargo build --verbose", "cargo test --verbose"]),
)
