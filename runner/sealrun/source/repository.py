"""Opens a git repository of any kind: ordinary, linked worktree, bare, shallow or partial."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from sealrun.model import regex as re
from sealrun.model.errors import UsageError
from sealrun.model.hosts import refuse_windows
from sealrun.source.git import Git, GitError


@dataclass(frozen=True)
class Commit:
    """A commit, with its tree and subject."""

    sha: str
    tree: str
    time: int
    subject: str


class Repository:
    """Objects that sealrun makes or fetches go to `scratch`, so the user's repository is only read."""

    def __init__(self, directory: Path, scratch: Path, cleanup: ExitStack) -> None:
        self.scratch = scratch
        self.cleanup = cleanup
        git = Git(directory)
        try:
            answer = git.text(
                "rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir", "--show-object-format",
                "--is-inside-work-tree", "--show-cdup",
            ).split("\n")  # fmt: skip
        except GitError as error:
            if "not a git repository" in error.cause:
                raise UsageError(f"{directory} is not in a git repository", "Run it in one, or pass -C DIR.") from None
            raise UsageError(error.cause, "Check that `git status` works there.") from None
        self.git_dir, self.common_dir = Path(answer[0]), Path(answer[1])
        self.object_format = answer[2]
        self.work_tree = (directory / answer[4]).resolve() if answer[3] == "true" else None
        if self.work_tree is None and self.git_dir.name == ".git":
            self.work_tree = self.git_dir.parent  # some hooks start inside .git
        (scratch / "objects/info").mkdir(parents=True)
        (scratch / "objects/info/alternates").write_bytes(bytes(self.common_dir / "objects") + b"\n")
        self.git = Git(self.work_tree or self.git_dir, {"GIT_OBJECT_DIRECTORY": str(scratch / "objects")})

    def commit(self, revision: str) -> Commit:
        sha = self.git.ask("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
        if not sha or sha.startswith("^"):
            if revision == "HEAD":
                raise UsageError("the repository has no commit yet", "Commit first, or pass --worktree.")
            raise UsageError(f"unknown revision `{revision}`", "Name a commit, branch or tag that this clone has.")
        header, _, message = self.git.run("cat-file", "commit", sha).decode(errors="replace").partition("\n\n")
        committer = header.partition("\ncommitter ")[2].partition("\n")[0]
        time = re.fullmatch(r"(\d+) [+-]\d+", " ".join(committer.rsplit(" ", 2)[1:]))
        return Commit(sha, header.split()[1], int(time[1]) if time else 0, message.partition("\n")[0])

    @cached_property
    def head(self) -> str | None:
        return self.git.ask("rev-parse", "--verify", "--quiet", "HEAD^{commit}")

    @cached_property
    def remotes(self) -> dict[str, str]:
        """Each remote's URL, `origin` first."""
        lines = self.git.ask("config", "--get-regexp", r"^remote\..*\.url$") or ""
        found = re.findall(r"^remote\.(.+)\.url (.+)$", lines, re.MULTILINE)
        return dict(sorted(found, key=lambda remote: remote[0] != "origin"))

    @cached_property
    def location(self) -> str:
        """The main working tree, or the bare repository: the same for every linked worktree."""
        return str(self.common_dir.parent if self.common_dir.name == ".git" else self.common_dir)

    @cached_property
    def shallow_commits(self) -> set[str]:
        file = self.common_dir / "shallow"
        return set(file.read_text().split()) if file.exists() else set()

    @cached_property
    def is_partial(self) -> bool:
        """Whether it was cloned with a filter, and so may lack the files of other commits."""
        return any((self.common_dir / "objects/pack").glob("*.promisor"))

    def cut_history_at(self, commits: set[str]) -> None:
        """Treat these as having no parents, without telling the user's repository."""
        self.shallow_commits.update(commits)
        if self.shallow_commits:
            (self.scratch / "shallow").write_text("".join(f"{sha}\n" for sha in self.shallow_commits))
            self.git = self.git.with_env(GIT_SHALLOW_FILE=str(self.scratch / "shallow"))


@contextmanager
def open_repository(directory: Path) -> Iterator[Repository]:
    refuse_windows()
    if not directory.is_dir():
        raise UsageError(f"{directory} is not a folder", "Pass -C the folder of a git repository.")
    with tempfile.TemporaryDirectory(prefix="sealrun-") as scratch, ExitStack() as cleanup:
        yield Repository(directory.resolve(), Path(scratch), cleanup)


def remote_address(url: str) -> str:
    """`host/owner/name`, the same for a remote's SSH and HTTPS forms."""
    address = re.sub(r"^[\w+]+://", "", url) if "://" in url else url.replace(":", "/", 1)
    return re.sub(r"^[^/]*@", "", address).rstrip("/").removesuffix(".git")
