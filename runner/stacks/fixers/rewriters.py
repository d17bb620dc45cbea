"""Linters, formatters and compilers in their rewriting form, with only the fixes that they call safe."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from runner.model.plan import Kind, Step
from runner.source.tree import Tree
from runner.stacks.automation.calls import Call
from runner.stacks.cargo import without_toolchain
from runner.stacks.files import relative, within
from runner.stacks.fixers.base import Fixer, programs_of
from runner.stacks.go_tools import FORMATTERS

_MOST_FILES = 1000
_CARGO = "--allow-dirty --allow-staged --allow-no-vcs --broken-code"
_CARGO_CHOICES = ("--features", "-F", "--package", "-p", "--exclude", "--manifest-path")
_CARGO_SWITCHES = ("--workspace", "--all", "--all-features", "--no-default-features", "--all-targets")
_GO_IMPORTS = re.compile(r"\.go:\d+:\d+: (?:undefined: [a-z]\w*$|\S+ imported (?:as \S+ )?and not used)", re.MULTILINE)
# The newest release needs a recent Go; the other one builds with any that has an image.
_GET_GOIMPORTS = " || ".join(f"go install {FORMATTERS['goimports']}@{version}" for version in ("latest", "v0.24.1"))


@dataclass(frozen=True)
class _Form:
    add: str
    drop: str = ""
    # The files that it may be given, as a pattern.
    reads: str = ""


_PYTHON, _GO = r"\.(pyi?|ipynb)$", r"\.go$"
_RUBY_UNSAFE = "-A --autocorrect-all --auto-correct-all --fix-unsafely --parallel -P"
_FORMS = {
    "ruff check": _Form(
        "--fix --no-unsafe-fixes", "--no-fix --no-fix-only --diff --unsafe-fixes --add-noqa --statistics", _PYTHON
    ),
    "ruff format": _Form("", "--check --diff", _PYTHON),
    "black": _Form("", "--check --diff", _PYTHON),
    "isort": _Form("", "--check --check-only -c --diff --df", _PYTHON),
    **dict.fromkeys(
        ("eslint", "xo", "standard", "semistandard", "ts-standard", "neostandard", "oxlint", "stylelint"),
        _Form("--fix", "--fix-dry-run"),
    ),
    "prettier": _Form("--write", "-c --check -l --list-different"),
    **dict.fromkeys(("biome check", "biome lint", "biome format"), _Form("--write", "--unsafe")),
    **dict.fromkeys(("gofmt", "goimports", "gofumpt"), _Form("-w", "-d -l", _GO)),
    "go fmt": _Form(""),
    "golangci-lint run": _Form("--fix"),
    "cargo fmt": _Form("", "--check"),
    "cargo clippy": _Form(f"--fix {_CARGO}"),
    "rubocop": _Form("-a", _RUBY_UNSAFE),
    "standardrb": _Form("--fix", _RUBY_UNSAFE),
}
_SAME_AS = {"biome ci": "biome check", "ruff": "ruff check"}


def rewriters(tree: Tree, step: Step, log: str, files: Sequence[str]) -> Iterator[Fixer]:
    """`files` are those that the failure points at."""
    for call in programs_of(tree, step):
        call = without_toolchain(call) if call.program == "cargo" else call
        if fixer := _rewriter(call, step, files) or _compiler(call, step, log, files):
            yield fixer


def _rewriter(call: Call, step: Step, files: Sequence[str]) -> Fixer | None:
    known = (*_FORMS, *_SAME_AS)
    called = next((name for name in sorted(known, key=len, reverse=True) if call.starts(*name.split())), None)
    if called is None:
        return None
    name = _SAME_AS.get(called, called)
    form = _FORMS[name]
    words = [word for word in call.without(*form.drop.split()).words[len(called.split()) :] if "$" not in word]
    if call.opaque and not name.startswith(("cargo", "golangci")):
        # It was given its files by another program.
        words += _given(files, call.directory, form.reads) or ["."]
    added = [flag for flag in form.add.split() if flag not in words]
    return Fixer(name, " ".join([*_launcher(call, step), name, *added, *words]), call.directory)


def _launcher(call: Call, step: Step) -> list[str]:
    if call.launcher[:2] == ("bundle", "exec"):
        return ["bundle", "exec"]
    if call.launcher[-1:] == ("-m",):
        return [shlex.join(call.launcher[-2:])]
    # Package scripts have the project's tools on their path, as under Yarn's Plug'n'Play nothing else has.
    return [f"$(command -v {call.program} >/dev/null || echo yarn run)"] if "yarn " in (step.command or "") else []


def _given(files: Sequence[str], directory: str, pattern: str) -> list[str]:
    own = [path for path in files if within(path, directory) and re.search(pattern, path)]
    return [shlex.quote(f"./{relative(path, directory)}") for path in own[:_MOST_FILES]]


def _compiler(call: Call, step: Step, log: str, files: Sequence[str]) -> Fixer | None:
    if call.program == "cargo" and call.arguments[:1] in (["build"], ["check"], ["test"]) and "not compile" in log:
        own = replace(call, words=call.words[: call.words.index("--")]) if "--" in call.words else call
        chosen = [word for flag in _CARGO_CHOICES for value in own.values(flag) for word in (flag, value)]
        chosen += [word for word in own.arguments if word in _CARGO_SWITCHES]
        return Fixer("cargo fix", f"cargo fix {_CARGO} {shlex.join(chosen)}".rstrip(), call.directory)
    if call.program == "go" and step.kind is not Kind.FORMAT and _GO_IMPORTS.search(log):
        given = _given(files, call.directory, _GO)
        return (
            Fixer("goimports", f"goimports -w {' '.join(given)}", call.directory, (), _GET_GOIMPORTS) if given else None
        )
    return None
