"""Follows `include`, and merges the files into one mapping."""

import json
import posixpath
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from sealrun.ci.gitlab import rules, templates
from sealrun.ci.gitlab.context import Context
from sealrun.ci.gitlab.documents import Map, Reference, flat, load, text
from sealrun.ci.gitlab.errors import MAX_INCLUDES, LimitError, Place, RejectedError, UnsupportedError, check_depth
from sealrun.ci.gitlab.interpolation import Interpolator, input_values
from sealrun.ci.gitlab.merging import Resolver, merge
from sealrun.ci.gitlab.patterns import escape, matcher
from sealrun.ci.gitlab.templates import Missing
from sealrun.ci.gitlab.variables import substitute, used
from sealrun.model import regex as re
from sealrun.model.ci import Disposition, Ruling
from sealrun.model.errors import SealrunError
from sealrun.source.tree import Tree

_KINDS = ("local", "project", "remote", "template", "component", "artifact")
# The addresses of files that git can fetch.
_RAW_FILE = re.compile(r"https://([^/]+)/(.+?)(?:/-)?/raw/(?:refs/(?:heads|tags)/)?([^/]+)/([^?#]+)(?:\?.*)?")
_RAW_GITHUB = re.compile(r"https://raw\.githubusercontent\.com/([^/]+/[^/]+)/(?:refs/(?:heads|tags)/)?([^/]+)/(.+)")
_LONGEST_NAME = 2000


@dataclass(frozen=True)
class File:
    name: str
    data: bytes
    # The repository that its own `local` includes come from, and how that is named before a path.
    tree: Tree
    prefix: str = ""
    component: Mapping[str, str] = field(default_factory=dict)


