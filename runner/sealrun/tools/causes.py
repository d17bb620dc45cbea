"""Tells a failure of sealrun's making from the project's, and says what would fix it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from sealrun.model import regex as re
from sealrun.model.text import one_line
from sealrun.tools.catalog import all_tools, union
from sealrun.tools.counts import read_counts
from sealrun.tools.failed_tests import read_failed_tests
from sealrun.tools.failure_reports import failure_reports
from sealrun.tools.missing_programs import missing_programs
from sealrun.tools.privileges import NO_NAME, NOT_ROOT, READ_ONLY, denied_beside_workspace
from sealrun.tools.system_packages import package_for, well_known

if TYPE_CHECKING:
    from sealrun.tools.output.record import Output

_MISSING_REVISION = (
    r"(?m)^fatal: ((?:bad (?:revision|object)|Invalid (?:symmetric difference|revision range)|couldn't find remote ref"
    r"|ambiguous argument '.{1,200}': unknown revision|Not a valid (?:object|commit) name"
    r"|\S+: no merge base|No names found, cannot describe|No tags can describe"
    r"|unable to read (?:tree \()?[0-9a-f]{40}).*)"
)
# Link checkers, changelog tools and the like read the remote to learn the project's address.
_MISSING_REMOTE = (
    r"(?i)(?:cannot|could not|couldn't|failed to|unable to) find (?:git )?remote [`'\"]?origin"
    r"|no such remote:? '?origin|remote 'origin' does not exist"
)
# A path inside the project, and not in what it installs.
_MISSING_SCRIPT = r"(?m): (\./(?!node_modules/|\.?venv/)[^\s:]+): No such file or directory$"
_MISSING_PROGRAM = (
    r"([\w.+-]{1,80}): (?:command )?not found|command not found: ([\w.+-]{1,80})"
    r"|xargs: (\S+): No such|make.*: (\S+): No such file"
)
_NETWORK = (
    r"Temporary failure in name resolution|Name or service not known|[Nn]etwork is unreachable|ENETUNREACH|EAI_AGAIN"
    r"|getaddrinfo ENOTFOUND|Could not resolve host|failed to lookup address"
    r"|dial (?:tcp|udp).*(?:lookup|:53)|Failed to open TCP connection.*getaddrinfo|UnknownHostException|sealrun proxy"
)
_SERVICE_PORTS = {"5432": "PostgreSQL", "3306": "MySQL", "6379": "Redis", "27017": "MongoDB", "5672": "RabbitMQ"}
_PORT = rf"\b({'|'.join(_SERVICE_PORTS)})\b"
_NO_SERVICE = (
    rf"{_PORT}.{{0,40}}[Cc]onnection refused|(?:ECONNREFUSED|Connect call failed).{{0,40}}{_PORT}"
    rf"|\.s\.PGSQL\.{_PORT}.{{0,20}}[Nn]o such file"
)
_NO_SOCKET = r"Can't connect to local (?:MySQL )?server through socket"
# Testcontainers, and Docker's own libraries.
_NO_ENGINE = (
    r"Cannot connect to the Docker daemon|Could not find a (?:valid Docker environment|working container runtime)"
    r"|Error while fetching server API version|rootless Docker not found|ENOENT /var/run/docker\.sock"
    r"|dial unix /var/run/docker\.sock"
)
_BROKEN_DOWNLOAD = (
    r"ECONNRESET|ETIMEDOUT|[Cc]onnection (?:reset|timed out|closed before|broken"
    r"|aborted)|unexpected (?:EOF|end of file)"
    r"|IncompleteRead|socket hang up|\bE?50[0234]\b.*(?:Server|Gateway|Unavailable)"
    r"|Too Many Requests|operation timed out"
    r"|certificate verify failed|invalid peer certificate|unknown authority|SELF_SIGNED_CERT|UNABLE_TO_VERIFY"
)
_REFUSED_DOWNLOAD = (
    r"\bE40[13]\b|40[13] (?:Unauthorized|Forbidden)|Authentication is required|terminal prompts disabled"
    r"|401 Error, Credentials not correct"
)
_MISSING_LIBRARY = (
    r"([\w.+-]{1,80}\.so[\d.]*): cannot open shared object|fatal error: ([\w./+-]{1,80}): No such file"
    r"|Package '?([\w.+-]{1,80})'?,? (?:was )?not found|ld: cannot find -l([\w+-]{1,80})"
    r"|(\w{1,40}_config) executable not found"
)
# What a shell, Rosetta, QEMU and the linker say of a program or a target for x64.
_FOR_X64 = (
    r"cannot execute binary file: Exec format error|rosetta error: |Could not open '/lib64/ld-linux-x86-64"
    r"|unrecognized command-line option .-m64"
)
NOT_INSTALLED_HINT = "Declare it among the project's dependencies."
WANTED_DOWNLOAD = "it wanted to download something"


@dataclass(frozen=True)
class Cause:
    """Why a step did not pass, and whether the fault is sealrun's."""

    reason: str | None = None
    hint: str | None = None
    # The failure says nothing about the project, so it is an error.
    ours: bool = False
    # It may not happen again, so the step is worth another try.
    passing: bool = False


