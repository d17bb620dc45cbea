"""The shell's own commands and the small programs around a check, which need no network."""

from sealrun.model import regex as re
from sealrun.tools.calls import Call, Job
from sealrun.tools.catalog import all_tools
from sealrun.tools.kinds import describes
from sealrun.tools.shell.commands import split

# These change no file that a package manager reads.
_INERT = {
    ":", "true", "echo", "printf", "set", "shopt", "unset", "export", "local", "declare", "readonly", "shift",
    "pwd", "ls", "cat", "head", "tail", "wc", "which", "type", "printenv", "env", "date", "uname", "nproc",
    "whoami", "id", "hostname", "df", "du", "free", "sleep", "ulimit", "umask", "dirname", "basename", "realpath",
    "readlink", "tr", "cut", "sort", "uniq", "seq", "wait", "read", "break", "continue", "hash", "deactivate",
    "mkdir", "mktemp", "cd", "pushd", "popd",
}  # fmt: skip
_FILE_TOOLS = {
    "rm", "rmdir", "cp", "mv", "ln", "touch", "chmod", "chown", "tee", "sed", "awk", "find", "tar", "gzip",
    "gunzip", "zip", "unzip", "xz", "stat", "file", "tree", "base64", "jq", "sha256sum", "sha1sum", "md5sum",
    "shasum", "comm", "paste", "column", "expr", "kill", "rimraf", "mkdirp", "shx", "del-cli", "grep", "egrep",
}  # fmt: skip
_GUARDS = ("test", "[", "[[", "((", "false", "diff", "cmp")
_GIT_ONLINE = ("clone", "fetch", "pull", "push", "submodule", "lfs", "ls-remote")
_GIT_GUARDS = ("--exit-code", "--quiet", "--check", "--is-ancestor", "--error-unmatch")


def is_inert(call: Call) -> bool:
    return call.program in _INERT or describes(call)


def is_plumbing(call: Call) -> bool:
    if "/" in call.argv[0] and not call.argv[0].startswith(("/bin/", "/usr/bin/")):
        return False
    if call.program == "git":
        return set(call.arguments).isdisjoint(_GIT_ONLINE)
    if call.program in (".", "source"):
        return call.argv[-1].endswith(tuple(path for tool in all_tools() for path in tool.activation))
    if call.program in _FILE_TOOLS:
        return not re.search(r" -(exec|ok)|system\(", call.text)
    return call.program in (*_GUARDS, "exit", "return") or call.program in _INERT


def expects_git_to_fail(script: str) -> bool:
    """As in `if git diff --quiet REV`, where nothing reads what git prints."""
    found = split(script, Call((), ".", "", Job(""))) if "git " in script else ()
    calls = [call for call in found if call.program == "git"]
    return bool(calls) and all((call.tested or call.tolerated) and not call.captured for call in calls)


def is_guard(call: Call) -> bool:
    """Whether plumbing is there to fail the step."""
    if call.tested or call.tolerated:
        return False
    if call.program in ("exit", "return"):
        return call.arguments not in ([], ["0"])
    if call.program == "git":
        compares = re.search(r"\b(diff|merge-base|ls-files)", call.text) and set(call.arguments) & set(_GIT_GUARDS)
        return bool(compares) or "grep" in call.arguments[:1]
    if call.program in ("grep", "egrep"):
        return not call.captured or any(re.fullmatch(r"-[a-zA-Z]*q[a-zA-Z]*|--quiet", word) for word in call.arguments)
    if call.program.endswith("sum"):
        return bool({"-c", "--check"}.intersection(call.arguments))
    if call.program == "awk":
        return "exit" in call.text
    return call.program in _GUARDS or (call.program == "jq" and bool({"-e", "--exit-status"} & set(call.arguments)))
