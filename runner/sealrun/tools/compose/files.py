"""Reads services out of Compose files, merged as Compose merges them. No variable comes from the host."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sealrun.config.documents import Document, Location, load_yaml
from sealrun.model import regex as re
from sealrun.model.errors import UsageError
from sealrun.model.services import Service
from sealrun.model.text import decode
from sealrun.source.tree import Tree
from sealrun.tools.compose.definition import items, pairs, read_service, refused, variables
from sealrun.tools.compose.variables import ComposeError, Variables
from sealrun.tools.files import Table, existing, folder_of, join, string, strings, table, within

_STEMS = ("compose.test", "docker-compose.test", "compose.ci", "docker-compose.ci", "compose", "docker-compose")
_REPLACED = ("command", "entrypoint", "test")
_MOST_FILES, _MOST_PARENTS = 32, 10


def compose_files(tree: Tree) -> list[str]:
    """The commit's Compose files, with those meant for tests first."""
    return existing(tree, ".", *(f"{stem}.{ending}" for stem in _STEMS for ending in ("yaml", "yml")))


@dataclass(frozen=True)
class _File:
    document: Document
    # The folder that its relative paths start from.
    folder: str
    variables: Variables

    @property
    def services(self) -> Table:
        return table(self.document.value, "services")


class ComposeFiles:
    """Several files as one. Paths are absolute, or from the root of a commit."""

    def __init__(
        self, read: Callable[[str], bytes | None], paths: Sequence[str], folder: str, known: Variables
    ) -> None:
        self.origin = paths[0]
        self.variables = known
        self._read = read
        self._texts: dict[str, bytes | None] = {}
        self._documents: dict[str, Document] = {}
        self._loads = 0
        self._files = [each for path in paths for each in self._with_included(self._load(path, folder, known))]
        self.names = list(dict.fromkeys(name for each in self._files for name in each.services))
        # The merged top-level keys, other than `services`.
        self.document: Table = {}
        for file in self._files:
            self.document = _merged(self.document, _declarations(file), file.document, ())

    def check_variables(self) -> None:
        """Raises if a required variable is unset. Compose checks every service, whichever it starts."""
        for file in self._files:
            file.variables.fill(file.services, file.document.name)

    def profiles(self, name: str) -> list[str]:
        return strings(self._service(name), "profiles")

    def definition(self, name: str) -> Table:
        """A service's definition in Compose's long syntax, with full paths, and its `env_file` merged into
        `environment`.
        """
        where, definition = f"{self.origin}: the service `{name}`", self._service(name)
        env: dict[str, str] = {}
        for entry in definition.pop("env_file", ()):
            path = entry["path"]
            if not (self.origin.startswith("/") or within(path, ".")) or path.startswith("~"):
                raise refused(where, "env_file", f"a file on the host, {path}")
            if (data := self._text(path)) is None and string(entry, "required").lower() != "false":
                raise ComposeError(
                    f"{where} reads {path}, which the commit does not have", "Commit it, or mark it `required: false`."
                )
            env |= self.variables.of_file(decode(data or b""), path)
        return definition | {"environment": env | variables(definition.get("environment"), self.variables.known)}

    def service(self, name: str) -> Service:
        return read_service(name, self.definition(name), self.origin, self.document)

    def _service(self, name: str) -> Table:
        found: Table = {}
        for file in self._files:
            if name in file.services:
                found = _merged(found, self._extended(file, name, 0), file.document, ("services", name))
        return found

    def _extended(self, file: _File, name: str, depth: int) -> Table:
        where = f"{file.document.name}: the service `{name}`"
        own = _long_forms(file.variables.fill(table(file.services, name), where), file.folder)
        if not (extends := own.pop("extends", None)):
            return own
        parent, source = extends if isinstance(extends, str) else string(extends, "service"), file
        if other := string(extends, "file"):
            path = join(file.folder, other)
            source = _File(self._document(path), folder_of(path), file.variables)
        if parent not in source.services or depth == _MOST_PARENTS:
            raise UsageError(f"{where} extends `{parent}`, which this file does not define", "Write the service out.")
        return _merged(self._extended(source, parent, depth + 1), own, file.document, ("services", name))

    def _with_included(self, file: _File) -> Iterator[_File]:
        for entry in items(file.variables.fill(table(file.document.value).get("include"), file.document.name)):
            paths = [join(file.folder, each) for each in strings(entry) or strings(entry, "path")] or [""]
            given = string(entry, "project_directory")
            folder, found = join(file.folder, given) if given else folder_of(paths[0]), dict[str, str]()
            for path in [join(file.folder, each) for each in strings(entry, "env_file")] or [join(folder, ".env")]:
                found |= file.variables.of_file(decode(self._text(path) or b""), path)
            known = Variables(found | file.variables.known)
            for path in paths:
                yield from self._with_included(self._load(path, folder, known))
        yield file

    def _load(self, path: str, folder: str, known: Variables) -> _File:
        self._loads += 1
        if self._loads > _MOST_FILES:
            raise UsageError(f"{self.origin} includes more than {_MOST_FILES} files", "Include fewer.")
        return _File(self._document(path), folder, known)

    def _document(self, path: str) -> Document:
        if path not in self._documents:
            if re.search(r"(^|/)(oci|https?|git|ssh):/|(^|/)git@", path):
                raise UsageError(f"{self.origin} includes {path}, which is outside the commit", "Commit that file.")
            if (data := self._text(path)) is None:
                raise ComposeError(f"there is no Compose file {path}")
            try:
                self._documents[path] = load_yaml(path, data)
            except UsageError as error:
                raise (ComposeError if "broken YAML" in error.cause else UsageError)(
                    error.cause, error.remedy
                ) from None
        return self._documents[path]

    def _text(self, path: str) -> bytes | None:
        if path not in self._texts:
            if len(self._texts) == 4 * _MOST_FILES:
                raise UsageError(f"{self.origin} reads more than {4 * _MOST_FILES} files", "Name fewer.")
            self._texts[path] = self._read(path)
        return self._texts[path]


