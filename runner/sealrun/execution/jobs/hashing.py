"""hashFiles(), on the files as they are in the job's workspace."""

import hashlib
import os
import shlex
from collections.abc import Sequence

from pathspec import GitIgnoreSpec

from sealrun.execution.jobs.sandbox import JobSandbox
from sealrun.model import regex as re
from sealrun.model.ci import STATE
from sealrun.model.plan import REPO
from sealrun.model.workspace import from_root

_LIST = f"{STATE}/hashed"


def hash_files(sandbox: JobSandbox, given: Sequence[str]) -> str:
    patterns = [_anchored(line.strip()) for each in given for line in each.split("\n") if line.strip()]
    # Only the folders before a pattern's first wildcard are searched.
    tops = {"." + re.split(r"[*?\[]", each)[0].rpartition("/")[0] for each in patterns if not each.startswith("!")}
    listed = sandbox.output_of(f"find {shlex.join(sorted(tops or '.'))} -type f -print0 2>/dev/null || true")
    spec = GitIgnoreSpec.from_lines(patterns)
    paths = {path for path in os.fsdecode(listed).split("\0") if path and spec.match_file(path.removeprefix("./"))}
    if not paths:
        return ""
    names = b"".join(os.fsencode(path) + b"\0" for path in sorted(paths, key=lambda each: each.split("/")))
    sums = sandbox.output_of(f"xargs -0 sha256sum < {_LIST}", {from_root(_LIST): names})
    found = re.findall(rb"(?m)^\\?([0-9a-f]{64}) ", sums)
    return hashlib.sha256(b"".join(bytes.fromhex(each.decode()) for each in found)).hexdigest()


def _anchored(pattern: str) -> str:
    sign = "!" * pattern.startswith("!")
    return f"{sign}/{pattern.removeprefix(sign).removeprefix(REPO).removeprefix('./').lstrip('/')}"
