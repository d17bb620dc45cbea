"""A CI job's `origin`: a bare repository with the commit's history, its tags, and the target branch up to the base.

It holds no other branch unless the job names it. Most jobs need only the last few commits, and get no more than those.
"""

import shlex
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from sealrun.model import regex as re
from sealrun.model.ci import ORIGIN, WANTS, Origin
from sealrun.model.errors import EngineError
from sealrun.model.keys import digest
from sealrun.model.limits import format_size
from sealrun.model.workspace import REPO
from sealrun.source import archive
from sealrun.source.fresh_git import MOST_WHOLE_COMMITS, History, objects_of
from sealrun.source.git import GitError
from sealrun.source.repository import Repository
from sealrun.source.snapshot import Snapshot
from sealrun.source.tree import parents

_SCRIPTS = ("clone", "serve", "submodules")
_CONFIG = "[core]\n\trepositoryformatversion = {version}\n\tbare = true\n[uploadpack]\n\tallowAnySHA1InWant = true\n"
_REMOTE = f"""[url "file://{ORIGIN}"]
\tinsteadOf = {{address}}
\tinsteadOf = {{address}}.git
[remote "origin"]
\turl = {{address}}
\tfetch = +refs/heads/*:refs/remotes/origin/*
\tuploadpack = {ORIGIN}/serve
"""
_NO_PUSH = f'#!/bin/sh\necho "missing write access to its repository" >> {WANTS}\necho "origin is read-only"\nexit 1\n'
_PACKS = f"{ORIGIN}/objects/pack"
# For a deeper clone, listing the commits takes longer than using the cached pack of all history.
_DEEPEST = 100
# One commit in 256 has a hash with this prefix. History up to the latest such commit is packed once, and reused.
_CHECKPOINT_PREFIX = "00"


@dataclass(frozen=True)
class Pack:
    """The objects that these revisions lead to, as a layer."""

    repository: Repository
    revisions: tuple[str, ...]

    @property
    def key(self) -> str:
        repository = self.repository
        return digest("history", self.revisions, sorted(repository.shallow_commits), repository.is_partial)

    def stream(self, most: int) -> Iterator[bytes]:
        with tempfile.TemporaryDirectory(dir=self.repository.scratch) as folder:
            flags = ("--quiet", "--revs", "--window=0", "--compression=1", "--missing=allow-promisor")
            try:
                self.repository.git.run("pack-objects", *flags, f"{folder}/pack", stdin=_lines(self.revisions))
            except GitError as error:
                raise EngineError(f"the job's history cannot be read: {error.cause}", "Fetch it first.") from None
            sizes = {path: path.stat().st_size for path in Path(folder).iterdir()}
            if (size := sum(sizes.values())) > most:
                raise EngineError(
                    f"the job's history holds {format_size(size)}, over the snapshot limit of {format_size(most)}",
                    "Raise it with --limit snapshot=SIZE.",
                )
            inside = _PACKS.split("/", 2)[2]
            yield from (archive.folder(name, 0) for name in ("repo", *reversed([*parents(inside)]), inside))
            for path, size in sizes.items():
                yield from archive.stream(f"{inside}/{path.name}", size, archive.chunks_of(path), 0)
            yield archive.END


@dataclass(frozen=True)
class OriginCopy:
    """The files of a job's read-only `origin`."""

    # By absolute path.
    files: dict[str, bytes]
    packs: tuple[Pack, ...] = ()


def origin_setup_script(origin: Origin) -> str:
    """A script to run once the files are in place."""
    script = f"grep -qs {ORIGIN}/serve {REPO}/.git/config || cat {ORIGIN}/remote >> {REPO}/.git/config"
    if origin.clone_depth is None:
        return script
    clone = shlex.join([f"{ORIGIN}/clone", REPO, str(origin.clone_depth), "follow", origin.clone_ref])
    return "\n".join([script, clone, "" if origin.submodules else f"{ORIGIN}/submodules out {REPO}"])


def origin_copy(snapshot: Snapshot, origin: Origin) -> OriginCopy:
    repository, head = snapshot.tree.repository, snapshot.tree.commit.sha
    # A shallow clone may lack the base, and a step that asks for it is then an error.
    base = origin.base if origin.base and _has(repository, origin.base) else None
    refs = dict.fromkeys(
        (f"refs/pull/{origin.number}/head", f"refs/pull/{origin.number}/merge", f"refs/heads/{origin.branch}"), head
    )
    refs[f"refs/merge-requests/{origin.number}/head"] = head
    if base or not origin.base:
        refs[f"refs/heads/{origin.target}"] = base or head
    if recent := _recent(snapshot, origin.depth, base):
        texts = _texts(repository, origin, origin.depth, refs | recent.tags, recent.shallow)
        return OriginCopy(texts | _pack_beside_the_checkout(snapshot, recent, base))
    tags = {name: target.split()[0] for name, target in snapshot.tags.items()}
    others = {f"refs/heads/{name}": tip for name, tip in origin.branches if _has(repository, tip)}
    tips = (head, *filter(None, [base]), *others.values())
    cut = repository.shallow_commits
    shallow = cut.intersection(repository.git.text("rev-list", *tips).split()) if cut else set()
    line = repository.git.text("rev-list", "--first-parent", "--max-count=5000", base or head).split()
    checkpoint = [each for each in line if each.startswith(_CHECKPOINT_PREFIX)][:1]
    newer = Pack(repository, (*tips, *sorted(tags.values()), *(f"^{each}" for each in checkpoint)))
    packs = (newer, *(Pack(repository, (each,)) for each in checkpoint))
    return OriginCopy(_texts(repository, origin, 0, others | refs | tags, shallow), packs)


