"""The workspace as every step sees it, on any engine."""

REPO = "/sealrun/repo"
HOME = "/sealrun/home"
DOWNLOADS = f"{HOME}/.cache"
USER_ID = 10001
# In sealrun's own images, /opt, /usr/local and the loader's cache are links to the entries of this folder.
SYSTEM = "/.sealrun/system"
# Before a command, it lifts `--as-of`: a tool that sealrun chose must work with today's images.
AS_OF_TODAY = "${SEALRUN_TODAY:-}"


def from_root(path: str) -> str:
    """An absolute path in the workspace, as the engine takes it."""
    return path.removeprefix(f"{HOME.rpartition('/')[0]}/")