def committed(tree: Tree, path: str) -> ComposeFiles:
    """One file, with the variables of the `.env` that is committed beside it."""
    settings = join(folder_of(path), ".env")
    known = Variables(Variables({}).of_file(tree.text(settings), settings))
    return ComposeFiles(tree.read, [path], folder_of(path), known)


def mount_of(given: Any, folder: str) -> Table:
    """An item of `volumes`, in its long form."""
    if isinstance(given, dict):
        mount = dict(given)
    else:
        source, target, mode = [*str(given).split(":"), ""][:3] if ":" in str(given) else ("", str(given), "")
        on_host = re.search(r"^[.~]|[/\\]", source) or re.match(r"[A-Za-z]:[\\/].*:", str(given))
        mount = {"type": "bind" if on_host else "volume", "source": source, "target": target}
        mount["read_only"] = "true" if "ro" in mode.split(",") else "false"
    if mount.get("type") == "bind":
        mount["source"] = _path(folder, string(mount, "source"))
    return mount


def _path(folder: str, path: str) -> str:
    return path if path.startswith("~") else join(folder, path)


def _declarations(file: _File) -> Table:
    keys = ("name", "volumes", "networks", "secrets", "configs")
    given = {key: item for key, item in table(file.document.value).items() if key in keys}
    found: Table = file.variables.fill(given, file.document.name)
    for each in (*table(found, "secrets").values(), *table(found, "configs").values()):
        if path := string(each, "file"):
            each["file"] = _path(file.folder, path)
    return found


def _long_forms(given: Table, folder: str) -> Table:
    own = dict(given)
    for key in own.keys() & {"environment", "depends_on", "networks"}:
        own[key] = pairs(own[key])
    if "volumes" in own:
        own["volumes"] = [mount_of(each, folder) for each in items(own["volumes"])]
    if "env_file" in own:
        entries = (each if isinstance(each, dict) else {"path": each} for each in items(own["env_file"]))
        own["env_file"] = [each | {"path": _path(folder, string(each, "path"))} for each in entries]
    if build := own.get("build"):
        own["build"] = build = dict(build) if isinstance(build, dict) else {"context": build}
        build["args"] = pairs(build.get("args"))
        if (context := string(build, "context")) and ":" not in context:
            build["context"] = _path(folder, context)
    return own


def _merged(earlier: Table, later: Table, document: Document, at: Location) -> Table:
    merged = dict(earlier)
    for key, value in later.items():
        before, tag = merged.get(key), document.tags.get((*at, key))
        before = None if tag == "!override" or key in _REPLACED else before
        if tag == "!reset":
            merged.pop(key, None)
        elif isinstance(value, dict):
            merged[key] = _merged(table(before), value, document, (*at, key))
        elif isinstance(before, list) and isinstance(value, list):
            identity = (lambda each: string(each, "target")) if key == "volumes" else repr
            merged[key] = list({identity(each): each for each in (*before, *value)}.values())
        elif value is not None or not isinstance(before, dict | list):
            merged[key] = value
    return merged
