"""Selects tests in `cargo test`."""

from collections.abc import Sequence
from dataclasses import replace

from sealrun.model import regex as re
from sealrun.source.tree import Tree
from sealrun.tools.files import join
from sealrun.tools.selectors.base import Invocation, Pick, dropping, from_root, operands

_DOCTEST = re.compile(r"(\S+) - (.*?) ?\(line \d+\).*")
_RUST_TEST = re.compile(
    r"#\[(?:\w+::)*\w*test\w*[^\n]*?\]\s*(?:#\[(?:[^\n#]|#[^\[\n])*?\]\s*)*(?:pub )?(?:async )?fn (\w+)"
)
_TARGETS = ("--lib", "--bins", "--tests", "--examples", "--benches", "--all-targets", "--doc")
_HARNESS_VALUED = ("--test-threads", "--skip", "--format", "--color", "-Z")


def cargo_test(found: Invocation, picks: Sequence[Pick]) -> str | None:
    if not all(each.file.endswith(".rs") for each in picks if each.file):
        return None
    words = found.call.words
    split = words.index("--") if "--" in words else len(words)
    own, harness = replace(found.call, words=words[:split]), replace(found.call, words=("--", *words[split + 1 :]))
    # Only the named binaries are then compiled.
    binaries = [_test_binary(found, each.file) for each in picks]
    if all(binaries):
        own = own.without(*_TARGETS, valued=("--test", "--bin", "--example"))
        own = replace(own, words=(*own.words, *dict.fromkeys(f"--test={name}" for name in binaries)))
    filters = [[each.name] if each.name else _RUST_TEST.findall(found.tree.text(each.file)) for each in picks]
    if all(binaries) and not all(each.name for each in picks):
        filters = []
    elif not all(filters):
        return None
    harness = dropping(harness.without("--exact"), operands(harness.without("--exact"), _HARNESS_VALUED))
    names = dict.fromkeys(name for each in filters for name in each)
    if any(name.startswith("-") for name in names):
        return None
    return found.command(replace(own, words=(*own.words, *harness.words)), *names)


def _test_binary(found: Invocation, file: str) -> str | None:
    """The target that cargo makes of a file in a package's `tests` folder, unless the manifest names its own."""
    match = re.fullmatch(r"(?:(.*)/)?tests/([\w-]+)\.rs", file)
    manifest = found.tree.text(join(match[1] or ".", "Cargo.toml")) if match else ""
    return match[2] if match and manifest and not re.search(r"autotests|\[\[test\]\]", manifest) else None


def read_doctest_name(text: str, tree: Tree, directory: str) -> Pick | None:
    doctest = _DOCTEST.fullmatch(text)
    return Pick(from_root(tree, directory, doctest[1]) or "", doctest[2]) if doctest else None
