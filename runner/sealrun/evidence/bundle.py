"""A bundle: one gzipped tar file with a run's folder and a git pack. It is untrusted input."""

import gzip
import hashlib
import io
import json
import shutil
import tarfile
import zlib
from pathlib import Path

from filelock import FileLock

from sealrun.config.atomic import replacing
from sealrun.config.folders import cache_folder
from sealrun.evidence.seal import file_hashes, sha256_of
from sealrun.model import regex as re
from sealrun.model.errors import SealrunError
from sealrun.model.limits import GIB
from sealrun.model.text import to_json

FORMAT = 1
INDEX, PACK, RUN = "bundle.json", "source.pack", "run"
_NAME = re.compile(r"[\w][\w.-]*(/[\w][\w.-]*)*", re.ASCII)
_MOST_FILES = 200_000
_MOST_BYTES = 8 * GIB


class DamagedBundleError(SealrunError):
    pass


def write_bundle(folder: Path, pack: bytes, target: Path) -> None:
    index = to_json({"format": FORMAT, "files": {PACK: hashlib.sha256(pack).hexdigest()}}).encode()
    with replacing(target) as part, tarfile.open(part, "w:gz", compresslevel=6) as tar:
        for name, content in ((INDEX, index), (PACK, pack)):
            tar.addfile(_member(name, len(content)), io.BytesIO(content))
        for path in sorted(each for each in folder.rglob("*") if each.is_file()):
            with path.open("rb") as file:
                tar.addfile(_member(f"{RUN}/{path.relative_to(folder).as_posix()}", path.stat().st_size), file)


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
    problems = [f"{name} was added to the bundle" for name in actual if name != PACK]
    expected = json.loads((root / INDEX).read_bytes()).get("files")
    return problems + (
        [] if PACK in actual and expected == {PACK: actual[PACK]} else [f"{PACK} was changed or is missing"]
    )