def find_line(pattern: str, log: str) -> tuple[str, str] | None:
    """The first group that matched, and the line that it is on."""
    if not (match := re.search(pattern, log)):
        return None
    start = log.rfind("\n", 0, match.start()) + 1
    return next(filter(None, match.groups()), match[0]), one_line(log[start:].partition("\n")[0], 200)


def _outputs() -> list["Output"]:
    return [tool.output for tool in all_tools()]


def _offline_clients() -> str:
    """A pattern for what a package client says when sealrun itself has put it offline."""
    return union(each.offline for each in _outputs())


def _network() -> str:
    return f"{_NETWORK}|{_offline_clients()}"


def _add_package(name: str) -> str:
    return f"add `packages: [{package_for(name)}]` to .sealrun.yml, with the Debian package that has it"


def _end_of(log: str) -> str:
    return "\n".join(line[:500] for line in log[-400_000:].split("\n"))


def missing_revision(log: str) -> Cause | None:
    if not (found := find_line(_MISSING_REVISION, _end_of(log))):
        return None
    hint = "Fetch it in your clone and in the step, name the base with --base, or waive the step."
    return Cause(f"git lacked a revision that it was asked for ({found[1][:150]})", hint, ours=True)


def check_cause(log: str, exit_code: int, kind: str) -> Cause:
    log = _end_of(log)
    if cause := _mismatch(log[-4000:] if kind == "tests" else log):
        return cause
    missing = find_line(_MISSING_PROGRAM, log[-2000:])
    if missing and (exit_code == 127 or "Error 127" in log[-500:]):
        hint = f"Declare {missing[0]} among the project's dependencies, or {_add_package(missing[0])}."
        return Cause(f"{missing[0]} is not installed", hint, ours=True)
    if exit_code == 127 and not find_line(_MISSING_SCRIPT, log[-2000:]):
        return Cause("a program is not installed (exit 127)", ours=True)
    if absent := find_line(union(each.not_installed for each in _outputs()), log[-1000:]):
        return Cause(f"{absent[0]} is not installed", NOT_INSTALLED_HINT, ours=True)
    if cause := next(filter(None, (each.check_cause(log, exit_code) for each in _outputs() if each.check_cause)), None):
        return cause
    if offline := find_line(_offline_clients(), log[-2000:]):
        hint = "Checks have no network. Declare what it downloads among the project's dependencies."
        return Cause(f"{WANTED_DOWNLOAD}: {offline[1]}", hint, ours=True)
    if cause := unreachable(log, kind) or lacking_cause(log):
        return cause
    if (remote := find_line(_MISSING_REMOTE, log[-4000:])) and not _has_failed_tests(log):
        hint = "Start its command with `git remote add origin URL` under `verify.commands`, or run it in a CI job."
        return Cause(f"it wanted the remote `origin`, which only CI jobs have: {remote[1]}", hint, ours=True)
    if path := find_line(READ_ONLY, log):
        line = f"checks: {{{kind}: {{env: {{NAME: /tmp/NAME}}}}}}"
        hint = f"It wanted to write to a read-only path ({path[1]}). The repository, $HOME and /tmp are writable"
        return Cause(hint=f"{hint}: point it there, as with `{line}` in .sealrun.yml.")
    if name := next(iter(find_line(_MISSING_LIBRARY, log) or missing_programs(log)), None):
        return Cause(hint=f"It wanted {name}, which the image lacks: {_add_package(name)}.")
    return Cause()


def _has_failed_tests(log: str) -> bool:
    return any(each.failed for each in read_counts(log)) or bool(read_failed_tests(log))


def lacking_cause(log: str) -> Cause | None:
    """A program, a known library or a user that the machine lacks, unless a test also failed for another reason."""
    log = _end_of(log)
    causes = [_lacking(each) for each in failure_reports(log) or [log[-4000:]]]
    return causes[0] if all(causes) else None


def _lacking(text: str) -> Cause | None:
    if programs := missing_programs(text):
        hint = f"Declare {programs[0]} among the project's dependencies, or {_add_package(programs[0])}."
        return Cause(f"{programs[0]} is not installed", hint, ours=True)
    if (library := find_line(_MISSING_LIBRARY, text)) and well_known({package_for(library[0])}):
        return Cause(f"the image lacks {library[0]}", f"To install it, {_add_package(library[0])}.", ours=True)
    if nameless := find_line(NO_NAME, text):
        return Cause(f"the image's /etc/passwd lacks the user that steps run as: {nameless[1]}", ours=True)
    return None


