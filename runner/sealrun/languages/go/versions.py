"""Go's versions, and the file that pins one."""

from sealrun.languages.pins import PinFiles, first_word
from sealrun.languages.topics.versions import Versions
from sealrun.model.releases import NUMBER

_DEFAULT_MINOR = 26

VERSIONS = Versions(
    "go",
    default=f"1.{_DEFAULT_MINOR}",
    known=tuple(f"1.{minor}" for minor in range(18, 27)),
    also_available=("1.12", "1.13", "1.15", "1.16", "1.17"),
    oldest_installable={"": (1, 21)},
    build_rank=4,
    pins=PinFiles(own={".go-version": first_word}, other_names=("golang",)),
    ci_aliases={"oldstable": f"1.{_DEFAULT_MINOR - 1}"},
    spelling=rf"(?:v|go)?({NUMBER})(?:\.[x*])*",
    preview=lambda series, suffix: suffix and series + suffix,
)
