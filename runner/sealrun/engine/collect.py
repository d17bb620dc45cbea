"""collect.py MOST PATTERN...: prints the workspace's matching regular files as a tar stream.

It runs inside a container that holds none of a step's processes. A file past the limit appears as a folder.
"""

import glob
import os
import sys
import tarfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_ROOT = Path("/sealrun")
_MOST_FILES = 2000


def _matches(patterns: list[str]) -> Iterator[Path]:
    for pattern in patterns:
        for name in [pattern, *sorted(glob.iglob(pattern, root_dir=_ROOT, recursive=True))]:  # noqa: PTH207
            if (path := _ROOT / name).is_relative_to(_ROOT) and Path(os.path.realpath(path)) == path:
                yield path
                yield from (Path(folder, file) for folder, _, files in os.walk(path) for file in sorted(files))


def _main(left: int, patterns: list[str]) -> None:
    files = [path for path in dict.fromkeys(_matches(patterns)) if not path.is_symlink() and path.is_file()]
    with tarfile.open(fileobj=sys.stdout.buffer, mode="w|") as tar:
        for number, path in enumerate(files[: _MOST_FILES + 1]):
            info = tarfile.TarInfo(str(path.relative_to(_ROOT)))
            with suppress(PermissionError), path.open("rb") as file:
                if (size := path.stat().st_size) > left or number == _MOST_FILES:
                    info.type = tarfile.DIRTYPE
                else:
                    info.size, left = size, left - size
                tar.addfile(info, file)


if __name__ == "__main__":
    _main(int(sys.argv[1]), sys.argv[2:])
