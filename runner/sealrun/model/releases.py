"""How the versions of toolchains are written, and their names in an image.

An image's first version of a stack goes by the stack's name, and a further one by a name such as `python-3-10`.
A part of a Rust is `rust-1-96-src`, `rust-1-96-std-TARGET` or `rust-1-96-with-COMPONENT`.
"""

from sealrun.model import regex as re

_NUMBER = r"[0-9]{1,9}(?:\.[0-9]{1,9}){0,2}"
_PREVIEW = r"(?:(?:a|b|beta|rc)[0-9]{1,3})?"
_CHANNEL = r"(?:nightly|beta)(?:-[0-9]{4}-[0-9]{2}-[0-9]{2})?"
_VERSIONS = {
    "python": rf"pypy{_NUMBER}(?:-{_NUMBER})?|{_NUMBER}{_PREVIEW}t?",
    "node": _NUMBER,
    "go": _NUMBER + _PREVIEW,
    "rust": rf"{_NUMBER}|{_CHANNEL}",
    "ruby": _NUMBER,
}
# As a user may write one on the command line or in the configuration.
WRITTEN = rf"{_NUMBER}{_PREVIEW}t?|pypy-?{_NUMBER}|stable|{_CHANNEL}"
_FURTHER = r"-(?:[0-9]|pypy|nightly|beta)[a-z0-9]{0,12}(?:-[0-9][a-z0-9]{0,12}){0,5}"
_NAME = re.compile(rf"({'|'.join(_VERSIONS)})(?:{_FURTHER})?")
RUST_PART = re.compile(r"src|(?:std|with)-[a-z0-9](?:[a-z0-9_.-]{0,58}[a-z0-9])?")
_PART_NAME = re.compile(rf"rust{_FURTHER}-({RUST_PART.pattern})")


def is_version(stack: str, text: str) -> bool:
    return bool(re.fullmatch(_VERSIONS[stack], text))


def is_floating(version: str) -> bool:
    """Whether it may mean another release tomorrow."""
    return version in ("nightly", "beta")


def can_be_asked_for(version: str) -> bool:
    """No source picks PyPy by its own release, as in `pypy3.10-7.3.17`."""
    return not (version.startswith("pypy") and "-" in version)


def flavour(version: str) -> str:
    """`pypy`, `t` for free-threaded, `nightly` or `beta`. The standard releases have none."""
    found = re.match(r"pypy|nightly|beta", version)
    return found[0] if found else "t" if re.search(r"[0-9]t$", version) else ""


def satisfies(release: str, wanted: str) -> bool:
    """Whether it is one of those that `wanted` means: 3.14.2t is a 3.14t, and neither is a 3.14."""
    kind = flavour(wanted)
    start = wanted.removesuffix("t") if kind == "t" else wanted
    return flavour(release) == kind and release.startswith(start) and not release[len(start) :][:1].isdigit()


def serves(had: str, wanted: str) -> bool:
    """Whether a job that asked for the first needs no other for the second. Last year's nightly is not today's."""
    return had == wanted or (satisfies(had, wanted) and not is_floating(wanted))


def stack_named(name: str) -> str:
    """The stack that this names a version of, if any."""
    found = _NAME.fullmatch(name)
    return found[1] if found else ""


def further_name(stack: str, version: str) -> str:
    return f"{stack}-{version.replace('.', '-')}"


def part_name(version: str, part: str) -> str:
    return f"{further_name('rust', version)}-{part}"


def rust_part(name: str) -> str:
    """The part of a Rust that this names, if any."""
    found = _PART_NAME.fullmatch(name)
    return found[1] if found else ""
