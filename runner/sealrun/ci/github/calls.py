"""What passes between a job and the reusable workflow that it calls."""

from collections.abc import Mapping
from typing import Any

from sealrun.ci.expressions import Scope, references, to_text
from sealrun.ci.expressions.values import member
from sealrun.ci.github.computed import computed
from sealrun.ci.github.document import Map
from sealrun.ci.github.errors import InvalidError, UnsupportedError
from sealrun.ci.github.library import Library
from sealrun.ci.github.shapes import BOOLEAN, NUMBER, TEXT, is_template
from sealrun.ci.github.uses import parse_uses
from sealrun.ci.github.workflow import Workflow
from sealrun.model import regex as re

FOLDERS = (".github/workflows", ".sealrun/workflows")
# GitHub's own limits: the levels, of which the first caller is one, and the different workflows that are called.
MAX_LEVELS = 10
MAX_CALLED = 50

_TYPES = {"string": TEXT, "boolean": BOOLEAN, "number": NUMBER}
_EMPTY = {"string": "", "boolean": False, "number": 0}
_NEEDS = re.compile(r"needs\s*[.\[)]", re.IGNORECASE)
_ACCESS = {"none": 0, "read": 1, "write": 2, "read-all": 1, "write-all": 2}


def called_workflow(library: Library, caller: Workflow, job: Map, may_fetch: bool) -> Workflow | None:
    """None if it is in another repository, and may not be fetched."""
    text = to_text(job["uses"])
    uses = parse_uses(text)

    def invalid(message: str) -> InvalidError:
        return InvalidError(job.lines["uses"], message, caller.name)

    if uses is None or uses.kind == "image" or not uses.path.endswith((".yml", ".yaml")):
        forms = "./.github/workflows/FILE.yml or owner/repository/.github/workflows/FILE.yml@ref"
        raise invalid(f"a job's `uses` must be {forms}, but is `{text[:100]}`")
    if uses.path.rpartition("/")[0] not in FOLDERS:
        raise invalid(f"a called workflow must be directly in {FOLDERS[0]}")
    if uses.kind == "remote" and not may_fetch:
        return None
    origin = library.repository(uses) if uses.kind == "remote" else caller.origin
    if uses.path not in origin.tree:
        missing = f"there is no workflow {origin.name(uses.path)}"
        raise UnsupportedError(missing) if origin.remote else invalid(missing)
    if origin.remote is None:
        library.called.add(uses.path)
    called = library.workflow(origin, uses.path)
    if "workflow_call" not in called.triggers:
        raise invalid(f"{called.name} cannot be called, as it has no `workflow_call` under `on`")
    _check_passed(caller, job, called, "with", "inputs")
    if job.get("secrets") != "inherit":
        _check_passed(caller, job, called, "secrets", "secrets")
    return called


def declared(workflow: Workflow, key: str) -> Mapping[str, Any]:
    """Its `inputs`, `secrets` or `outputs`."""
    return workflow.triggers["workflow_call"].get(key) or {}


def _check_passed(caller: Workflow, job: Map, called: Workflow, key: str, kind: str) -> None:
    definitions = {name.lower(): definition or {} for name, definition in declared(called, kind).items()}
    given = job.get(key, Map())
    for name, value in given.items():
        if name.lower() not in definitions:
            raise InvalidError(given.lines[name], f"`{name}` is not among the {kind} of {called.name}", caller.name)
        shape = _TYPES[definitions[name.lower()].get("type", "string")]
        if not is_template(value) and not shape.fits(value):
            raise InvalidError(given.lines[name], f"the input `{name}` must be {shape.expected}", caller.name)
    passed = {name.lower() for name in given}
    for name, definition in definitions.items():
        if definition.get("required") and name not in passed:
            raise InvalidError(job.lines["uses"], f"{called.name} requires `{name}` under `{key}`", caller.name)


def check_permissions(caller: Workflow, name: str, called: Workflow, granted: Any) -> None:
    """A called workflow may only narrow what it is granted. With no grant, the repository's settings decide."""
    if granted is None:
        return
    for section in (called.document, *called.jobs.values()):
        asked = section.get("permissions", {})
        for scope, level in asked.items() if isinstance(asked, dict) else [("contents", asked)]:
            allowed = granted.get(scope, "none") if isinstance(granted, dict) else granted
            if _ACCESS[level] > _ACCESS[allowed]:
                asking = f"{scope}: {level}" if isinstance(asked, dict) else level
                message = f"{called.name} asks for the permission `{asking}`, which the job `{name}` does not grant"
                raise InvalidError(caller.jobs.key_lines[name], message, caller.name)


def passed_inputs(job: Map, called: Workflow, scope: Scope) -> dict[str, Any]:
    inputs = {}
    for name, definition in declared(called, "inputs").items():
        kind = definition["type"]
        given = member(job.get("with", {}), name, definition.get("default"))
        value = computed(given, scope, f"the input `{name}`")
        if value in (None, ""):
            value = _EMPTY[kind]
        if not _TYPES[kind].fits(value):
            raise UnsupportedError(f"the input `{name}` must be {_TYPES[kind].expected}, but is `{to_text(value):.60}`")
        inputs[name] = to_text(value) if kind == "string" else value
    return inputs


class _EverySecret(dict[str, str]):
    """For any name, the template that reads that secret of the run."""

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and name.replace("-", "_").isidentifier() and name.isascii()

    def __missing__(self, name: str) -> str:
        return f"${{{{ secrets.{name} }}}}"


def passed_secrets(job: Map, own: Mapping[str, str] | None, scope: Scope) -> Mapping[str, str] | None:
    """Templates that read only the run's secrets, since the called jobs lack the caller's other contexts."""
    if job.get("secrets") == "inherit":
        return own
    secrets = _EverySecret() if own is None else {"github_token": "${{ secrets.GITHUB_TOKEN }}", **own}
    scope = Scope({**scope.contexts, "secrets": secrets})
    passed = {}
    for name, value in job.get("secrets", {}).items():
        text = to_text(value)
        as_written = own is None and all(path[0] == "secrets" for path in references(text))
        passed[name] = text if as_written else to_text(computed(text, scope, f"the secret `{name}`"))
    return passed


def reads_needs(workflow: Workflow) -> bool:
    """Whether a job of it may read another's result or outputs, there or in a workflow that it calls."""
    return any("uses" in job or (job.get("needs") and _NEEDS.search(str(job))) for job in workflow.jobs.values())
