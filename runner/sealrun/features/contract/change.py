"""The difference between two trees, line by line."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from pathspec import GitIgnoreSpec

from sealrun.languages.file_roles import Role
from sealrun.languages.source_file import Line, SourceFile
from sealrun.model import regex as re
from sealrun.model.contract import Quote
from sealrun.source.diff import blob_hunks
from sealrun.source.tree import Tree


@dataclass(frozen=True)
class Hunk:
    removed: list[Line]
    added: list[Line]


@dataclass
class FileChange:
    old: SourceFile | None
    new: SourceFile | None
    ignored: bool
    hunks: list[Hunk] = field(default_factory=list)

    @property
    def file(self) -> SourceFile:
        file = self.new or self.old
        assert file
        return file

    @property
    def path(self) -> str:
        return self.file.path

    @cached_property
    def added(self) -> list[Line]:
        return [line for hunk in self.hunks for line in hunk.added]

    @cached_property
    def removed(self) -> list[Line]:
        return [line for hunk in self.hunks for line in hunk.removed]

    @cached_property
    def edits(self) -> list[Line]:
        """The added and removed lines that are code, less those that only moved or were indented."""
        return net_edits(self.removed, self.added)

    @property
    def quote(self) -> Quote:
        lines = self.edits or [line for line in (*self.added, *self.removed) if line.text.strip()]
        return lines[0].quote if lines else self.file.quote(None)


class Change:
    def __init__(self, base: Tree, head: Tree, ignore: Sequence[str] = ()) -> None:
        self.base = base
        self.head = head
        self.ignores = GitIgnoreSpec.from_lines(ignore).match_file
        self.files = list(self._changed_files())
        self._read_hunks()
        self._files: dict[tuple[str, str], SourceFile] = {
            (file.side, file.path): file for each in self.files for file in (each.old, each.new) if file
        }

    def file(self, side: str, path: str) -> SourceFile:
        """Any file of the `base` or the `head`, changed or not."""
        return self._files.setdefault((side, path), SourceFile(self.tree(side), path, side))

    def tree(self, side: str) -> Tree:
        return self.base if side == "base" else self.head

    def of(self, *roles: Role) -> list[FileChange]:
        """The changed files of these roles that the configuration does not ignore."""
        return [each for each in self.files if each.file.role in roles and not each.ignored]

    @cached_property
    def added(self) -> list[Line]:
        return [line for each in self.files for line in each.added]

    @cached_property
    def removed(self) -> list[Line]:
        return [line for each in self.files for line in each.removed]

    @property
    def unread(self) -> list[str]:
        files = ((each.path, file) for each in self.files for file in (each.old, each.new) if file)
        return [*dict.fromkeys(path for path, file in files if file.too_large or (file.language and not file.root))]

    def _changed_files(self) -> Iterator[FileChange]:
        git, trees = self.head.repository.git, (self.base.commit.tree, self.head.commit.tree)
        records = iter(git.records("diff-tree", "-r", "-z", "-M", "--name-status", "--ignore-submodules=none", *trees))
        for status in records:
            old = next(records)
            new = next(records) if status.startswith("R") else old
            yield FileChange(
                None if status == "A" else SourceFile(self.base, old, "base"),
                None if status == "D" else SourceFile(self.head, new, "head"),
                self.ignores(new) and self.ignores(old),
            )

    def _read_hunks(self) -> None:
        pairs = [(_blob(each.old), _blob(each.new)) for each in self.files]
        for each, hunks in zip(self.files, blob_hunks(self.head.repository, pairs), strict=True):
            each.hunks += (Hunk(_lines(each.old, hunk.old), _lines(each.new, hunk.new)) for hunk in hunks)


def _blob(file: SourceFile | None) -> str | None:
    return file.tree.entries[file.path].oid if file and file.data else None


def net_edits(removed: Sequence[Line], added: Sequence[Line]) -> list[Line]:
    """The added and then the removed lines of code, less those that appear on both sides."""

    def shape(line: Line) -> str:
        return re.sub(r"\s", "", line.code).replace("'", '"').rstrip(",;")

    before, after = Counter(map(shape, removed)), Counter(map(shape, added))
    return [
        line
        for lines, surplus in ((added, after - before), (removed, before - after))
        for line in lines
        if (key := shape(line)) and key in surplus
    ]


def _lines(file: SourceFile | None, numbers: range) -> list[Line]:
    return [Line(file, number) for number in numbers] if file else []
