"""Which calls install something, and the system packages and toolchain versions that they ask for."""

from collections.abc import Iterator

from sealrun.ci.inspection.follow import program_of
from sealrun.languages.node.running import MANAGERS, operands
from sealrun.model import regex as re
from sealrun.tools.calls import Call, flag_values
from sealrun.tools.tasks import nox, tox

# A program: its stack, and the commands with which it installs.
_INSTALLERS = {
    "pip": ("python", "install|uninstall|download"),
    "pipx": ("python", "install|inject|ensurepath"),
    "uv": ("python", "sync|venv|add|pip (install|sync|uninstall)|tool install|python (install|pin)"),
    "poetry": ("python", "install|sync|add|self add|env use"),
    "pdm": ("python", "install|sync|add|use|venv create"),
    "pipenv": ("python", "install|sync"),
    "flit": ("python", "install"),
    "rye": ("python", "sync"),
    "hatch": ("python", "env create|python install"),
    "pyenv": ("python", "install|global|local"),
    **dict.fromkeys(("pip-sync", "venv", "virtualenv", "ensurepip"), ("python", "")),
    **dict.fromkeys(("conda", "mamba", "micromamba"), ("", "install|create|env (create|update)")),
    **dict.fromkeys(("pre-commit", "pre_commit", "prek"), ("", "install-hooks|prepare-hooks|install")),
    **dict.fromkeys(MANAGERS, ("node", "install|i|ci|clean-install|add|fetch|global add|workspaces focus|set version")),
    "corepack": ("node", ""),
    "nvm": ("node", "install|use"),
    "playwright": ("node", "install|install-deps"),
    "cargo": ("rust", "fetch|install|binstall"),
    "rustup": ("rust", "(toolchain )?install|toolchain add|default|update|override set|(component|target) add|set"),
    "go": ("go", r"mod download|get|install \S+@\S+"),
    "bundle": ("ruby", "install|update"),
    "gem": ("ruby", "install|update"),
    **dict.fromkeys(("apt", "apt-get"), ("", "install|update|upgrade|build-dep")),
    **dict.fromkeys(("apk", "dnf", "yum", "brew", "mise", "asdf"), ("", "install|add|update")),
}
_CHECKS_ONLY = ("--check", "--dry-run")
_DEBIAN_NAME = re.compile(r"[a-z0-9][a-z0-9+.-]+")
_RUST_VERSION = re.compile(r"(\d+\.\d+(?:\.\d+)?|stable|beta|nightly(?:-\d{4}-\d\d-\d\d)?)(?:-\w.*)?")
_PYTHON_VERSION = re.compile(r"(?:c?python-?)?(3\.\d+(?:\.\d+)?t?|pypy[-@]?[\d.]*)")
_RUSTUP_VALUED = ("--profile", "-c", "--component", "-t", "--target")


def installer(call: Call) -> tuple[str, str] | None:
    """The tool and its stack, if the call installs."""
    program = re.sub(r"^pip[\d.]+$", "pip", program_of(call))
    if program in ("tox", "nox"):
        return (program, "python") if {"--notest", "--install-only"}.intersection(call.arguments) else None
    if program not in _INSTALLERS or set(call.arguments).intersection(_CHECKS_ONLY):
        return None
    stack, commands = _INSTALLERS[program]
    words = operands(call) if program in MANAGERS else _operands(call, "-o", "-t", "--python")
    bare = not words and program in ("yarn", "bundle")
    return (program, stack) if bare or not commands or re.match(rf"({commands})( |$)", " ".join(words[:3])) else None


def downloads_installer(call: Call) -> bool:
    """As in `curl https://sh.rustup.rs | sh`."""
    addresses = (word for word in call.arguments if word.startswith("https://"))
    return call.program in ("curl", "wget") and any(re.search(r"install|rustup|\bget[-.]", each) for each in addresses)


def _operands(call: Call, *valued: str) -> list[str]:
    return [word for word in call.without(valued=valued).arguments if not word.startswith(("-", "+"))]


def apt_packages(call: Call) -> list[str]:
    words = _operands(call, "-o", "-t") if call.program in ("apt", "apt-get") else []
    names = (word.partition("=")[0] for word in words[1:]) if words[:1] == ["install"] else ()
    return [name for name in names if _DEBIAN_NAME.fullmatch(name) and not name.endswith(".deb")]


def asked_versions(call: Call) -> Iterator[tuple[str, str]]:
    yield from (("python", found[1]) for word in _pythons(call) if (found := _PYTHON_VERSION.fullmatch(word)))
    yield from (("rust", found[1]) for word in _rusts(call) if (found := _RUST_VERSION.fullmatch(word)))
    match [call.program, *_operands(call)]:
        case ["nvm", "install" | "use", version, *_] if re.fullmatch(r"v?[\d.]+|lts/\S+", version):
            yield "node", version.removeprefix("v")


def _pythons(call: Call) -> Iterator[str]:
    program = program_of(call)
    yield from (word for word in (*call.launcher, call.program) if word.startswith("python3."))
    if {"uv", "uvx", "pipx"}.intersection(call.launcher):
        yield from flag_values(call.launcher, "--python", "-p")
    if program == "uv":
        yield from call.values("--python", "-p")
        yield from call.arguments[2:] if call.arguments[:2] in (["python", "install"], ["python", "pin"]) else ()
    elif program == "tox":
        yield from map(tox.python_of, tox.named_environments(call))
    elif program == "nox":
        yield from nox.listed_after(call, "-p", "--python", "--pythons", "-P", "--force-python")
        yield from (name.partition("(")[0].rpartition("-")[2] for name in nox.named_sessions(call))
    elif program == "hatch":
        yield from call.values("-py", "--python")
    elif program == "pyenv":
        yield from call.arguments


def _rusts(call: Call) -> Iterator[str]:
    if call.program in ("cargo", "rustc", "rustdoc", "rustfmt"):
        yield from (word[1:] for word in call.arguments[:1] if word.startswith("+"))
    if call.launcher[:2] == ("rustup", "run"):
        yield from call.launcher[2:]
    if call.program == "rustup" and installer(call):
        yield from (*_operands(call, *_RUSTUP_VALUED), *call.values("--toolchain"))