class Includes:
    def __init__(
        self,
        context: Context,
        parsed: dict[tuple[str, bytes], list[Any]],
        artifact: Callable[[str, str], bytes | None] = lambda job, path: None,
    ) -> None:
        """`parsed` is shared among pipelines. `artifact` reads a file that a job of the parent pipeline left."""
        self.missing: list[Missing] = []
        self.mentions_merge_requests = False
        self._context = context
        self._parsed = parsed
        self._artifact = artifact
        self._variables = {**context.predefined, **context.passed}
        self._count = 0

    def read(self, file: File, given: Map, trail: tuple[str, ...] = ()) -> Map:
        """`given` holds its inputs."""
        identity = f"{file.name} {json.dumps(given, default=str)}"
        if identity in trail:
            raise RejectedError(given.place, f"the includes form a loop through {file.name}")
        check_depth(len(trail), given.place, "`include`")
        self.mentions_merge_requests |= b"merge_request" in file.data.lower()
        return self.follow(self._content(file, given), file, (*trail, identity))

    def follow(self, content: Map, file: File, trail: tuple[str, ...] = ()) -> Map:
        budget = self._context.budget
        merged = Map(content.place)
        listed = Resolver(content, budget).entry("include") if "include" in content else None
        for item in flat(listed):
            entry = _entry(item, content.at("include"))
            for included in self._files(entry, file):
                given = Map(entry.place).absorb(entry.map("inputs" if "inputs" in entry else "with"))
                merged = merge(merged, self.read(included, given, trail), budget)
        merged = merge(merged, content, budget)
        merged.pop("include", None)
        return merged

    def _documents(self, file: File) -> list[Any]:
        key = (file.name, file.data)
        if key not in self._parsed:
            self._parsed[key] = load(file.name, file.data, self._context.budget)
        self._context.budget.spend(1, len(file.data))
        return self._parsed[key]

    def _content(self, file: File, given: Map) -> Map:
        start = Place(file.name, 1)
        if not file.data.strip():
            raise RejectedError(start, "the file is empty")
        first, *rest = self._documents(file) or [None]
        if rest and isinstance(first, Map) and "spec" in first:
            values = {"inputs": input_values(self._inputs(first.map("spec"), file), given, file.name)}
            first = Interpolator(self._context, values | {"component": dict(file.component)}).apply(rest[0], start)
        elif given:
            raise RejectedError(given.place, f"{file.name} is given inputs, but has no `spec` header")
        elif any(rest):
            raise UnsupportedError(start, "it has several YAML documents, and the first is not a `spec` header")
        if first is not None and not isinstance(first, Map):
            raise RejectedError(start, "the file must be a mapping")
        return first or Map(start)

    def _inputs(self, spec: Map, file: File) -> Map:
        inputs = Map(spec.place)
        for item in flat(spec.get("include")):
            for included in self._located(_entry(item, spec.at("include")), file):
                for document in self._documents(included):
                    inputs.absorb(document.map("inputs") if isinstance(document, Map) else inputs)
        return inputs.absorb(spec.map("inputs"))

    def _files(self, entry: Map, parent: File) -> list[File]:
        rules.validate(entry, ("always", "never"))
        if rules.Rules(self._context, self._variables, parent.tree).admitting(entry) is None:
            return []
        try:
            return list(self._located(entry, parent))
        except LimitError:
            raise
        except UnsupportedError as error:
            name = next(self._expanded(entry, kind) or text(entry[kind]) for kind in _KINDS if kind in entry)
            ruling = Ruling(Disposition.UNSUPPORTED, f"the include {name} cannot be read: {error.message}")
            self.missing.append(Missing(name, entry.place, ruling))
            return []

    def _located(self, entry: Map, parent: File) -> Iterator[File]:
        kinds = [kind for kind in _KINDS if kind in entry]
        if len(kinds) != 1:
            raise RejectedError(entry.place, f"an include needs exactly one of {', '.join(_KINDS[:-1])}")
        kind, place = kinds[0], entry.place
        name = self._expanded(entry, kind)
        self._count_file(place)
        written = [text(each) for key in (kind, "file", "ref") for each in flat(entry.get(key))]
        if unset := [each for value in written for each in used(value) if each not in self._variables]:
            raise UnsupportedError(place, f"it uses ${unset[0]}, which only the project's settings can give")
        if kind in ("template", "component") and (hosted := templates.scanner(name, place)):
            self.missing.append(hosted)
        elif kind == "local":
            yield from self._matching(parent, name, place)
        elif kind == "project":
            if not entry.get("file"):
                raise RejectedError(place, "an include of a project needs `file`")
            origin = self._repository(self._context.host, name, self._expanded(entry, "ref") or "HEAD", place)
            for path in entry.texts("file"):
                yield from self._matching(origin, substitute(path, self._variables, self._context.budget), place)
        elif kind == "component":
            yield self._component(name, place)
        elif kind == "remote":
            yield self._remote(name, place)
        elif kind == "artifact":
            data = self._artifact(text(entry.get("job")), name)
            if data is None:
                raise RejectedError(place, f"the job `{text(entry.get('job'))}` left no artifact {name}")
            yield File(name, data, self._context.inputs.tree)
        elif name in templates.WORKFLOWS:
            yield File(name, templates.WORKFLOWS[name].encode(), parent.tree)
        else:
            raise UnsupportedError(place, "only a GitLab server has its templates")

    def _count_file(self, place: Place) -> None:
        self._count += 1
        if self._count > 2 * MAX_INCLUDES:
            raise LimitError(place, f"it includes more than {MAX_INCLUDES} files, which is sealrun's limit")

    def _expanded(self, entry: Map, key: str) -> str:
        if isinstance(entry.get(key), list | Map | Reference):
            raise RejectedError(entry.at(key), f"an include's `{key}` must be a string")
        return substitute(text(entry.get(key)), self._variables, self._context.budget)[:_LONGEST_NAME]

    def _matching(self, origin: File, written: str, place: Place) -> Iterator[File]:
        path = posixpath.normpath(written.lstrip("/"))
        paths = [path]
        if "*" in path:
            matches = matcher("^" + escape(path).replace(r"\*\*", ".*").replace(r"\*", "[^/]*") + "$")
            start, end = path.partition("*")[0], path.rpartition("*")[2]
            self._context.budget.spend(len(origin.tree.entries) // 16)
            near = (each for each in origin.tree.entries if each.startswith(start) and each.endswith(end))
            paths = sorted(filter(matches, near))
        for each in paths:
            self._count_file(place)
            if not each.lower().endswith((".yml", ".yaml")):
                raise RejectedError(place, f"the included file {each} must end in .yml or .yaml")
            try:
                data = origin.tree.read(each)
            except SealrunError as error:
                raise UnsupportedError(place, error.cause) from None
            if data is None:
                raise RejectedError(place, f"the included file {origin.prefix}{each} does not exist")
            yield replace(origin, name=origin.prefix + each, data=data)

    def _repository(self, host: str, project: str, ref: str, place: Place) -> File:
        context, project = self._context, project.strip("/")
        event = context.inputs.event
        if (host, project) == (context.host, context.project) and ref in (event.commit, context.ref, event.branch):
            return File("", b"", context.inputs.tree, "", {"sha": event.commit})
        try:
            remote, tree = context.inputs.fetch(f"https://{host}/{project}", ref)
        except SealrunError as error:
            raise UnsupportedError(place, error.cause) from None
        return File("", b"", tree, f"{project}@{ref}/", {"sha": remote.commit})

    def _component(self, address: str, place: Place) -> File:
        path, _, version = address.partition("@")
        host, _, path = path.partition("/")
        project, _, name = path.rpartition("/")
        if not (project and version):
            raise RejectedError(place, f"the component {address} must be written as HOST/PROJECT/NAME@VERSION")
        if version == "~latest":
            raise UnsupportedError(place, "only GitLab's catalog knows which release is the latest")
        origin = self._repository(host, project, version, place)
        origin = replace(origin, component={**origin.component, "name": name, "version": version, "reference": version})
        nested = f"templates/{name}/template.yml"
        return next(self._matching(origin, nested if nested in origin.tree else f"templates/{name}.yml", place))

    def _remote(self, address: str, place: Place) -> File:
        if found := _RAW_GITHUB.fullmatch(address):
            host, project, ref, path = "github.com", *found.groups()
        elif found := _RAW_FILE.fullmatch(address):
            host, project, ref, path = found.groups()
        else:
            raise UnsupportedError(place, "sealrun fetches only with git, and this file is not in a git repository")
        origin = self._repository(host, project, ref, place)
        if path not in origin.tree:
            raise UnsupportedError(place, f"{project} has no {path} at {ref}")
        # A remote file has no repository of its own, so its `local` includes are the project's.
        return replace(next(self._matching(origin, path, place)), tree=self._context.inputs.tree, prefix="")


def _entry(item: Any, place: Place) -> Map:
    if isinstance(item, Map):
        return item
    if not isinstance(item, str):
        raise RejectedError(place, "an include must be a path, an address or a mapping")
    entry = Map(place)
    entry.put("remote" if re.match("https?://", item) else "local", item, place)
    return entry
