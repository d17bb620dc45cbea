"""One run's report, in the format of `reporters/lines.py`.

Tests replace `open`, fake the file system and close descriptors. So the system's own functions are taken here, before
any test runs, and no file stays open.
"""

import os
from json.encoder import encode_basestring_ascii as _quoted
from posix import close, getpid, mkdir, read, unlink, urandom, write
from posix import open as open_file

_HOME = FOLDER.rpartition("/")[0]  # noqa: F821
_REPORTS = _HOME + "/.test-reports"
# Has a file for each process that is running tests.
_RUNNING = _REPORTS + "/running"
_REPO = _HOME.rpartition("/")[0] + "/repo/"
_WORST_LAST = ("passed", "skipped", "failed")


def _append(path, text=""):
    file, data = open_file(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o644), text.encode("ascii")
    try:
        while data:
            data = data[write(file, data) :]
    finally:
        close(file)


def _start_of(path):
    try:
        file = open_file(path, os.O_RDONLY)
    except OSError:
        return None
    try:
        return read(file, 4096)
    finally:
        close(file)


def _is_inside_a_run():
    """Whether this process or an ancestor is running tests: it is then a worker, or a test has started it."""
    process = getpid()
    while process > 1:
        if _start_of(_RUNNING + "/" + str(process)) is not None:
            return True
        status = _start_of("/proc/" + str(process) + "/stat")
        process = int(status.rpartition(b")")[2].split()[1]) if status else 0
    return False


def short_path(path):
    """From the repository's root, or from the folder that it is installed in."""
    path = path.rpartition("/site-packages/")[2]
    return path[len(_REPO) :] if path.startswith(_REPO) else path


def worst(first, second):
    return max(first or "passed", second, key=_WORST_LAST.index)


class Report:
    def __init__(self, runner):
        self._process = getpid()
        self._file = _REPORTS + "/" + runner + "." + urandom(8).hex() + ".jsonl"
        self._lines = []
        # A report that lost a test is left unfinished.
        self.broken = False
        _append(self._file)
        try:
            mkdir(_RUNNING)
        except FileExistsError:
            pass
        _append(_RUNNING + "/" + str(self._process))

    def add(self, test, outcome, name="", path=""):
        fields = (("id", test), ("outcome", outcome), ("name", name), ("path", path))
        # A lone surrogate is not valid in JSON.
        plain = ((key, value.encode("utf-8", "backslashreplace").decode("utf-8")) for key, value in fields)
        self._lines.append("{" + ", ".join(_quoted(key) + ": " + _quoted(value) for key, value in plain) + "}\n")

    def end(self, finished=True):
        if getpid() != self._process:  # a test forked, and its child went on
            return
        try:
            if finished and not self.broken:
                _append(self._file, "".join(self._lines) + '{"finished": true}\n')
            unlink(_RUNNING + "/" + str(self._process))
        except OSError:
            pass


def start(runner):
    """None where no report is wanted, or none can be written."""
    try:
        return None if _is_inside_a_run() else Report(runner)
    except (OSError, ValueError, IndexError):
        return None
