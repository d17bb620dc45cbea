"""What programs print when they are not root, or when their user has no name."""

from sealrun.model import regex as re
from sealrun.model.workspace import HOME, REPO, USER_ID

READ_ONLY = r"[Rr]ead-only file system|EROFS"
NOT_ROOT = (
    r"[Pp]ermission denied|EACCES|Operation not permitted|[Mm]ust be (?:run as |the )?(?:root|superuser)"
    r"|(?:[Rr]equires?|[Nn]eeds?(?: to be| to run as)?|[Oo]nly|[Aa]re you|[Nn]ot(?: running as)?) (?:root|superuser)\b"
    r"|su: Authentication failure"
)
# Only sealrun's own images have the user in /etc/passwd.
NO_NAME = (
    rf"(?:uid not found:|name for user ID|exists for uid|unknown userid|unknown uid|user ID|user for) {USER_ID}\b"
    r"|uv_os_get_passwd returned ENOENT"
)
_BESIDE = re.compile(rf"(?:^|[^\w.-])({REPO.rpartition('/')[0]}/[\w.-]+|\.\./)")
_ABOUT_ROOT = re.compile(
    r"(?i)\broot\b|permission|not permitted|denied|privilege|super-?user|read-only|\bE(?:ACCES|PERM|ROFS)\b"
    r"|\b(?:get)?e?uid\b|\bid -u|whoami"
)


def lacked_root(log: str) -> bool:
    return bool(re.search(rf"{READ_ONLY}|{NOT_ROOT}|[Ss]kip.*\broot\b", log))


def denied_beside_workspace(log: str) -> bool:
    """CI lets a step write next to its checkout, as `git clone URL ../other` does."""
    denials = (line for line in log.splitlines() if re.search("[Pp]ermission denied|EACCES", line))
    return any(path not in (REPO, HOME) for line in denials for path in _BESIDE.findall(line))


def speaks_of_root(log: str) -> bool:
    return bool(_ABOUT_ROOT.search(log))
