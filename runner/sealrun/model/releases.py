"""How the versions of toolchains are written and compared."""

from sealrun.model import regex as re

NUMBER = r"[0-9]{1,9}(?:\.[0-9]{1,9}){0,2}"
PREVIEW = r"(?:(?:a|b|beta|rc)[0-9]{1,3})?"
CHANNEL = r"(?:nightly|beta)(?:-[0-9]{4}-[0-9]{2}-[0-9]{2})?"
# As a user may write one on the command line or in the configuration. A word before the number names another
# implementation, as in `pypy3.10`.
WRITTEN = rf"{NUMBER}{PREVIEW}t?|[a-z]{{2,12}}-?{NUMBER}|stable|{CHANNEL}"
# The starts of the names of toolchains that are no language's. The first is a conda-forge package. The second only
# records a version that a job chose, and its Debian packages are listed apart.
FROM_CONDA, FROM_DEBIAN = "conda-", "debian-"


def side_by_side(package: str, version: str) -> str:
    """A name under which one version of a conda-forge package is installed beside others, such as `php--8-5`."""
    return f"{package}--{version.replace('.', '-')}"


def package_of(toolchain: str) -> str:
    """`php` for `conda-php--8-5` and `debian-php`. Nothing for a language or one of sealrun's own recipes."""
    source, _, name = toolchain.partition("-")
    return name.partition("--")[0] if f"{source}-" in (FROM_CONDA, FROM_DEBIAN) else ""


def is_floating(version: str) -> bool:
    """Whether it may mean another release tomorrow."""
    return version in ("nightly", "beta")


def flavour(version: str) -> str:
    """`nightly`, `beta`, an implementation such as `pypy`, or `t` for free-threaded. Standard releases have none."""
    if found := re.match(r"(nightly|beta)|([a-z]+)[0-9]", version):
        return found[1] or found[2]
    return "t" if re.search(r"[0-9]t$", version) else ""


def satisfies(release: str, wanted: str) -> bool:
    """Whether it is one of those that `wanted` means: 3.14.2t is a 3.14t, and neither is a 3.14."""
    kind = flavour(wanted)
    start = wanted.removesuffix("t") if kind == "t" else wanted
    return flavour(release) == kind and release.startswith(start) and not release[len(start) :][:1].isdigit()


def serves(had: str, wanted: str) -> bool:
    """Whether a job that asked for the first needs no other for the second. Last year's nightly is not today's."""
    return had == wanted or (satisfies(had, wanted) and not is_floating(wanted))


def further_name(language: str, version: str) -> str:
    """An image's first version of a language is named after the language. A further one is, say, `python-3-10`."""
    return f"{language}-{version.replace('.', '-')}"


def part_name(language: str, version: str, part: str) -> str:
    """The name of an optional part of a toolchain, such as `rust-1-96-src`."""
    return f"{further_name(language, version)}-{part}"
