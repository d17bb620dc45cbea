"""cargo's commands: the defaults, and which kind of check a call is."""

from dataclasses import replace

from runner.model.plan import Kind
from runner.source.tree import Tree
from runner.stacks.automation.calls import Call
from runner.stacks.versions import is_prerelease

_KINDS = {"build": Kind.BUILD, "check": Kind.TYPES, "clippy": Kind.LINT, "fmt": Kind.FORMAT, "test": Kind.TESTS}
_HOST = "x86_64-unknown-linux-gnu"
_PLUGINS = ("nextest", "hack", "llvm-cov", "tarpaulin", "all-features")
DEFAULTS = {
    Kind.BUILD: "cargo build",
    Kind.TYPES: "cargo check",
    Kind.LINT: "cargo clippy",
    Kind.FORMAT: "cargo fmt --all --check",
    Kind.TESTS: "cargo test --no-fail-fast",
}


def without_toolchain(call: Call) -> Call:
    """Without `+toolchain`, which needs rustup."""
    return replace(
        call, words=tuple(word for index, word in enumerate(call.words) if index != 1 or not word.startswith("+"))
    )


def toolchain_of(call: Call) -> str:
    return call.words[1][1:] if call.words[1].startswith("+") else call.job.versions.get("rust", "")


def kind_of(_tree: Tree, call: Call) -> Kind | None:
    if call.program != "cargo" or not (arguments := without_toolchain(call).arguments):
        return None
    if set(call.values("--target")) - {_HOST} or "-Z" in call.text or {"--no-run", "--bench"}.intersection(arguments):
        return None
    if arguments[0] == "doc":
        return Kind.LINT if "-D" in call.env.get("RUSTDOCFLAGS", "") and not is_prerelease(toolchain_of(call)) else None
    if arguments[0] not in _PLUGINS:
        return _KINDS.get(arguments[0])
    if {"clean", "report", "show-env", "list", "archive"}.intersection(arguments[1:2]):
        return None
    named = next((_KINDS[word] for word in arguments[1:] if word in _KINDS), None)
    return named or (None if arguments[0] in ("hack", "all-features") else Kind.TESTS)
