"""The keys of a workflow and of an `action.yml`, and the contexts that each may use.

Where GitHub's own parsers differ from one another, the more lenient is followed.
"""

from sealrun.ci.github.shapes import (
    BOOLEAN,
    NULL,
    NUMBER,
    TEXT,
    WORD,
    Condition,
    Data,
    Either,
    Fields,
    Items,
    Scalar,
    Shape,
    Unread,
    Using,
    Variants,
    choice,
)

_EVENTS = """
    branch_protection_rule check_run check_suite create delete deployment deployment_status discussion
    discussion_comment dynamic fork gollum image_version interactive_component issue_comment issues label member
    merge_group milestone page_build project project_card project_column public pull_request pull_request_comment
    pull_request_review pull_request_review_comment pull_request_target push registry_package release
    repository_dispatch schedule status watch workflow_call workflow_dispatch workflow_run
"""
_SCOPES = """
    actions artifact-metadata attestations checks code-quality contents copilot-requests deployments discussions
    drives id-token issues models packages pages pull-requests repository-projects security-events statuses
    vulnerability-alerts
"""
_FILTERS = "branches branches-ignore tags tags-ignore paths paths-ignore types"

_IN_WORKFLOW = "github inputs vars"
_IN_JOB = f"{_IN_WORKFLOW} needs"
_IN_CELL = f"{_IN_JOB} strategy matrix"
_ON_RUNNER = f"{_IN_CELL} steps job runner env"
_IN_STEP = f"{_ON_RUNNER} secrets hashfiles()"
_IN_ACTION = "github inputs vars strategy matrix steps job runner env hashfiles()"
_STATUS = "always() cancelled() failure() success()"

_UNREAD = Unread()
_WORDS = Either(WORD, Items(WORD))
_TEXTS = Fields(others=TEXT)


def _optional(shape: Shape) -> Shape:
    return Either(NULL, shape)


_CALL_INPUT = Fields(
    {
        "description": TEXT,
        "type": choice("string", "boolean", "number"),
        "required": BOOLEAN,
        "default": Using(_IN_WORKFLOW, TEXT),
    },
    ("type",),
)
_CALL_OUTPUT = Fields({"description": TEXT, "value": Using(f"{_IN_WORKFLOW} jobs", TEXT)}, ("value",))
_CALL = Fields(
    {
        "inputs": _optional(Fields(others=_CALL_INPUT)),
        "secrets": _optional(Fields(others=_optional(Fields({"description": TEXT, "required": BOOLEAN})))),
        "outputs": _optional(Fields(others=_CALL_OUTPUT)),
    }
)
_DISPATCH = Fields({"inputs": _optional(Fields(others=_optional(Fields(others=_UNREAD))))}, others=_UNREAD)
_FILTERED = Fields(dict.fromkeys(_FILTERS.split(), _optional(Either(TEXT, Items(TEXT)))), others=_UNREAD)
_TRIGGERS: dict[str, Shape] = {
    **dict.fromkeys(_EVENTS.split(), _optional(_FILTERED)),
    "schedule": Items(Fields({"cron": WORD}, ("cron",), _UNREAD)),
    "workflow_call": _optional(_CALL),
    "workflow_dispatch": _optional(_DISPATCH),
}
_EVENT = Scalar("the name of an event", lambda value: value in _TRIGGERS)

_PERMISSIONS = Either(
    choice("read-all", "write-all"), Fields(dict.fromkeys(_SCOPES.split(), choice("read", "write", "none")))
)
_CONCURRENCY = Either(
    TEXT, Fields({"group": WORD, "cancel-in-progress": BOOLEAN, "queue": choice("single", "max")}, ("group",))
)
_RUN_DEFAULTS = Fields({"shell": WORD, "working-directory": WORD})
_CELLS = Items(Fields(others=Data()))
_MATRIX = Fields({"include": _CELLS, "exclude": _CELLS}, others=Items(Data()))
_CONTAINER: dict[str, Shape] = {
    "image": TEXT,
    "options": TEXT,
    "env": Fields(others=Using(f"{_ON_RUNNER} secrets", TEXT)),
    "ports": Items(WORD),
    "volumes": Items(WORD),
    "credentials": Using("secrets env", Fields({"username": WORD, "password": WORD})),
}
_SERVICE = Fields({**_CONTAINER, "entrypoint": TEXT, "command": TEXT}, ("image",))


def _step_keys(contexts: str) -> dict[str, Shape]:
    return {"name": Using(contexts, TEXT), "id": WORD, "continue-on-error": Using(contexts, BOOLEAN)}


