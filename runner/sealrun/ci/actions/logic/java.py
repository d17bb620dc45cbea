"""actions/setup-java, and Gradle's own actions."""

import hashlib
from xml.sax.saxutils import escape

from sealrun.ci.actions.logic.versions import version_in
from sealrun.ci.actions.tools import conda
from sealrun.ci.actions.use import UnsupportedError, Use, items
from sealrun.model import regex as re
from sealrun.model.errors import SealrunError
from sealrun.model.text import one_line
from sealrun.source.tree import Tree

_CHECKSUMS = "wrapper-checksums.json"
_SERVER = (
    "<settings>\n  <interactiveMode>false</interactiveMode>\n  <servers>\n    <server>\n      <id>{}</id>\n"
    "      <username>${{env.{}}}</username>\n      <password>${{env.{}}}</password>\n"
    "    </server>\n  </servers>\n</settings>\n"
)


def setup_java(use: Use) -> None:
    """Of several versions, the last is the default."""
    versions, folder = use.lines("java-version") or [_from_file(use)], use["settings-path"] or "~/.m2"
    vendor, ids = use["mvn-toolchain-vendor"] or use["distribution"], use.lines("mvn-toolchain-id")
    for number, version in enumerate(versions):
        release = use.toolchain("java", version)
        use.call("common", "locate" if use["set-default"].lower() == "false" else "use", "java", release)
        name = ids[number] if len(ids) == len(versions) else f"{vendor}_{version}"
        use.call("java", "register_jdk", release, folder, *map(escape, (version, vendor, name)))
    settings = _SERVER.format(*(escape(use[name]) for name in ("server-id", "server-username", "server-password")))
    use.call("java", "maven_settings", folder, use["overwrite-settings"].lower(), settings)


def _from_file(use: Use) -> str:
    path = use.required(use["java-version-file"] or ".java-version")
    if path.endswith(".sdkmanrc"):
        version = "".join(re.findall(r"(?m)^java *= *(\S+)", use.tree.text(path))[:1])
    else:
        version = version_in(use.tree, path, "java")
    if not version:
        raise UnsupportedError(f"{one_line(path, 80)} names no version of Java")
    return version


def setup_gradle(use: Use) -> None:
    version, folder = use["gradle-version"], use["build-root-directory"] or "."
    is_named = version not in ("", "wrapper")
    # Later steps run their own wrapper, whatever becomes of this one.
    use.blocks = is_named
    if is_named:
        use.programs.append("java")
        conda(use, "gradle", "" if version == "current" else version)
    # It validates by default since v4.
    if (use["validate-wrappers"].lower() or str(not use.is_older_than(4)).lower()) == "true":
        _validate_wrappers(use, [])
    if use["arguments"]:
        use.check(f"{'gradle' if is_named else './gradlew'} {' '.join(use.lines('arguments'))}", folder)


def wrapper_validation(use: Use) -> None:
    found, least = _validate_wrappers(use, items(use["allow-checksums"])), use["min-wrapper-count"]
    if least.isdecimal() and found < int(least[:9]):
        use.fail(f"Expected to find at least {least} Gradle Wrapper JARs but got only {found}")
    else:
        use.check(f"echo 'Found {found} known Gradle Wrapper JAR files'")


def _validate_wrappers(use: Use, allowed: list[str]) -> int:
    """For a checksum that is not in its list the action asks Gradle's host, so sealrun cannot call that one invalid."""
    jars = use.tree.named("gradle-wrapper.jar")
    known = {*allowed, *(_checksums(use.source) if jars else ())}
    checksums = {path: hashlib.sha256(use.tree.read(path) or b"").hexdigest() for path in jars}
    if not known.issuperset(checksums.values()):
        try:
            known |= _checksums(use.fetch("https://github.com/gradle/actions", "main")[1])
        except SealrunError as error:
            raise UnsupportedError(f"it needs the list of Gradle's own wrappers, and {error.cause}") from None
    for path, checksum in checksums.items():
        if checksum not in known:
            raise UnsupportedError(f"{one_line(path, 80)} is not in the action's list of Gradle's own wrappers")
    return len(jars)


def _checksums(source: Tree | None) -> set[str]:
    texts = [source.text(path) for path in source.named(_CHECKSUMS)] if source else []
    return {each for text in texts for each in re.findall(r'"checksum": *"([0-9a-f]{64})"', text)}