def _has(repository: Repository, commit: str) -> bool:
    return repository.git.ask("cat-file", "-e", "--end-of-options", commit) is not None


def _recent(snapshot: Snapshot, depth: int, base: str | None) -> History | None:
    """The commits of a clone of this depth, and the base. None where the pack of all history is cheaper."""
    if not 0 < depth <= _DEEPEST:
        return None
    repository, head = snapshot.tree.repository, snapshot.tree.commit.sha
    found: dict[str, list[str]] = {}

    def add(commits: set[str]) -> set[str]:
        listed = repository.git.text("rev-list", "--no-walk", "--parents", "--stdin", stdin=_lines([*commits]))
        found.update({sha: above for sha, *above in map(str.split, listed.split("\n"))})
        return {each for sha in commits for each in found[sha]} - found.keys()

    generation = {head}
    for _ in range(depth):
        generation = generation and add(generation)
        if len(found) >= MOST_WHOLE_COMMITS:
            return None
    if base:
        add({base})
    shallow = {sha for sha, above in found.items() if sha in repository.shallow_commits or not found.keys() >= {*above}}
    tags = {name: target.split()[0] for name, target in snapshot.tags.items() if target.split()[-1] in found}
    return History(head, set(found), shallow, tags)


def _pack_beside_the_checkout(snapshot: Snapshot, history: History, base: str | None) -> dict[str, bytes]:
    """Packs the history without the files of its head, which the origin reads from the checkout as an alternate."""
    git, head = snapshot.tree.repository.git, history.head
    objects = objects_of(snapshot.tree, history, beside=head)[0]
    if base and snapshot.tree.repository.is_partial:
        # It may have the base's files, although it lacks those of other commits.
        with suppress(GitError):
            objects += git.run("rev-list", "--objects", "--no-object-names", f"{base}^{{tree}}", f"^{head}^{{tree}}")
    with tempfile.TemporaryDirectory(dir=snapshot.tree.repository.scratch) as folder:
        git.run("pack-objects", "--quiet", "--non-empty", "--compression=1", f"{folder}/pack", stdin=objects)
        return {f"{_PACKS}/{path.name}": path.read_bytes() for path in Path(folder).iterdir()}


def _texts(
    repository: Repository, origin: Origin, depth: int, refs: dict[str, str], shallow: set[str]
) -> dict[str, bytes]:
    borrows, object_format = bool(depth or repository.is_partial), repository.object_format
    facts = {"ORIGIN": ORIGIN, "WANTS": WANTS, "DEPTH": depth, "BORROWS": "1" * borrows}
    facts |= {"TARGET": origin.target, "BASE": origin.base or "no base", "SHOWS_MERGE": "1" * origin.shows_merge}
    address = origin.address if re.fullmatch(r"https://[\w.:/-]+", origin.address) else f"file://{ORIGIN}"
    start = "#!/bin/sh\n" + "".join(f"{name}={shlex.quote(str(value))}\n" for name, value in facts.items())
    config = _CONFIG.format(version=int(object_format != "sha1"))
    texts = {
        "HEAD": f"ref: refs/heads/{origin.target}\n",
        "config": config + f"[extensions]\n\tobjectformat = {object_format}\n" * (object_format != "sha1"),
        "packed-refs": "".join(f"{oid} {name}\n" for name, oid in sorted(refs.items())),
        "objects/info/alternates": f"{REPO}/.git/objects\n" * borrows,
        "refs/.keep": "",
        "hooks/pre-receive": _NO_PUSH,
        "remote": _REMOTE.format(address=address),
        **({"shallow": _lines(sorted(shallow)).decode()} if shallow else {}),
        **{name: start + (Path(__file__).parent / f"scripts/{name}.sh").read_text() for name in _SCRIPTS},
    }
    return {f"{ORIGIN}/{name}": text.encode(errors="surrogateescape") for name, text in texts.items()}


def _lines(words: Sequence[str]) -> bytes:
    return "".join(f"{word}\n" for word in words).encode()
