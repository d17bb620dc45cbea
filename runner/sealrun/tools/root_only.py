"""Signs that a script or a test does part of its work only as root."""

from sealrun.model import regex as re
from sealrun.model.text import one_line

_ROOT = r"(?:root|super-?user)\b(?![/_.-]\w| +(?:dir|folder|path|cert|CA\b|node|element|package|module|project|of\b))"
_WANTS_ROOT = re.compile(
    rf"(?i)(?:\b(?:requires?|needs?|must|have to|has to|only|not|unless|without)(?: (?:to|be|run|running|as|the|when|if"
    rf"|works?|runs|for|an?))* |non-?){_ROOT}"
    r"|\broot (?:privileges?|permissions?|access|only|(?:is )?(?:required|needed))"
)
# A test that cannot be run as root is skipped in CI too.
_SHUNS_ROOT = re.compile(
    r"(?i)(?:\b(?:must|should|do|does|can|will) ?not|n't|\bnever)\b[a-z ]{0,30}\broot"
    r"|(?:requires?|needs?|only)[a-z ]{0,12} non-?root"
)
_SKIPS = re.compile(r"(?i)skip|\bignored\b|\bpending\b")
# The title of a test that passed may have the same words.
_PASSED = re.compile(r"[✓✔]|\bPASS(?:ED)?\b|\.\.\. ok$|^ *ok \d+ [^#]*$|^ *# Subtest: ")
_USER_ID = r"(?:\b(?:get)?e?uid\b(?:\(\))?|\bgete?uid\b\?\.\(\))"
_IS_NOT_ROOT = rf"{_USER_ID} *(?:!==?|>) *0\b|(?:\bnot +|! *)[\w.]{{0,40}}is_?root\b"
_IS_ROOT = rf"{_USER_ID}(?: *===? *0\b|\.zero\?)|is_?root\b"
_SKIPS_UNLESS_ROOT = re.compile(
    rf"(?i)skip_?if\( *\n? *(?:[^\n]{{0,80}} or )?[\w.:]{{0,40}}(?:{_IS_NOT_ROOT})"
    rf"|(?:{_IS_NOT_ROOT})[^\n]{{0,40}}\n?[^\n]{{0,40}}skip"
    rf"|(?:skip|omit)[^\n]{{0,120}} if [\w.:]{{0,40}}(?:{_IS_NOT_ROOT})"
    rf"|(?:(?:skip|omit)[^\n]{{0,120}}unless|runIf)[( ]\n? *[\w.:]{{0,40}}(?:{_IS_ROOT})"
)
_WHO = (
    r"(?:\$\$?\((?:id -un?|whoami)\)|`(?:id -un?|whoami)`"
    r"|\$\$?\{?(?:E?UID|USER)\b(?::-[^}\n]{0,20})?\}?|\(\( *E?UID)"
)
_COMPARES_USER = re.compile(rf"""{_WHO}["']? *(?:-eq|-ne|-gt|[!=]?=) *["']?(?:0|root)\b""")
_RUNS_SUDO = re.compile(r"""(?m)(?:^|[=;&|(]|\bthen|\belse)[ \t]*["']?sudo\b""")
_LONGEST_BRANCH = 12


def skipped_for_root(log: str) -> str:
    """The line of a log which says that something was skipped for lack of root."""
    if not re.search("(?i)root|super-?user", log):
        return ""
    lines = [line[:500] for line in log.split("\n")]
    for number, line in enumerate(lines):
        if "root" not in line.lower() and "user" not in line.lower():
            continue
        # A runner may give the reason on the line before `--- SKIP`, or on the one after.
        near = [each for each in lines[max(0, number - 1) : number + 2] if each.lstrip().startswith("--- SKIP")]
        is_skip = (near or _SKIPS.search(line)) and not _PASSED.search(line)
        if is_skip and _WANTS_ROOT.search(line) and not _SHUNS_ROOT.search(line):
            return one_line(line, 150)
    return ""


def skips_unless_root(source: str) -> bool:
    """Whether a test in this file skips itself if its user is not root."""
    return bool(re.search("(?i)uid|is_?root", source) and _SKIPS_UNLESS_ROOT.search(source))


def root_branch(script: str) -> str:
    """The line at which a shell script asks whether it is root, unless that only decides whether it uses sudo."""
    lines = [line[:500] for line in script.split("\n")] if _COMPARES_USER.search(script) else []
    for number, line in enumerate(lines):
        if _COMPARES_USER.search(line) and not line.lstrip().startswith("#"):
            branch = "\n".join(lines[number : number + (_LONGEST_BRANCH if re.search(r"\b(el)?if\b", line) else 1)])
            if not _RUNS_SUDO.search(re.split(r"\bfi\b", branch, 1)[0]):
                return one_line(line, 150)
    return ""
