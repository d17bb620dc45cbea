"""Puts an adoption's files into the working tree: all of them, or none."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from sealrun.config.atomic import replacing
from sealrun.model import interruption
from sealrun.model.errors import SealrunError, UsageError
from sealrun.source.repository import Repository
from sealrun.source.tree import parents


def check_writable(repository: Repository, root: Path, paths: list[str]) -> None:
    for path in paths:
        for folder in parents(path):
            if (root / folder).is_symlink() or ((root / folder).exists() and not (root / folder).is_dir()):
                raise UsageError(f"{folder} is not a plain folder, so nothing was changed", "Make it one.")
        if repository.git.ask("check-ignore", "--", path):
            raise UsageError(
                f"git ignores {path}, so a commit would leave it out; nothing was changed",
                f"`git check-ignore -v {path}` shows the rule to remove.",
            )


def write_all(root: Path, files: Mapping[str, bytes | None]) -> None:
    """New files come first, so that even a crash leaves every job in some file."""
    old = {path: (root / path).read_bytes() if (root / path).exists() else None for path in files}
    done = []
    with interruption.deferred():
        try:
            for path in sorted(files, key=lambda each: old[each] is not None):
                _put(root / path, files[path])
                done.append(path)
        except OSError as error:
            for path in reversed(done):
                with suppress(OSError):
                    _put(root / path, old[path])
            raise SealrunError(f"nothing was changed, as a file could not be written: {error}") from None


def _put(file: Path, content: bytes | None) -> None:
    if content is None:
        file.unlink()
        return
    file.parent.mkdir(parents=True, exist_ok=True)
    with replacing(file) as part:
        part.write_bytes(content)
