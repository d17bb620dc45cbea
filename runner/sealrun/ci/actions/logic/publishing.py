"""Actions that publish or measure on a service, but first check something that can be checked here."""

import shlex

from sealrun.ci.actions.tools import install
from sealrun.ci.actions.use import UnsupportedError, Use
from sealrun.model.ci import Disposition
from sealrun.tools.calls import UNKNOWN


def npm_publish(use: Use) -> None:
    if UNKNOWN in use["dry-run"]:
        raise UnsupportedError("only the run knows whether it publishes")
    if not use.flag("dry-run"):
        return _only_publishes(use)
    # Without the prefix, npm would take a folder's name for that of a package in the registry.
    package = use["package"].removesuffix("package.json").rstrip("/") or "."
    package = shlex.quote(package if package.startswith(("/", ".")) else f"./{package}")
    scripts = use["ignore-scripts"].lower() == "false"
    use.programs.append("npm")
    if scripts and not use["package"].endswith(".tgz"):
        use.check(f"(cd {package} && npm run --if-present prepublishOnly)")
    # `npm publish --dry-run` would also ask the registry, and reject a version that is out, which the action accepts.
    return use.check(f"npm pack --dry-run{' --ignore-scripts' * (not scripts)} {package}")


def pypi_publish(use: Use) -> None:
    if use["verify-metadata"].lower() == "false":
        return _only_publishes(use)
    folder = use["packages-dir"].rstrip("/") or "dist"
    use.gates = True
    use.call("artifacts", "require_files", f"there is no package in {folder}", f"{folder}/*")
    install(use, "twine")
    return use.check(f"twine check {shlex.quote(folder)}/*")


def goveralls(use: Use) -> None:
    if not use["path-to-profile"].replace(UNKNOWN, "") and UNKNOWN in use["path-to-profile"] + use["parallel-finished"]:
        raise UnsupportedError("only the run knows whether it runs the tests")
    if use["path-to-profile"] or use.flag("parallel-finished"):
        return use.not_gating("it only uploads coverage")
    use.programs.append("go")
    return use.check("go test -covermode=count -coverpkg=./... ./...", use["working-directory"])


def github_release(use: Use) -> None:
    if UNKNOWN in use["fail_on_unmatched_files"]:
        raise UnsupportedError("only the run knows whether it requires its files")
    patterns = [each.strip() for line in use.lines("files") for each in line.split(",") if each.strip()]
    if not (use.flag("fail_on_unmatched_files") and patterns):
        return _only_publishes(use)
    if any(sign in use["files"].replace(UNKNOWN, "") for sign in "{("):
        raise UnsupportedError("sealrun cannot honour braces or brackets in the paths of its files")
    use.gates = True
    for pattern in patterns:
        path = pattern if pattern.startswith(("/", "~")) else f"{use['working_directory'] or '.'}/{pattern}"
        use.call("artifacts", "require_files", f"no file matches {pattern}", path)
    return None


def upload_pages(use: Use) -> None:
    use.gates = True
    use.call("artifacts", "upload_pages", use["name"], use["path"])


def codspeed(use: Use) -> None:
    if use["run"]:
        use.check(use["run"], use["working-directory"])
    else:
        use.disposition, use.reason, use.gap = Disposition.ELSEWHERE, "CodSpeed is a hosted service", "CodSpeed"


def _only_publishes(use: Use) -> None:
    use.not_gating("it only publishes")
