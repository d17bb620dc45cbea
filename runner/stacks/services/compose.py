"""Reads services out of a repository's Compose file. Variables come from the commit's `.env`, never from the host."""

from collections.abc import Mapping
from typing import Any

from runner.config.documents import load_yaml
from runner.model import regex as re
from runner.model.errors import UsageError
from runner.model.services import Service
from runner.source.tree import Tree
from runner.stacks.files import Table, existing, folder_of, join, string, strings, table, tables, within
from runner.stacks.services.definition import pairs, read_service, refused, variables

_STEMS = ("compose.test", "docker-compose.test", "compose.ci", "docker-compose.ci", "compose", "docker-compose")
_VARIABLE = re.compile(r"\$(?:(\$)|(\w+)|\{(\w+)(?:(:?)([-+?])((?:[^{}]|\{[^{}]*\})*))?\})")


def compose_files(tree: Tree) -> list[str]:
    """Those for tests first."""
    return existing(tree, ".", *(f"{stem}.{ending}" for stem in _STEMS for ending in ("yaml", "yml")))


def interpolated(value: Any, known: Mapping[str, str], where: str = "") -> Any:
    def fill(match: re.Match[str]) -> str:
        dollar, bare, name, colon, operator, word = match.groups()
        found = known.get(bare or name)
        is_set = bool(found) if colon else found is not None
        if operator == "?" and not is_set:
            raise UsageError(f"{where} needs the variable {name}", "Give it a default, or commit a .env that sets it.")
        if operator == ("+" if is_set else "-"):
            return _VARIABLE.sub(fill, word)
        return dollar or ("" if operator == "+" else found or "")

    if isinstance(value, dict):
        return {key: interpolated(item, known, where) for key, item in value.items()}
    if isinstance(value, list):
        return [interpolated(item, known, where) for item in value]
    return _VARIABLE.sub(fill, value) if isinstance(value, str) else value


def _env_file(text: str) -> dict[str, str]:
    pairs = re.findall(r"""(?m)^[ \t]*(?:export +)?(\w+)[ \t]*=[ \t]*(?:"(.*?)"|'(.*?)'|(.*?)[ \t]*(?: #.*)?$)""", text)
    return {name: "".join(forms) for name, *forms in pairs}


class ComposeFile:
    def __init__(self, tree: Tree, path: str) -> None:
        self.path = path
        self._tree = tree
        self._document = table(load_yaml(path, tree.read(path) or b"").value)
        self._known = _env_file(tree.text(join(folder_of(path), ".env")))
        self.names = list(table(self._document, "services"))

    def service(self, name: str) -> Service:
        where = f"{self.path}: the service `{name}`"
        definition = interpolated(self._extended(name, where, ()), self._known, where)
        env: dict[str, str] = {}
        optional = [each for each in tables(definition, "env_file") if string(each, "required").lower() == "false"]
        for file in [
            *strings(definition, "env_file"),
            *(string(each, "path") for each in tables(definition, "env_file")),
        ]:
            path = join(folder_of(self.path), file)
            if file.startswith("~") or not within(path, "."):
                raise refused(where, "env_file", f"a file of the host's, {file}")
            if path not in self._tree and file not in (each.get("path") for each in optional):
                raise UsageError(
                    f"{where} reads {path}, which the commit does not have", "Commit it, or mark it `required: false`."
                )
            env |= _env_file(self._tree.text(path))
        definition["environment"] = env | variables(definition.get("environment"), self._known)
        return read_service(name, definition, self.path, self._document)

    def _extended(self, name: str, where: str, seen: tuple[str, ...]) -> Table:
        own = dict(table(self._document, "services", name))
        if not (extends := own.pop("extends", None)):
            return own
        parent = extends if isinstance(extends, str) else string(extends, "service")
        if string(extends, "file") or parent in seen or parent not in self.names or len(seen) > 10:
            raise UsageError(f"{where} extends `{parent}`, which this file does not define", "Write the service out.")
        inherited = self._extended(parent, where, (*seen, name))
        merged = inherited | own
        merged["environment"] = pairs(inherited.get("environment")) | pairs(own.get("environment"))
        for key in inherited.keys() & own.keys() - {"command", "entrypoint", "environment"}:
            if isinstance(inherited[key], list) and isinstance(own[key], list):
                merged[key] = inherited[key] + own[key]
            elif isinstance(inherited[key], dict) and isinstance(own[key], dict):
                merged[key] = inherited[key] | own[key]
        return merged
