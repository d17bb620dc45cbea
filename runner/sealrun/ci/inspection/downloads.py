"""Commands that download ahead what a step needs, and leave the checkout as the step would."""

import shlex
from collections.abc import Mapping, Sequence

from sealrun.ci.inspection.follow import Started, program_of
from sealrun.ci.inspection.plumbing import is_inert
from sealrun.ci.inspection.tools import subcommand
from sealrun.model import regex as re
from sealrun.source.tree import Tree
from sealrun.tools.calls import UNKNOWN, Call
from sealrun.tools.files import first, folder_of, join, relative, upwards
from sealrun.tools.tasks import hooks, nox, tox

_CARGO_BUILDS = ("build", "check", "clippy", "test", "doc", "bench", "nextest", "b", "c", "t")
_GO_BUILDS = ("build", "test", "vet")
_GO_TOOLS = ("golangci-lint", "staticcheck", "errcheck", "gotestsum")
# `go mod download` may add to go.mod and go.sum what the step would have failed for, so it is given copies.
_GO_DOWNLOAD = (
    'copy=$(mktemp -d) && cp go.mod $(ls go.sum 2>/dev/null) "$copy" && go mod download -modfile="$copy/go.mod"'
)
_SETTINGS = re.compile(
    r"PATH$|SKIP$|CARGO_(?!TERM|TARGET)|RUSTUP|GO(FLAGS|WORK|TOOLCHAIN|PROXY|MODCACHE)|TOX|NOX|UV_|PIP_"
)
_NOX_REUSES = re.compile(r"(?<!\S)(-r|-R|--reuse-existing-virtualenvs|--reuse-venv[ =](yes|always))(?!\S)")
_NOXFILE_REUSES = re.compile(r"""options\.reuse_(existing_virtualenvs *= *True|venv *= *['"](yes|always))""")


def needs_download(call: Call) -> bool:
    """Whether it compiles, and so downloads the dependencies that are missing."""
    if call.program == "cargo":
        return subcommand(call) in _CARGO_BUILDS and {"--offline", "--frozen"}.isdisjoint(call.arguments)
    return call.program in _GO_TOOLS or (call.program == "go" and subcommand(call) in _GO_BUILDS)


def prepare(tree: Tree, calls: Sequence[Started], directory: str, env: Mapping[str, str]) -> tuple[str, list[Started]]:
    """The script, and the calls that have nothing left to download after it. `calls` are the step's own."""
    commands: dict[object, str] = {}
    served: list[Started] = []
    for each in calls:
        call = each.call
        if call.writes and not needs_download(call):
            break
        if is_inert(call) or call.starts("cargo", "fmt") or call.program in ("gofmt", "tee"):
            continue
        if call.conditional or call.opaque or _has_unknown_settings(call):
            break
        if not needs_download(call):
            if not commands and (command := _environments(tree, each)):
                commands[call.program] = _placed(command, each.written, each.written.directory, directory, env)
            break
        if call.launcher or not (found := _cargo(tree, call) if call.program == "cargo" else _go(tree, call)):
            break
        # The first call on a manifest decides what becomes of its lock file.
        commands.setdefault(found[0], _placed(found[1], call, found[2], directory, env))
        served.append(each)
    return "\n".join(commands.values()), served


def _has_unknown_settings(call: Call) -> bool:
    return any(UNKNOWN in value and _SETTINGS.match(name) for name, value in call.env.items())


def _placed(command: str, call: Call, folder: str, directory: str, env: Mapping[str, str]) -> str:
    """In the folder, and with the variables, that the script gives the call."""
    own = [
        f"{name}={shlex.quote(value)}"
        for name, value in call.env.items()
        if env.get(name) != value and UNKNOWN not in value and name.isidentifier()
    ]
    before = [f"cd {shlex.quote(f'./{relative(folder, directory)}')}"] if folder != directory else []
    before += [f"export {' '.join(own)}"] if own else []
    return f"({' && '.join([*before, command])})" if before else command


def _cargo(tree: Tree, call: Call) -> tuple[object, str, str] | None:
    call = tox.options_of(call)
    manifests = call.values("--manifest-path")[:1]
    above = (first(tree, folder, "Cargo.toml") for folder in upwards(call.directory))
    manifest = join(call.directory, manifests[0]) if manifests else next(filter(None, above), "")
    if manifest not in tree or call.values("-Z", "--config"):
        return None
    toolchain = [word for word in call.arguments[:1] if word.startswith("+")]
    flags = [word for each in manifests for word in ("--manifest-path", each)]
    flags += ["--locked"] if "--locked" in call.arguments else []
    return (manifest, *toolchain), shlex.join(["cargo", *toolchain, "fetch", *flags]), call.directory


def _go(tree: Tree, call: Call) -> tuple[object, str, str] | None:
    """A workspace is left to the step, since its go.work.sum cannot be set aside."""
    folders = upwards(call.directory)
    module = next(filter(None, (first(tree, folder, "go.mod") for folder in folders)), None)
    in_workspace = call.env.get("GOWORK") != "off" and any(first(tree, folder, "go.work") for folder in folders)
    reaches_further = re.search(
        r"-mod[= ]mod|-modfile|@|(?<!\S)all(?!\S)", f"{call.text} {call.env.get('GOFLAGS', '')}"
    )
    if not module or in_workspace or reaches_further:
        return None
    # With its dependencies in the tree, it can lack only the toolchain that go.mod names.
    vendored = join(folder_of(module), "vendor/modules.txt") in tree
    return module, "go version" if vendored else _GO_DOWNLOAD, folder_of(module)


def _environments(tree: Tree, started: Started) -> str:
    """Only where the step will use the environments that this makes, and not make them again."""
    call, program = started.call, program_of(started.call)
    options = tox.options_of(call)
    if program == "tox" and tox.runs_commands(call) and (settings := tox.read_tox(tree, call.directory)):
        again = {"-r", "--recreate", "--skip-pkg-install"}.intersection(options.arguments)
        again = again or set(re.findall(r"(?im)^recreate *= *true", tree.text(settings.path)))
        return "" if again else " ".join([*started.start, *options.words[1:], "--notest"])
    if program == "nox" and nox.runs_commands(call):
        reuses = _NOX_REUSES.search(options.text) or _NOXFILE_REUSES.search(
            tree.text(join(call.directory, "noxfile.py"))
        )
        # With these, the step would not install into an environment that it finds.
        skips = {"-R", "--no-install"}.intersection(options.arguments)
        return " ".join([*started.start, *options.words[1:], "--install-only"]) if reuses and not skips else ""
    if hooks.runs_every_hook(call) and not call.env.get("SKIP"):
        config = [word for path in call.values("-c", "--config") for word in ("--config", shlex.quote(path))]
        return " ".join([*started.start, "install-hooks", *config])
    return ""
