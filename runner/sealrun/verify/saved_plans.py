"""The last plan that was made for a request, so that a run with nothing left to do need not make it again.

A plan is a function of the commit, the request and the user's settings. The libraries that read manifests and
configuration take longer to load than the rest of such a run.
"""

import hashlib
import math
import os
import time
from contextlib import suppress
from dataclasses import asdict, replace

from sealrun.config.access import Access
from sealrun.config.folders import user_config_file
from sealrun.execution.cache.decoding import decode
from sealrun.execution.cache.hint_cache import read_note, write_note
from sealrun.model.errors import SealrunError
from sealrun.model.keys import digest, own_code
from sealrun.model.plan import Plan
from sealrun.planning.event import event_for
from sealrun.source.repository import Commit, Repository
from sealrun.source.tree import Tree
from sealrun.verify.engine_processor import expected_processor
from sealrun.verify.request import Planned, Request, uncommitted_config

_SECONDS_WITH_REMOTES = 3600


def load_saved_plan(repository: Repository, request: Request) -> Planned | None:
    if not _can_be_saved(request):
        return None
    note, commit = read_note("plan", repository.location), repository.commit(request.revision or "HEAD")
    is_same = note.get("commit") == commit.sha and note.get("key") == _key(repository, request, commit)
    if is_same and time.time() < note.get("until", math.inf):
        with suppress(KeyError, TypeError, ValueError, SealrunError):
            plan, access = decode(Plan, note["plan"]), decode(Access, note["access"])
            tree = Tree(repository, commit, access.limits)
            notes = (*plan.notes, *access.notes, *uncommitted_config(repository, tree, request))
            planned = Planned(repository, tree, plan, access, notes=notes, configuration=note["configuration"])
            return None if tree.missing else planned
    return None


def save_plan(planned: Planned, request: Request) -> None:
    # The values of granted variables, secrets and tokens are never written down.
    has_values = planned.access.env or planned.access.secrets or planned.access.tokens
    if _can_be_saved(request) and not (has_values or planned.tree.missing):
        key = _key(planned.repository, request, planned.tree.commit)
        plan, access = asdict(planned.plan), asdict(planned.access)
        note: dict[str, object] = {"key": key, "plan": plan, "access": access, "configuration": planned.configuration}
        note["commit"] = planned.tree.commit.sha
        if planned.plan.remotes or any(step.unsupported for step in planned.plan.steps):
            # Another repository's refs move, and one that could not be fetched may be back.
            note["until"] = time.time() + _SECONDS_WITH_REMOTES
        write_note(note, "plan", planned.repository.location)


def _can_be_saved(request: Request) -> bool:
    depends_on_more = request.base or request.pull_request or request.tests or request.failed
    return request.source == "commit" and request.shard is None and not depends_on_more


def _key(repository: Repository, request: Request, commit: Commit) -> str:
    asked = asdict(replace(request, revision=None, out=None))
    del asked["started"], asked["directory"]
    asked["processor"] = expected_processor(request)
    file = user_config_file()
    settings = hashlib.sha256(file.read_bytes()).hexdigest() if file.is_file() else None
    variables = {name: value for name, value in os.environ.items() if name.startswith("SEALRUN_")}
    # CI's triggers and conditions read the branch, and the commit that it is measured against.
    event = asdict(event_for(repository, commit, request.revision or "HEAD"))
    # A job gets the other branches that it names.
    branches = repository.git.text("for-each-ref", "--format=%(refname) %(objectname)", "refs/heads", "refs/remotes")
    return digest(event, branches, repr(asked), settings, repository.remotes, variables, own_code())
