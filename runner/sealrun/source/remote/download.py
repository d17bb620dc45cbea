"""Fetches one commit, without its history, within limits of time and size."""

import os
import signal
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import urljoin, urlsplit

from sealrun.config.host import without_credentials
from sealrun.model import regex as re
from sealrun.model.errors import SealrunError
from sealrun.model.limits import MIB, format_size
from sealrun.source.git import Git, GitError

MAX_SECONDS = 300
MAX_BYTES = 512 * MIB
COMMIT_ID = re.compile(r"[0-9a-f]{40}")
_MAX_TAGS = 20
_MAX_REDIRECTS = 3
_REF = re.compile(r"(?!.*(?:\.\.|//|/\.|\.lock(?:/|$)|[./]$))[\w@][\w.+@=,#/-]{0,199}", re.ASCII)
_FETCH = ("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--no-auto-gc")
_REFS_REQUEST = "/info/refs?service=git-upload-pack"


def is_ref(text: str) -> bool:
    return bool(_REF.fullmatch(text))


class Download:
    """Fills the empty repository that `git` works in."""

    def __init__(self, git: Git, url: str) -> None:
        # One object may unpack to far more than was sent.
        self._git = git.with_env(GIT_ALLOC_LIMIT=str(MAX_BYTES))
        self._url = url
        self._deadline = time.monotonic() + MAX_SECONDS
        self._listed: dict[str, str] = {}
        self._git.run("init", "--quiet", "--template=", "--object-format=sha1")
        self._git.run("config", "core.bare", "false")

    def resolve(self, ref: str) -> str:
        """The id of the commit, or of an annotated tag. A tag wins over a branch of the same name, as in git."""
        whole = ref == "HEAD" or ref.startswith("refs/")
        self._listed = self._list(*([] if whole else ["--tags", "--heads"]))
        if COMMIT_ID.fullmatch(ref):
            return ref
        for name in [ref] if whole else [f"refs/tags/{ref}", f"refs/heads/{ref}"]:
            if name in self._listed:
                return self._listed[name]
        if re.fullmatch(r"[0-9a-f]{4,39}", ref) and (found := self._lengthen(ref)):
            return found
        raise SealrunError(
            f"it has no tag, branch or commit `{ref}`", "Check the name; a mirror may be out of date or lack tags."
        )

    def peeled(self, oid: str) -> str:
        name = next((name for name, each in self._listed.items() if each == oid), "")
        return self._listed.get(f"{name}^{{}}", oid)

    def fetch(self, oid: str) -> str:
        """Brings the commit with the tags that name it, and gives its id."""
        commit = self.peeled(oid)
        names = [
            name
            for name, each in self._listed.items()
            if name.startswith("refs/tags/") and self._listed.get(f"{name}^{{}}", each) == commit and is_ref(name)
        ][:_MAX_TAGS]
        tags = {name: self._listed[name] for name in names}
        self._run(*_FETCH, "--depth=1", "--", self._url, *sorted({*tags.values()} or {oid}))
        found = self._git.ask("rev-parse", "--verify", "--quiet", f"{commit}^{{commit}}")
        if not found:
            raise SealrunError(f"{oid} is not a commit")
        lines = "".join(f"{each} {name}\n" for name, each in sorted(tags.items()))
        (self._git.directory / ".git/packed-refs").write_text(lines)
        return found

    def _lengthen(self, short: str) -> str | None:
        """A server takes only whole ids, so one that is no tip needs the list of all commits."""
        tips = {oid for oid in self._listed.values() if oid.startswith(short)}
        if len(tips) == 1:
            return tips.pop()
        with tempfile.TemporaryDirectory(dir=self._git.directory) as folder:
            history = self._git.with_env(GIT_DIR=folder)
            history.run("init", "--quiet", "--bare", "--template=", "--object-format=sha1")
            everything = ("refs/heads/*:refs/heads/*", "refs/tags/*:refs/tags/*")
            self._run(*_FETCH, "--filter=tree:0", "--", self._url, *everything, git=history)
            return history.ask("rev-parse", "--verify", "--quiet", f"{short}^{{commit}}")

    def _list(self, *flags: str) -> dict[str, str]:
        """Git itself would follow a redirect to any host. Here it is followed only on the same one."""
        tracing = self._git.with_env(GIT_TRACE_CURL="1", GIT_TRACE_CURL_NO_DATA="1")
        for _ in range(_MAX_REDIRECTS + 1):
            try:
                listed = self._run("ls-remote", *flags, "--", self._url, git=tracing)
            except _MovedError as moved:
                here, there = urlsplit(self._url), urlsplit(urljoin(self._url, moved.location))
                if there[:2] != (here.scheme, here.netloc.rpartition("@")[2]):
                    raise SealrunError("it redirects to another host", "Name its new address.") from None
                self._url = here._replace(path=there.path).geturl()
            else:
                return {name: oid for oid, name in re.findall(r"^([0-9a-f]{40})\t(\S+)$", listed, re.MULTILINE)}
        raise SealrunError("it redirects too many times", "Name its new address.")

    def _run(self, *args: str, git: Git | None = None) -> str:
        folder = self._git.directory
        with tempfile.NamedTemporaryFile(dir=folder) as errors:
            with (git or self._git).start(*args, stdin=subprocess.DEVNULL, stderr=errors.file, detached=True) as child:
                try:
                    output = self._watch(child)
                finally:
                    if child.returncode is None:
                        os.killpg(child.pid, signal.SIGKILL)
            if child.returncode:
                errors.seek(0)
                raise _explained(errors.read(MIB).decode(errors="replace"))
        return os.fsdecode(output)

    def _watch(self, child: subprocess.Popen[bytes]) -> bytes:
        while True:
            output = None
            with suppress(subprocess.TimeoutExpired):
                output = child.communicate(timeout=0.25)[0]
            if _size(self._git.directory) > MAX_BYTES:
                raise SealrunError(f"it is larger than {format_size(MAX_BYTES)}")
            if output is not None:
                return output
            if time.monotonic() > self._deadline:
                raise SealrunError(f"it took more than {MAX_SECONDS} s", "Check the network, and run this again.")


class _MovedError(GitError):
    def __init__(self, location: str) -> None:
        super().__init__("it has moved")
        self.location = location.removesuffix(_REFS_REQUEST)


def _explained(errors: str) -> SealrunError:
    location = re.search(r"Recv header: location: *(\S+)", errors, re.IGNORECASE)
    if location and re.search(r"returned error: 30\d", errors):
        return _MovedError(location[1])
    if re.search(r"remote: fatal: unable to read|possible repository corruption", errors):
        return SealrunError(
            "the server lacks some of its files, which happens when a mirror leaves out large files",
            "Use a mirror that is complete.",
        )
    if "not our ref" in errors or "unadvertised object" in errors:
        return SealrunError("it has no such commit", "Check the id; a mirror may be out of date.")
    if re.search(r"could not read (Username|Password)|Authentication failed", errors):
        return SealrunError(
            "it is private or does not exist", "To let git use your credentials, grant its host with --allow-host."
        )
    if "does not appear to be a git repository" in errors:
        return SealrunError("the mirror that your git configuration names does not have it", "Add it to the mirror.")
    cause = re.search(r"^(?:fatal|error): (.{1,300})", errors, re.MULTILINE)
    return GitError(without_credentials(cause[1]) if cause else "git failed")


def _size(folder: Path) -> int:
    size = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):  # git renames its temporary files
                size += Path(parent, name).stat().st_size
    return size
