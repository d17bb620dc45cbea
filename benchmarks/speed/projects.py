"""The repositories that are timed: private clones of the user's, and generated ones."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from benchmarks.speed.measuring import timed

_COMMENTS = {".py": "#", ".rb": "#", ".go": "//", ".rs": "//", ".ts": "//", ".js": "//", ".java": "//"}
_IDENTITY = ("-c", "user.name=bench", "-c", "user.email=bench@example.invalid", "-c", "commit.gpgSign=false")
# A clone gets this file, which none of its checks knows.
UNREAD = "bench.notes"
Files = Mapping[str, str]


@dataclass
class Project:
    path: Path
    # The files of the nth one-line change.
    edit: Callable[[int], Files]
    changes: int = 0

    def write(self, files: Files) -> "Project":
        for name, text in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_text(text)
        return self

    def commit(self, files: Files) -> "Project":
        timed("git", "add", "-A", folder=self.write(files).path)
        timed("git", *_IDENTITY, "-c", "gc.auto=0", "commit", "-qm", "change", folder=self.path)
        return self

    def next_edit(self) -> Files:
        self.changes += 1
        return self.edit(self.changes)

    def change(self) -> None:
        self.commit(self.next_edit())


def new_project(path: Path, files: Files, edit: Callable[[int], Files]) -> Project:
    timed("git", "init", "-q", "-b", "main", path)
    project = Project(path, edit).commit({**files, **edit(0)})
    timed("git", "gc", "-q", folder=path)  # as after a clone
    return project


def cloned(source: Path, path: Path) -> Project:
    """Its change is a comment at the end of its largest source file."""
    timed("git", "clone", "-q", "--no-local", source.resolve(), path)
    timed("git", "remote", "remove", "origin", folder=path)
    names = timed("git", "ls-files", "-z", folder=path).output.split("\0")
    sources = [path / name for name in names if Path(name).suffix in _COMMENTS and "test" not in name.lower()]
    if not (sources := [each for each in sources if not each.is_symlink() and "spec" not in each.parts]):
        raise SystemExit(f"{source} has no source file to change")
    file = max(sources, key=lambda each: each.stat().st_size)
    text, name = file.read_text(), str(file.relative_to(path))
    gap = "\n\n" if file.suffix == ".py" else "\n"
    project = Project(path, lambda number: {name: f"{text}{gap}{_COMMENTS[file.suffix]} Change {number}.\n"})
    return project.commit({UNREAD: "0\n"})
