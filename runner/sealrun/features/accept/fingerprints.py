"""The commands and files that make up a proof at one commit, with the files' hashes."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence

from sealrun.features.accept.steps import picks_for
from sealrun.languages import registry
from sealrun.languages.sources import is_interpreter, is_test_file, may_be_test_path, parse
from sealrun.languages.suites import implicit_files, inline_tests
from sealrun.languages.topics.suites import Suites
from sealrun.model import regex as re
from sealrun.model.acceptance import Criterion, Fingerprint, Proof
from sealrun.model.limits import KIB
from sealrun.model.plan import Step
from sealrun.source.syntax import text_of
from sealrun.source.tree import Tree
from sealrun.tools.calls import Call, Job
from sealrun.tools.files import existing, join, matching
from sealrun.tools.launchers import strip_launchers
from sealrun.tools.shell.commands import split

Contents = Mapping[str, bytes | None]

_SCRIPT_RUNNER = re.compile(r"(ba|da|z)?sh|perl|source|\.")
_LARGEST_TEXT = 256 * KIB
_COMPARERS = ("grep", "egrep", "test", "[", "[[", "diff", "cmp", "jq")
_NAMED_AS_A_CHECK = re.compile(r"test|spec|check|verif|proof|prove|accept|smoke|e2e|expect|golden", re.IGNORECASE)


def fingerprint(criterion: Criterion, steps: Sequence[Step], tree: Tree) -> tuple[Fingerprint, Contents]:
    """The fingerprint, and the content of each of its files."""
    proof = criterion.proof
    contents = dict(
        sorted([*_named(proof, tree), *_tests(proof, tree), *_scripts(proof, tree)], key=lambda each: each[0])
    )
    hashes = {path: None if data is None else hashlib.sha256(data).hexdigest() for path, data in contents.items()}
    # The command that starts the server is no part of an HTTP proof.
    commands = [f"{proof.http.method} {proof.http.path}"] if proof.http else [str(each.command) for each in steps]
    return Fingerprint(criterion, tuple(commands), hashes), contents


def texts_of(contents: Contents) -> dict[str, str]:
    """The files that are small enough, and text, to be kept in the record."""
    return {
        path: data.decode(errors="backslashreplace")
        for path, data in contents.items()
        if data is not None and len(data) <= _LARGEST_TEXT and b"\0" not in data
    }


def _named(proof: Proof, tree: Tree) -> Iterator[tuple[str, bytes | None]]:
    for pattern in proof.files or ():
        path = join(proof.directory, pattern)
        found = [path] if path in tree else tree.under(path) or matching(tree, proof.directory, pattern)
        yield from ((each, tree.read(each)) for each in found or [path])


def _tests(proof: Proof, tree: Tree) -> Iterator[tuple[str, bytes | None]]:
    for file in {pick.file for name in proof.tests for pick in picks_for(name, proof.directory, tree) if pick.file}:
        yield from _test_file(file, tree)


def _test_file(file: str, tree: Tree) -> Iterator[tuple[str, bytes | None]]:
    data = tree.read(file)
    # Where tests stand in the file that they test, the rest of it must be free to change.
    if data and not may_be_test_path(file) and (root := parse(file, data)) and (tests := inline_tests(file, root)):
        yield f"{file}#tests", "\n".join(map(text_of, tests)).encode()
    else:
        yield file, data
    yield from ((each, tree.read(each)) for each in implicit_files(tree, file))


def _scripts(proof: Proof, tree: Tree) -> Iterator[tuple[str, bytes | None]]:
    if not proof.command or proof.files is not None:
        return
    calls = list(split(proof.command, Call((), proof.directory, "", Job(""))))
    # Where the command itself checks a program's output, that program is under test and is no part of the proof.
    checks_output = any(each.program in _COMPARERS for each in calls)
    for call in calls:
        scripts = (each.manifest_scripts(tree, call) for each in registry.records("suites", Suites).values())
        for place, inner in next(filter(None, scripts), [("", [call])]):
            if place:
                yield place, json.dumps([each.text for each in inner], indent=0).encode()
            for each in inner:
                yield from _files_of_call(strip_launchers(each), tree, checks_output=checks_output)


def _files_of_call(call: Call, tree: Tree, *, checks_output: bool) -> Iterator[tuple[str, bytes | None]]:
    words = [word for word in call.argv if not word.startswith("-")]
    run = words[1:2] if _SCRIPT_RUNNER.fullmatch(call.program) or is_interpreter(call.program) else words[:1]
    if call.program in ("make", "just"):
        yield from ((each, tree.read(each)) for each in existing(tree, call.directory, "Makefile", "justfile"))
    for word in words:
        path = join(call.directory, word.partition("::")[0])
        if path in tree and may_be_test_path(path):
            yield from _test_file(path, tree)
        elif path in tree and (_NAMED_AS_A_CHECK.search(path) or (word in run and not checks_output)):
            yield path, tree.read(path)
        elif path != ".":
            yield from (each for file in tree.under(path) if is_test_file(file) for each in _test_file(file, tree))
