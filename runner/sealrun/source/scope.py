"""Which caches a run may write and read."""

from dataclasses import dataclass

from sealrun.source.repository import Repository

SHARED = "shared"


@dataclass(frozen=True)
class Scope:
    """The part of the cache that a run writes, and the further parts that it reads."""

    repository: str
    name: str
    # Another scope of the user's own that may be read.
    also: tuple[str, ...] = ()

    @property
    def readable(self) -> tuple[str, ...]:
        return (SHARED,) if self.name == SHARED else (self.name, *self.also, SHARED)

    def offline(self) -> "Scope":
        """An offline run may choose old versions, which a later run with the network must not take for today's."""
        return Scope(self.repository, f"offline:{self.name}", self.readable[:-1])


def find_scope(repository: Repository, revision: str, commit: str | None, *, committed: bool, untrusted: bool) -> Scope:
    """Only commits that the default branch holds write the shared scope."""
    git = repository.git
    if untrusted:
        return Scope(repository.location, f"untrusted:{commit}")
    if not committed:
        return Scope(repository.location, f"uncommitted:{git.ask('symbolic-ref', '--quiet', 'HEAD') or commit}")
    containing = git.text(
        "for-each-ref", "--format=%(refname)", f"--contains={commit}", "refs/heads", "refs/remotes"
    ).split()
    if default_branch(repository) in containing:
        return Scope(repository.location, SHARED)
    named = git.ask("rev-parse", "--verify", "--quiet", "--symbolic-full-name", "--end-of-options", revision)
    branch = named if named in containing else next(iter(containing), None)
    return Scope(repository.location, f"branch:{branch}" if branch else f"commit:{commit}")


def default_branch(repository: Repository) -> str | None:
    remote = next(iter(repository.remotes), None)
    prefix = f"refs/remotes/{remote}" if remote else "refs/heads"
    names = [f"{prefix}/{name}" for name in (*(["HEAD"] if remote else []), "main", "master", "trunk")]
    existing = repository.git.text("for-each-ref", "--format=%(refname)", *names).split()
    return next((name for name in names if name in existing), None)