_WORKING: dict[str, Shape] = {
    **_step_keys(_IN_STEP),
    "if": Using(f"{_ON_RUNNER} hashfiles() {_STATUS}", Condition()),
    "env": Using(_IN_STEP, _TEXTS),
    "timeout-minutes": Using(_IN_STEP, NUMBER),
    "background": BOOLEAN,
}
_SCRIPT = Using(_IN_STEP, TEXT)
_PARALLEL: dict[str, Shape] = {}
_STEPS = Items(
    Variants(
        Fields({**_WORKING, "run": _SCRIPT, "working-directory": _SCRIPT, "shell": WORD}, ("run",)),
        Fields({**_WORKING, "uses": WORD, "with": Using(_IN_STEP, _TEXTS)}, ("uses",)),
        Fields({**_step_keys(_IN_STEP), "wait": _WORDS}, ("wait",)),
        Fields({**_step_keys(_IN_STEP), "wait-all": _optional(BOOLEAN)}, ("wait-all",)),
        Fields({**_step_keys(_IN_STEP), "cancel": WORD}, ("cancel",)),
        Fields(_PARALLEL, ("parallel",)),
    )
)
_PARALLEL["parallel"] = _STEPS

_ANY_JOB: dict[str, Shape] = {
    "name": Using(_IN_CELL, TEXT),
    "needs": _WORDS,
    "if": Using(f"{_IN_JOB} {_STATUS}", Condition()),
    "permissions": _PERMISSIONS,
    "concurrency": Using(_IN_CELL, _CONCURRENCY),
    "strategy": Using(_IN_JOB, Fields({"fail-fast": BOOLEAN, "max-parallel": NUMBER, "matrix": _MATRIX})),
}
_ENVIRONMENT = Fields({"name": TEXT, "url": Using(_ON_RUNNER, TEXT), "deployment": BOOLEAN}, ("name",))
_JOB = Fields(
    {
        **_ANY_JOB,
        "runs-on": Using(_IN_CELL, Either(_WORDS, Fields({"group": WORD, "labels": _WORDS}))),
        "timeout-minutes": Using(_IN_CELL, NUMBER),
        "cancel-timeout-minutes": Using(_IN_CELL, NUMBER),
        "continue-on-error": Using(_IN_CELL, BOOLEAN),
        "container": Using(_IN_CELL, Either(TEXT, Fields(_CONTAINER, ("image",)))),
        "services": Using(_IN_CELL, Fields(others=Either(TEXT, _SERVICE))),
        "env": Using(f"{_IN_CELL} secrets", _TEXTS),
        "environment": Using(_IN_CELL, Either(TEXT, _ENVIRONMENT)),
        "outputs": Fields(others=Using(f"{_ON_RUNNER} secrets", TEXT)),
        "defaults": Fields({"run": Using(f"{_IN_CELL} env", _RUN_DEFAULTS)}),
        "steps": _STEPS,
        "snapshot": _UNREAD,
    },
    ("runs-on",),
)
_CALLER = Fields(
    {
        **_ANY_JOB,
        "uses": WORD,
        "with": Fields(others=Using(_IN_CELL, TEXT)),
        "secrets": Either(choice("inherit"), Fields(others=Using(f"{_IN_CELL} secrets", TEXT))),
    },
    ("uses",),
)

WORKFLOW = Fields(
    {
        "name": Unread(scalar=True),
        "description": _UNREAD,
        "run-name": Using(_IN_WORKFLOW, TEXT),
        "on": Either(_EVENT, Items(_EVENT), Fields(_TRIGGERS)),
        "permissions": _PERMISSIONS,
        "env": Using(f"{_IN_WORKFLOW} secrets", _TEXTS),
        "defaults": Fields({"run": _RUN_DEFAULTS}),
        "concurrency": Using(_IN_WORKFLOW, _CONCURRENCY),
        "jobs": Fields(others=Variants(_JOB, _CALLER)),
    },
    ("on", "jobs"),
)

_ACTION_TEXT = Using(_IN_ACTION, TEXT)
_ACTION_CONDITION = Using(f"{_IN_ACTION} {_STATUS}", Condition())
_INNER: dict[str, Shape] = {**_step_keys(_IN_ACTION), "if": _ACTION_CONDITION, "env": Using(_IN_ACTION, _TEXTS)}
_INNER_STEP = Variants(
    Fields({**_INNER, "run": _ACTION_TEXT, "working-directory": _ACTION_TEXT, "shell": _ACTION_TEXT}, ("run", "shell")),
    Fields({**_INNER, "uses": WORD, "with": Using(_IN_ACTION, _TEXTS)}, ("uses",)),
)
_RUNS = Fields(
    {
        **dict.fromkeys(("using", "main", "pre", "post", "image"), WORD),
        **dict.fromkeys(("entrypoint", "pre-entrypoint", "post-entrypoint"), WORD),
        **dict.fromkeys(("pre-if", "post-if"), _ACTION_CONDITION),
        "args": Items(_ACTION_TEXT),
        "env": Using(_IN_ACTION, _TEXTS),
        "steps": Items(_INNER_STEP),
    },
    ("using",),
)

ACTION = Fields(
    {
        "inputs": _optional(Fields(others=_optional(Fields({"default": _ACTION_TEXT}, others=_UNREAD)))),
        "outputs": _optional(Fields(others=_optional(Fields({"value": _ACTION_TEXT}, others=_UNREAD)))),
        "runs": _RUNS,
    },
    ("runs",),
    _UNREAD,
)
