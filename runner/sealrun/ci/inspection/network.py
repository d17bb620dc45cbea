"""Whether a script can do without the network. Where that is not sure, it cannot."""

from collections.abc import Container

from sealrun.ci.inspection.downloads import needs_download
from sealrun.ci.inspection.follow import Followed, Started, inline_script
from sealrun.ci.inspection.plumbing import describes, is_plumbing
from sealrun.ci.inspection.tools import check_of, subcommand, tool_of
from sealrun.languages.node.package import package_at
from sealrun.languages.node.running import CHAINERS, MANAGERS
from sealrun.model import regex as re
from sealrun.model.plan import Kind
from sealrun.source.tree import Tree
from sealrun.tools.calls import Call
from sealrun.tools.files import join, upwards

# Checks that download a runtime, plugins or data as they run.
_ONLINE_TOOLS = ("pyright", "dprint", "tstyche", "zizmor", "vale", "taplo", "ctest", "bats", "goimports", "rails")
_DOWNLOADING_LAUNCHERS = {"uv", "uvx", "pipx", "go", "mise", "rye", "corepack", "dlx", "rustup"}
_PACKAGE_OF = {"tsc": "typescript", "biome": "@biomejs/biome", "run-s": "npm-run-all", "run-p": "npm-run-all"}
_MYPY_SETTINGS = ("mypy.ini", ".mypy.ini", "pyproject.toml", "setup.cfg")
_COVERAGE_COMMANDS = ("report", "combine", "xml", "html", "json", "lcov")


def is_offline(tree: Tree, task: Followed, served: Container[int]) -> bool:
    """`served` holds the `id` of each call whose dependencies are downloaded beforehand."""
    return not task.unread and all(
        _is_offline(tree, part, served) if isinstance(part, Started) else is_offline(tree, part, served)
        for part in task.parts
    )


def _is_offline(tree: Tree, started: Started, served: Container[int]) -> bool:
    call = started.call
    if not _launches_offline(tree, call):
        return False
    if started.tasks:
        # Package scripts and `bash -c` are plain shell. Make, tox and the like can do more than is read of them.
        plain = call.program in (*MANAGERS, *CHAINERS, "node") or inline_script(call) is not None
        return plain and not call.opaque and all(is_offline(tree, task, served) for task in started.tasks)
    if is_plumbing(call):
        return True
    if describes(call):
        # A manager's shim may download the manager, and `go` its toolchain.
        return call.program not in (*_ONLINE_TOOLS, "pnpm", "yarn", "corepack") and "/" not in call.argv[0]
    if needs_download(call):
        return id(started) in served
    if call.program in ("coverage", "c8", "nyc"):
        return subcommand(call) in (*_COVERAGE_COMMANDS, "check-coverage")
    if call.program in ("cargo", "go"):
        return subcommand(call) == "fmt" or not {"--offline", "--frozen"}.isdisjoint(call.arguments)
    check, tool = check_of(tree, call), tool_of(call)
    if not check or check[0] is Kind.BUILD or tool in _ONLINE_TOOLS or re.match(r"python|run_?tests", tool):
        return False
    settings = (tree.text(join(call.directory, name)) for name in _MYPY_SETTINGS)
    return tool != "mypy" or not any(re.search("install[-_]types", text) for text in (call.text, *settings))


def _launches_offline(tree: Tree, call: Call) -> bool:
    launcher = set(call.launcher)
    if launcher & _DOWNLOADING_LAUNCHERS:
        return False
    if launcher.isdisjoint({"npx", "bunx"}) and not {"npm", "exec"} <= launcher:
        return True
    wrapper = next((word for word in call.launcher if word in ("c8", "nyc", "cross-env")), call.program)
    declared = (package_at(tree, folder).dependencies for folder in upwards(call.directory))
    names_package = any(word.startswith(("-p", "--package")) for word in call.launcher)
    return not names_package and any(_PACKAGE_OF.get(wrapper, wrapper) in each for each in declared)
