"""With `cache`, the set-up actions fail unless they find a file to make the cache's key from."""

from collections.abc import Mapping

from sealrun.ci.actions.use import Use
from sealrun.model import regex as re
from sealrun.model.text import one_line
from sealrun.tools.calls import UNKNOWN
from sealrun.tools.files import read_json, string

_NODE = {
    "npm": ("package-lock.json", "npm-shrinkwrap.json", "yarn.lock"),
    "pnpm": ("pnpm-lock.yaml",),
    "yarn": ("yarn.lock",),
}
_PYTHON = {"pip": ("**/requirements.txt",), "pipenv": ("**/Pipfile.lock",), "poetry": ("**/poetry.lock",)}


def for_node(use: Use) -> None:
    manager = use["cache"]
    if not manager and use["package-manager-cache"].lower() in ("", "true") and not _has(use, _NODE["npm"]):
        # Since v5 it caches unasked for a project that names npm.
        named = string(read_json(use.tree, "package.json"), "packageManager")
        manager = "npm" if named.partition("@")[0] == "npm" and use.release and not use.is_older_than(5) else ""
    _require(use, manager, _NODE)


def for_python(use: Use) -> None:
    _require(use, use["cache"], _PYTHON, *["**/pyproject.toml"] * (use["cache"] == "pip"))


def for_dotnet(use: Use) -> None:
    _require(use, "true" * use.flag("cache"), {"true": ("packages.lock.json",)})


def _require(use: Use, manager: str, defaults: Mapping[str, tuple[str, ...]], *fallback: str) -> None:
    if not manager or UNKNOWN in manager + use["cache-dependency-path"]:
        return
    if manager not in defaults:
        use.fail(f"caching for `{one_line(manager, 40)}` is not supported")
        return
    patterns = (*(use.lines("cache-dependency-path") or defaults[manager]), *fallback)
    if not _has(use, patterns):
        # An earlier step may have made one.
        use.gates = True
        message = f"`cache: {manager}` needs a file that matches {' or '.join(patterns)}"
        use.call("artifacts", "require_files", message, *patterns)


def _has(use: Use, patterns: tuple[str, ...]) -> bool:
    """Whether the commit plainly has one, which saves looking in the workspace."""
    anywhere = (found[1] for each in patterns if (found := re.fullmatch(r"\*\*/([\w.-]+)", each)))
    return bool(use.tree.named(*anywhere)) or any(use.find(each) for each in patterns)
