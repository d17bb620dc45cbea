"""cargo's commands: which kind of check each is, and its form without rustup or plugins."""

import re
from dataclasses import replace

from runner.model.plan import Kind
from runner.source.tree import Tree
from runner.stacks.adoption import is_prerelease
from runner.stacks.automation.calls import Call, quoted

_KINDS = {"build": Kind.BUILD, "check": Kind.TYPES, "clippy": Kind.LINT, "fmt": Kind.FORMAT, "test": Kind.TESTS}
_HOST = "x86_64-unknown-linux-gnu"
_SELECTING = ("--features", "-F", "--package", "-p", "--exclude", "--manifest-path")
_SELECTS_ALONE = ("--workspace", "--all", "--all-features", "--no-default-features", "--all-targets", "--locked")
WHOLE_WORKSPACE = re.compile(r" --(workspace|all)( |$)")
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


def without_plugin(kind: Kind, call: Call) -> list[Call]:
    """The same packages and features through cargo alone, and without what only CI knows."""
    call = without_toolchain(call)
    if call.arguments[0] not in _PLUGINS and not call.opaque:
        return [call]
    chosen = [word for flag in _SELECTING for value in call.values(flag) if "$" not in value for word in (flag, value)]
    chosen += [word for word in call.arguments if word in _SELECTS_ALONE]
    lints = call.argv[call.argv.index("--") :] if kind is Kind.LINT and "--" in call.argv else []
    lints = [word for word in lints if "$" not in word]
    # A walk over the features includes the run with all of them, unless it is limited.
    walks = {"--feature-powerset", "--each-feature", "all-features"}.intersection(call.arguments)
    limited = re.search(r"--(depth|skip|mutually-exclusive|(exclude|include)(-all)?-features)", call.text)
    variants = [chosen, *([[*chosen, "--all-features"]] if walks and not limited else [])]
    return [replace(call, words=quoted([*DEFAULTS[kind].split()[:2], *each, *lints]), via=None) for each in variants]


def widens(call: Call) -> bool:
    """Whether it tests packages or features that plain `cargo test` leaves out."""
    more = call.values("-p", "--package") or WHOLE_WORKSPACE.search(call.text) or "--all-features" in call.arguments
    return bool(more) and not is_prerelease(toolchain_of(call)) and "--ignored" not in call.arguments


def check_command(kind: Kind, call: Call) -> str:
    call = without_toolchain(call).without("--fix", "--allow-dirty", valued=("--message-format", "--color", "--target"))
    if kind is Kind.FORMAT and "--check" not in call.arguments:
        return call.adding("--check", at=2).text
    return call.adding(*(["--no-fail-fast"] if kind is Kind.TESTS else []), at=2).text
