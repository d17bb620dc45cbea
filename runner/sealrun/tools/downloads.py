"""For particular tools: the command that downloads ahead what a call needs, and whether a call needs the network."""

import shlex
from collections.abc import Hashable

from sealrun.model import regex as re
from sealrun.source.tree import Tree
from sealrun.tools.calls import Call
from sealrun.tools.catalog import tool_named
from sealrun.tools.files import first, folder_of, join, upwards
from sealrun.tools.package_json import package_at

# `go mod download` may add to go.mod and go.sum what the step would have failed for, so it is given copies.
_GO_DOWNLOAD = (
    'copy=$(mktemp -d) && cp go.mod $(ls go.sum 2>/dev/null) "$copy" && go mod download -modfile="$copy/go.mod"'
    ' && rm -r "$copy"'
)
_MYPY_SETTINGS = ("mypy.ini", ".mypy.ini", "pyproject.toml", "setup.cfg")


def cargo_fetch(tree: Tree, call: Call) -> tuple[Hashable, str, str] | None:
    call = call.before_separator()
    manifests = call.values("--manifest-path")[:1]
    above = (first(tree, folder, "Cargo.toml") for folder in upwards(call.directory))
    manifest = join(call.directory, manifests[0]) if manifests else next(filter(None, above), "")
    if manifest not in tree or call.values("-Z", "--config"):
        return None
    toolchain = [word for word in call.arguments[:1] if word.startswith("+")]
    flags = [word for each in manifests for word in ("--manifest-path", each)]
    flags += ["--locked"] if "--locked" in call.arguments else []
    return (manifest, *toolchain), shlex.join(["cargo", *toolchain, "fetch", *flags]), call.directory


def go_download(tree: Tree, call: Call) -> tuple[Hashable, str, str] | None:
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


def mypy_is_offline(tree: Tree, call: Call) -> bool:
    settings = (tree.text(join(call.directory, name)) for name in _MYPY_SETTINGS)
    return not any(re.search("install[-_]types", text) for text in (call.text, *settings))


def is_declared_package(tree: Tree, call: Call) -> bool:
    """Whether `npx` finds its program among the project's dependencies, and so does not download it."""
    if any(word.startswith(("-p", "--package")) for word in call.launcher):
        return False
    program = next((word for word in call.launcher if word in ("c8", "nyc", "cross-env")), call.program)
    tool = tool_named(program)
    package = tool.package if tool and tool.language == "node" and tool.package else program
    return any(package in package_at(tree, folder).dependencies for folder in upwards(call.directory))
