"""Go's set-up action and linters."""

import shlex

from sealrun.ci.actions.logic.versions import version_in
from sealrun.ci.actions.tools import conda, install, plain_version
from sealrun.ci.actions.use import UnsupportedError, Use, words
from sealrun.languages.go.linters import LINTER
from sealrun.model import regex as re
from sealrun.model.plan import Toolchain

_LAST_OF_V1 = "1.64.8"


def setup_go(use: Use) -> None:
    if version := use["go-version"] or _from_file(use):
        use.call("common", "use", "go", use.toolchain("go", version))
    if use.name.lower() == "actions/setup-go" and not use.is_older_than(6):
        use.call("common", "export_variable", "GOTOOLCHAIN", "local")
    use.call("languages", "go_variables")


def _from_file(use: Use) -> str:
    if not use["go-version-file"]:
        return ""
    path = use.required(use["go-version-file"])
    if not path.endswith(("go.mod", "go.work")):
        return version_in(use.tree, path, "golang", "go")
    text = use.tree.text(path)
    # Go itself switches to the module's toolchain, so that is the one that counts.
    found = re.search(r"^toolchain go([\w.]+)", text, re.M) or re.search(r"^go +([\w.]+)", text, re.M)
    return found[1] if found else ""


def golangci_lint(use: Use) -> None:
    folder = use["working-directory"] or "."
    if any(use.find(folder, f".custom-gcl.{extension}") for extension in ("yml", "yaml", "json")):
        raise UnsupportedError("it builds golangci-lint with plugins from other repositories")
    if use["install-mode"].lower() != "none":
        _install_linter(use, _linter_version(use, folder))
    if use.flag("install-only"):
        return
    arguments = use["args"]
    # The action has checked the settings against their schema since v6.5.
    if use.flag("verify") and not re.fullmatch(r"v([1-5](\..*)?|6\.[0-4](\..*)?)", use.ref):
        named = re.search(r"(?:^|\s)(?:--config|-c)[= ](\S+)", arguments)
        if named or any(
            use.find(each, f".golangci.{end}") for each in (folder, ".") for end in ("yml", "yaml", "toml", "json")
        ):
            use.gates = use.downloads = True
            use.run(f"cd {shlex.quote(folder)}")
            use.call("checks", "verify_linter_settings", *([f"--config={words(named[1])[0]}"] if named else []))
    launcher = f"{use.helper_command('checks')} since_base --new-from-rev " if use.flag("only-new-issues") else ""
    use.check(f"{launcher}{LINTER} run {arguments}".strip(), folder)


def _linter_version(use: Use, folder: str) -> str:
    version = use["version"]
    if not version and use["version-file"]:
        version = version_in(use.tree, use.required(folder, use["version-file"]), LINTER)
    if not version:
        required = re.search(
            r"golangci/golangci-lint(?:/v2)? (v[0-9.]+)", use.tree.text(use.find(folder, "go.mod") or "")
        )
        version = required[1] if required else ""
    # Before v7, the action knew only the first major version.
    return (_LAST_OF_V1 if use.is_older_than(7) else "latest") if version in ("", "latest") else version


def _install_linter(use: Use, version: str) -> None:
    if number := plain_version(version):
        # Its own recipe compiles a release that conda-forge lacks.
        use.toolchains.append(Toolchain(LINTER, (number,), use.origin))
        use.call("install", "unless_present", LINTER, number)
    else:
        conda(use, LINTER, version)


def staticcheck(use: Use) -> None:
    if use["install-go"].lower() != "false":
        use.call("common", "use", "go", use.toolchain("go", use["go-version"]))
    install(use, "staticcheck", use["version"])


def govulncheck(use: Use) -> None:
    use.call("common", "use", "go", use.toolchain("go", use["go-version-input"] or _from_file(use)))
    install(use, "govulncheck")
