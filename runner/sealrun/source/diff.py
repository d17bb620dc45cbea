"""Which files and lines a change adds or alters."""

import tempfile
from collections.abc import Iterable
from itertools import dropwhile
from pathlib import Path

from sealrun.model import regex as re
from sealrun.model.hunks import hunk_lines
from sealrun.source.git import Git, GitError
from sealrun.source.repository import Repository

Ranges = tuple[tuple[int, int], ...]

_PLAIN = ("diff-tree", "-r", "--no-ext-diff", "--no-textconv", "--find-renames", "--diff-filter=d")
_BYTES_OF_PATHS = 100_000


def changed_files(repository: Repository, base: str, commit: str) -> dict[str, str]:
    """The files that were added, altered or moved since the change left the base, each with its earlier path."""
    return _changed_files(repository, _start(repository, base, commit), commit)


def changed_lines(repository: Repository, base: str, commit: str, paths: Iterable[str]) -> dict[str, Ranges]:
    """For those of `paths` that changed since the change left the base: inclusive ranges in the new file."""
    start, wanted = _start(repository, base, commit), set(paths)
    files = {path: before for path, before in _changed_files(repository, start, commit).items() if path in wanted}
    lines: dict[str, Ranges] = {}
    batch: list[str] = []
    size = 0
    for number, (path, before) in enumerate(files.items(), 1):
        batch += dict.fromkeys([before, path])
        size += len(path) + len(before)
        if size > _BYTES_OF_PATHS or number == len(files):
            lines |= _hunks(repository, start, commit, batch)
            batch, size = [], 0
    return {path: lines.get(path, ()) for path in sorted(files)}


def text_diff(before: str, after: str, context: int) -> list[str]:
    """The hunks of a unified diff. Unlike difflib, git gives up on the shortest one where that would take long."""
    if before == after:
        return []
    with tempfile.TemporaryDirectory(prefix="sealrun-") as folder:
        for name, text in (("before", before), ("after", after)):
            ended = text if text.endswith("\n") or not text else f"{text}\n"
            Path(folder, name).write_text(ended, encoding="utf-8", errors="replace")
        options = ("--no-index", "--no-color", "--text", "--no-ext-diff", "--no-textconv", "--diff-algorithm=myers")
        hunks = (f"-U{context}", "--inter-hunk-context=0")
        with Git(Path(folder)).start("diff", *options, *hunks, "before", "after") as git:
            output, errors = git.communicate()
    if errors and not output:
        raise GitError(f"git diff: {errors.decode(errors='replace').strip()}")
    lines = dropwhile(lambda line: not line.startswith("@@"), output.decode(errors="replace").split("\n")[:-1])
    return [f"{line.partition(' @@')[0]} @@" if line.startswith("@@") else line for line in lines]


def _start(repository: Repository, base: str, commit: str) -> str:
    return repository.git.ask("merge-base", base, commit) or base


def _changed_files(repository: Repository, start: str, commit: str) -> dict[str, str]:
    records = iter(repository.git.records(*_PLAIN, "-z", "--name-status", start, commit))
    files = {}
    for status in records:
        before = next(records)
        files[next(records) if status.startswith("R") else before] = before
    return files


def _hunks(repository: Repository, start: str, commit: str, paths: list[str]) -> dict[str, Ranges]:
    git = repository.git.with_env(GIT_LITERAL_PATHSPECS="1")
    # --text, since a change could otherwise hide its lines by marking its files as binary.
    options = ("-p", "-U0", "--inter-hunk-context=0", "--text", "--no-prefix")
    patch = git.text("-c", "core.quotePath=true", *_PLAIN, *options, start, commit, "--", *paths)
    lines = {}
    for part in re.split(r"(?m)^diff --git ", patch):
        if header := re.search(r"(?m)^\+\+\+ (.*?)\t?$", part):
            hunks = filter(None, map(hunk_lines, re.findall(r"(?m)^@@ .*", part)))
            lines[_unquoted(header[1])] = tuple((each.new[0], each.new[-1]) for each in hunks if each.new)
    return lines


def _unquoted(name: str) -> str:
    if not name.startswith('"'):
        return name
    return name[1:-1].encode().decode("unicode_escape").encode("latin-1").decode(errors="surrogateescape")
