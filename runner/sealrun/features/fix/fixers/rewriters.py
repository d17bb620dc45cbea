"""Linters, formatters and compilers in their rewriting form, with only the fixes that they call safe."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from sealrun.ci.inspection.follow import program_of
from sealrun.ci.inspection.plumbing import describes
from sealrun.features.fix.fixers.base import Fixer, Site, after, sites_of
from sealrun.features.fix.fixers.launching import launched
from sealrun.languages.go.linters import FORMATTERS
from sealrun.model import regex as re
from sealrun.model.plan import Kind, Step
from sealrun.source.tree import Tree
from sealrun.tools.calls import Call, quoted
from sealrun.tools.files import relative, within
from sealrun.tools.tasks import hooks

_MOST_FILES = 1000
_CARGO = "--allow-dirty --allow-staged --allow-no-vcs --broken-code"
_CARGO_CHOICES = ("--features", "-F", "--package", "-p", "--exclude", "--manifest-path")
_CARGO_SWITCHES = ("--workspace", "--all", "--all-features", "--no-default-features", "--all-targets")
_VALUED = (*_CARGO_CHOICES, "--target", "--config", "--output-format", "--from-ref", "--to-ref")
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
    for site in sites_of(tree, step):
        call = site.started.call
        if any(hooks.is_hook_runner(each.call) or each.call.starts("hatch", "fmt") for each, _ in site.through):
            continue
        if hooks.runs_hooks(call):
            # Hooks repair what they can as they run.
            named = hooks.named_hooks(call)
            yield launched(site, step, named[0] if len(named) == 1 else "pre-commit", _known(call.words[1:]))
        elif call.starts("hatch", "fmt"):
            yield launched(site, step, "hatch fmt", _known(call.without("--check").words[1:]))
        elif site.started.tasks:
            continue
        elif fixer := _rewriter(site, step, files) or _compiler(site, step, log, files):
            yield fixer


def _known(words: Sequence[str]) -> list[str]:
    """Without those that only the run knows, and the flags that they are the values of."""
    unknown = {at for at, word in enumerate(words) if "$" in word or "`" in word}
    flags = {at - 1 for at in unknown if at and words[at - 1] in _VALUED}
    return [word for at, word in enumerate(words) if at not in unknown | flags]


def _plain(call: Call) -> tuple[Call, list[str]]:
    """The call without a version after its program, and the `+toolchain` that it has."""
    toolchain = [word for word in call.words[1:2] if word.startswith("+") and call.program == "cargo"]
    return replace(call, words=(program_of(call), *call.words[1 + len(toolchain) :])), _known(toolchain)


def _rewriter(site: Site, step: Step, files: Sequence[str]) -> Fixer | None:
    call, toolchain = _plain(site.started.call)
    known = (*_FORMS, *_SAME_AS)
    called = next((name for name in sorted(known, key=len, reverse=True) if call.starts(*name.split())), None)
    if called is None or describes(call):
        return None
    name = _SAME_AS.get(called, called)
    form = _FORMS[name]
    words = _known(call.without(*form.drop.split()).words[len(called.split()) :])
    if call.opaque and not name.startswith(("cargo", "golangci")):
        # It was given its files by another program.
        words += _given(files, call.directory, form.reads) or ["."]
    added = [flag for flag in form.add.split() if flag not in words]
    return launched(site, step, name, [*toolchain, *name.split()[1:], *added, *words])


def _given(files: Sequence[str], directory: str, pattern: str) -> list[str]:
    own = [path for path in files if within(path, directory) and re.search(pattern, path)]
    return [shlex.quote(f"./{relative(path, directory)}") for path in own[:_MOST_FILES]]


def _compiler(site: Site, step: Step, log: str, files: Sequence[str]) -> Fixer | None:
    call, toolchain = _plain(site.started.call)
    if call.program == "cargo" and call.arguments[:1] in (["build"], ["check"], ["test"]) and "not compile" in log:
        own = replace(call, words=call.words[: call.words.index("--")]) if "--" in call.words else call
        chosen = [word for flag in _CARGO_CHOICES for value in own.values(flag) for word in (flag, value)]
        chosen += [word for word in own.arguments if word in _CARGO_SWITCHES]
        return launched(site, step, "cargo fix", [*toolchain, "fix", _CARGO, *_known(quoted(chosen))])
    if call.program == "go" and step.kind is not Kind.FORMAT and _GO_IMPORTS.search(log):
        given = _given(files, call.directory, _GO)
        command = f'PATH="$PATH:$(go env GOPATH)/bin" goimports -w {" ".join(given)}'
        return after((), Fixer("goimports", command, call.directory, (), _GET_GOIMPORTS), step) if given else None
    return None
