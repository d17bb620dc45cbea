"""Ruby's versions, and the files that pin one. It has no installer that downloads a build."""

from sealrun.languages.pins import EXACT, PinFiles, first_word, line
from sealrun.languages.topics.versions import Versions
from sealrun.model.releases import NUMBER

VERSIONS = Versions(
    "ruby",
    default="3.3",
    known=("2.7", "3.1", "3.2", "3.3", "3.4", "4.0"),
    also_available=("2.5", "2.6"),
    build_rank=3,
    pins=PinFiles(
        own={
            **dict.fromkeys((".ruby-version", ".rbenv-version"), first_word),
            ".rvmrc": line(rf"rvm (?:use |--\S+ )*(?:ruby-)?({EXACT})"),
        }
    ),
    moving=("ruby",),
    spelling=rf"(?:v|ruby-)?({NUMBER})(?:\.[x*])*(?:-?p[0-9]+)?",
)
