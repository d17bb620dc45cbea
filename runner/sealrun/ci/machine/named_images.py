"""What Docker's own images lack. sealrun's image stands in for them and has more, which must not make a job pass."""

from collections.abc import Iterable

from sealrun.model import regex as re
from sealrun.tools.calls import Call

_OFFICIAL = re.compile(
    r"(?:(?:docker\.io/)?library/|docker\.io/)?(python|node|golang|rust|ruby|debian|ubuntu|alpine)"
    r"(?::([\w.-]{1,128}))?(?:@sha256:[0-9a-f]{64})?"
)
_IN_NONE = {"jq", "zip", "rsync", "sqlite3", "cmake", "yq", "java", "shellcheck", "psql"}
# The full images are built on buildpack-deps, which has these.
_NOT_IN_SMALL = {"git", "curl", "make", "ssh", "python3"}
_OF_LANGUAGE = {
    "python": {"python", "pip", "pip3"},
    "node": {"node", "npm", "npx", "yarn"},
    "golang": {"go"},
    "rust": {"cargo", "rustc"},
    "ruby": {"ruby", "bundle", "gem"},
}
# After one of these, any program may be there.
_MAY_ADD = re.compile(r"apt|apt-get|aptitude|apk|dpkg|ln|cp|mv|install|tar|curl|wget|eval|[.]")
_INSTALLS = re.compile(r"\b(?:install|sync|ci|add|tox|nox|uvx?|npx|npm|yarn|pnpm|source)\b")
# A language's own registry has these too.
_IN_REGISTRIES = {"cmake", "yq", "shellcheck", "jq", "node", "npm", "npx", "yarn", "go"}


def absent_call(reference: str, calls: Iterable[Call]) -> Call | None:
    """The first of a job's calls that surely runs, and whose program the image surely lacks."""
    if not (found := _OFFICIAL.fullmatch(reference)):
        return None
    absent = _absent(found[1], found[2] or "")
    for call in calls:
        doubtful = call.conditional or call.tested or call.tolerated or call.captured or call.launcher
        if call.words and call.words[0] in absent and not doubtful:
            return call
        if _MAY_ADD.fullmatch(call.program) or call.opaque or ("/" in "".join(call.argv[:1]) and not call.is_target):
            return None
        if _INSTALLS.search(" ".join([*call.launcher, call.text])):
            absent -= _IN_REGISTRIES
    return None


def _absent(name: str, tag: str) -> set[str]:
    absent = _IN_NONE.union(*(programs for language, programs in _OF_LANGUAGE.items() if language != name))
    if name not in _OF_LANGUAGE or "slim" in tag or "alpine" in tag:
        absent |= _NOT_IN_SMALL - ({"python3"} if name == "python" else set())
    return absent | ({"bash"} if "alpine" in name + tag else set())
