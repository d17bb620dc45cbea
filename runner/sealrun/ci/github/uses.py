"""What `uses` names."""

import posixpath
from typing import Literal, NamedTuple

SERVER = "https://github.com"


class Uses(NamedTuple):
    # `./path` is in the workspace, and `$/path` in the repository of the file that says so.
    kind: Literal["workspace", "self", "remote", "image"]
    # A path from the root, which is ".", or an image's name.
    path: str
    repository: str = ""
    ref: str = ""

    @property
    def address(self) -> str:
        return f"{SERVER}/{self.repository}"


def parse_uses(text: str) -> Uses | None:
    if text.startswith("docker://"):
        return Uses("image", image) if (image := text.removeprefix("docker://")) else None
    text = text.replace("\\", "/")
    if text.startswith(("./", "$/")):
        return Uses("workspace" if text[0] == "." else "self", posixpath.normpath(text[2:].lstrip("/")))
    location, _, ref = text.partition("@")
    parts = [part for part in location.split("/") if part]
    if len(parts) < 2 or not ref or "@" in ref:
        return None
    return Uses("remote", posixpath.normpath("/".join(parts[2:])), "/".join(parts[:2]), ref.strip())
