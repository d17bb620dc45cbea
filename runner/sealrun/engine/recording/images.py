"""The packages that were downloaded to build an image. The image lists them, and the host keeps a copy of that list."""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sealrun.config.atomic import write_atomically
from sealrun.config.folders import cache_folder
from sealrun.model.downloads import IMAGE, PACKAGE, Download
from sealrun.model.keys import digest

# In sealrun's own images. Each line is an `ImageFile` as a JSON list.
LIST_IN_IMAGE = "/opt/sealrun/downloads"
BASE = "base"


class ImageFile(NamedTuple):
    url: str
    sha256: str
    bytes: int
    # The `Recipe.purpose` of the build that downloaded it.
    purpose: str

    @property
    def download(self) -> Download:
        return Download(self.url, self.sha256, self.bytes, PACKAGE, IMAGE)


def read_list(text: str) -> list[ImageFile]:
    return list(dict.fromkeys(ImageFile(*json.loads(line)) for line in text.splitlines()))


def remember(image_id: str, files: Iterable[ImageFile]) -> None:
    write_atomically(_copy_of(image_id), json.dumps(list(files)))


def files_in(image_id: str) -> list[ImageFile] | None:
    """None for an image whose list this machine has not seen."""
    with suppress(OSError, ValueError, TypeError):
        return [ImageFile(*each) for each in json.loads(_copy_of(image_id).read_bytes())]
    return None


def added_to_base(image_id: str) -> list[Download]:
    """What the project needed beyond the base image, which every run shares."""
    return [each.download for each in files_in(image_id) or () if each.purpose != BASE]


def _copy_of(image_id: str) -> Path:
    return cache_folder("image-downloads") / digest(image_id)
