"""A bundle: one gzipped tar file with a run's folder, a git pack and downloads. It is untrusted input."""

import gzip
import hashlib
import io
import json
import shutil
import tarfile
import time
import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from sealrun.config.atomic import replacing
from sealrun.config.folders import cache_folder
from sealrun.evidence.seal import file_hashes, sha256_of
from sealrun.model import regex as re
from sealrun.model.errors import SealrunError
from sealrun.model.limits import GIB, MIB, format_size
from sealrun.model.text import to_json

# Format 2 may hold more than the run and its source. A bundle that holds no more is written as format 1.
FORMAT = 2
INDEX, PACK, RUN = "bundle.json", "source.pack", "run"
# The bodies of downloads, each named by its SHA-256; and the other repositories that CI uses.
DOWNLOADS, REMOTES = "downloads", "remotes"
_NAME = re.compile(r"[\w][\w.-]*(/[\w][\w.-]*)*", re.ASCII)
_MOST_FILES = 200_000
_MOST_BYTES = 8 * GIB
_UNPACKED_SECONDS = 2 * 24 * 3600


class DamagedBundleError(SealrunError):
    pass


def write_bundle(folder: Path, pack: bytes, carried: Mapping[str, Path], target: Path) -> None:
    """`carried` has the files for `DOWNLOADS` and `REMOTES`, by their paths in the bundle."""
    own = {f"{RUN}/{each.relative_to(folder).as_posix()}": each for each in folder.rglob("*") if each.is_file()}
    files = dict(sorted({**own, **carried}.items()))
    size = len(pack) + sum(each.stat().st_size for each in files.values())
    if size > _MOST_BYTES or len(files) + 2 > _MOST_FILES:
        raise SealrunError(
            f"a bundle holds up to {format_size(_MOST_BYTES)} and {_MOST_FILES:,} files, and this one would have more",
            "Export it without --with-downloads.",
        )
    hashes = {PACK: hashlib.sha256(pack).hexdigest(), **{name: sha256_of(carried[name]) for name in sorted(carried)}}
    index = to_json({"format": FORMAT if carried else 1, "files": hashes}).encode()
    # Most of a large bundle is packages, which are compressed already.
    with replacing(target) as part, tarfile.open(part, "w:gz", compresslevel=1 if size > 64 * MIB else 6) as tar:
        for name, content in ((INDEX, index), (PACK, pack)):
            tar.addfile(_member(name, len(content)), io.BytesIO(content))
        for name, path in files.items():
            with path.open("rb") as file:
                tar.addfile(_member(name, path.stat().st_size), file)


def carried_files(root: Path) -> dict[str, Path]:
    """Those of an unpacked bundle, as `write_bundle` takes them."""
    found = (each for name in (DOWNLOADS, REMOTES) for each in (root / name).rglob("*") if each.is_file())
    return {each.relative_to(root).as_posix(): each for each in found}


def _member(name: str, size: int) -> tarfile.TarInfo:
    info = tarfile.TarInfo(name)
    info.size = size
    return info


def unpack(bundle: Path) -> Path:
    """The run's folder, in the cache. It is unpacked afresh each time, so that it is what the file holds."""
    root = cache_folder("bundles") / sha256_of(bundle)[:16]
    with FileLock(root.with_suffix(".lock")):
        shutil.rmtree(root, ignore_errors=True)
        try:
            _extract(bundle, root)
            newer = json.loads((root / INDEX).read_bytes())["format"] > FORMAT
        except (tarfile.TarError, EOFError, zlib.error, OSError, ValueError, KeyError, TypeError) as error:
            shutil.rmtree(root, ignore_errors=True)
            raise DamagedBundleError(f"{bundle} is damaged, or is not a bundle: {error}") from None
    if newer:
        raise SealrunError(f"{bundle} was made by a newer sealrun", "Upgrade to read it.")
    return root / RUN


def _extract(bundle: Path, root: Path) -> None:
    total = 0
    with gzip.open(bundle) as stream, tarfile.open(fileobj=stream, mode="r|") as tar:
        for count, member in enumerate(tar):
            total += member.size
            if count > _MOST_FILES or total > _MOST_BYTES:
                raise ValueError("it is too large")
            if member.isdir():
                continue
            name = member.name.removeprefix("./")
            if not member.isfile() or not _NAME.fullmatch(name) or not (content := tar.extractfile(member)):
                raise ValueError(f"{member.name!r} is not a plain file inside it")
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            with (root / name).open("xb") as file:
                shutil.copyfileobj(content, file)
        stream.read(1 << 20)  # gzip checks its sum only at the end


def bundle_root(folder: Path) -> Path | None:
    """The unpacked bundle that a run's folder is part of, if it is."""
    return folder.parent if folder.name == RUN and (folder.parent / INDEX).is_file() else None


def bundle_problems(root: Path) -> list[str]:
    """What is wrong outside the run's folder, which has its own seal."""
    actual = {
        name: sha256 for name, sha256 in file_hashes(root).items() if not name.startswith(f"{RUN}/") and name != INDEX
    }
    listed = json.loads((root / INDEX).read_bytes()).get("files")
    expected = {PACK: None} | (listed if isinstance(listed, dict) else {})
    problems = [f"{name} was added to the bundle" for name in actual if name not in expected]
    changed = (name for name, sha256 in expected.items() if name not in actual or actual[name] != sha256)
    return problems + [f"{name} was changed or is missing" for name in changed]


def prune_unpacked() -> None:
    """A bundle is unpacked afresh for each use, so an old copy only takes room."""
    for root in cache_folder("bundles").iterdir():
        with suppress(OSError):
            if root.is_dir() and time.time() - root.stat().st_mtime > _UNPACKED_SECONDS:
                shutil.rmtree(root)