def missing_packages(log: str) -> list[str]:
    """Those with the libraries that it lacked."""
    return [package_for(next(filter(None, each.groups()))) for each in re.finditer(_MISSING_LIBRARY, _end_of(log))]


def unreachable(log: str, kind: str) -> Cause | None:
    """A database or a host that the check wanted."""
    log = _end_of(log)
    if service := find_line(_NO_SERVICE, log):
        name = _SERVICE_PORTS[service[0]]
        hint = "Name it under `services` in .sealrun.yml."
        return Cause(f"it wanted {name} on port {service[0]}, and none runs here", hint, ours=True)
    if find_line(_NO_SOCKET, log):
        return Cause("it wanted MySQL's socket, and servers here have only ports", "Use the host 127.0.0.1.", ours=True)
    if find_line(_NO_ENGINE, log):
        hint = "Start the server with `docker run` or under `services`, or waive the step."
        return Cause("it needs the container engine, which checks cannot use", hint, ours=True)
    if find_line(_network(), log):
        host = re.search(
            r"(?:ENOTFOUND|EAI_AGAIN|resolve host:|lookup|host=|connection to) ?'?([a-z0-9-]+\.[a-z0-9.-]*[a-z])", log
        )
        line = f"checks: {{{kind}: {{network: [{host[1] if host else 'HOST'}]}}}}"
        hint = f"It wanted the network, and checks have none. To allow a host, add `{line}` to .sealrun.yml."
        ours = _only_for_the_network(log, kind)
        return Cause("it wanted the network" if ours else None, hint, ours=ours)
    return None


def needs_x64(log: str) -> Cause | None:
    """For a step that ran on another processor than CI's."""
    if not (found := find_line(_FOR_X64, _end_of(log)[-4000:])):
        return None
    hint = "Point DOCKER_HOST at an x64 engine, or waive the step."
    return Cause(f"it needs an x64 processor: {found[1]}", hint, ours=True)


def needs_root(log: str, *, as_root: bool) -> Cause | None:
    """CI's own machine is writable. With `as_root`, CI also runs the step as root."""
    if len(reports := failure_reports(_end_of(log))) > 1:
        causes = [_needs_root(each, as_root=as_root) for each in reports]
        return causes[0] if all(causes) else None
    return _needs_root(reports[0] if reports else log, as_root=as_root)


def _needs_root(log: str, *, as_root: bool) -> Cause | None:
    if denied_beside_workspace(log[-4000:]):
        return Cause(
            "it wrote to the checkout's parent folder, which is read-only",
            "Use a folder under $HOME or /tmp.",
            ours=True,
        )
    found = find_line(f"{READ_ONLY}|{NOT_ROOT}" if as_root else READ_ONLY, _end_of(log)[-4000:])
    return Cause(f"it needs root, and no step runs as root: {found[1]}", ours=True) if found else None


def _only_for_the_network(log: str, kind: str) -> bool:
    """A build or a linter stops at it. A suite may also fail for other reasons, so each failure must show it."""
    if kind in ("build", "types", "lint", "format"):
        return bool(find_line(_network(), log[-2000:]))
    reports = failure_reports(log)
    return bool(reports) and all(re.search(_network(), each) for each in reports)


def install_cause(log: str) -> Cause:
    log = _end_of(log)
    if cause := _mismatch(log):
        return cause
    if lacking := find_line(_MISSING_LIBRARY, log):
        return Cause(f"the image lacks {lacking[0]}", f"To install it, {_add_package(lacking[0])}.", ours=True)
    if cause := next(filter(None, (each.install_cause(log) for each in _outputs() if each.install_cause)), None):
        return cause
    if refused := find_line(_REFUSED_DOWNLOAD, log):
        hint = "Grant its host a token with --token HOST=NAME, or pass the step one with --secret NAME[:install]."
        return Cause(f"a registry refused a download: {refused[1]}", hint, ours=True)
    if broken := find_line(union([_BROKEN_DOWNLOAD, *(each.broken_download for each in _outputs()), _network()]), log):
        return Cause(f"a download broke: {broken[1]}", ours=True, passing=True)
    if missing := find_line(_MISSING_PROGRAM, log[-2000:]):
        return Cause(f"{missing[0]} is not installed", f"To install it, {_add_package(missing[0])}.", ours=True)
    return Cause()


def _mismatch(log: str) -> Cause | None:
    mismatches = {
        "the toolchain does not fit the project": union(each.wrong_toolchain for each in _outputs()),
        "the tool cannot read the project's settings or sources at this version": union(
            each.unreadable_settings for each in _outputs()
        ),
    }
    for reason, pattern in mismatches.items():
        if found := find_line(pattern, log):
            return Cause(
                f"{reason}: {found[1]}",
                "Pin the version in the project, or set `toolchains:` in .sealrun.yml.",
                ours=True,
            )
    return None
