"""A local action that is read while its job runs, since the commit lacks it."""

from base64 import b64decode
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from sealrun.ci.expressions import Partial, Scope
from sealrun.ci.github.actions import manifest_of
from sealrun.ci.github.document import load
from sealrun.ci.github.errors import InvalidError, TooLargeError
from sealrun.ci.github.library import Library
from sealrun.ci.github.steps import StepReader, TooManyStepsError
from sealrun.ci.reading import Event, Inputs
from sealrun.model.ci import Disposition, Form, JobStep, Remote, Ruling, literal
from sealrun.model.errors import SealrunError
from sealrun.model.tasks import positioned
from sealrun.source.tree import Tree


def late_action(step: JobStep, handed: Mapping[str, str], tree: Tree, contexts: Mapping[str, Any]) -> JobStep:
    """What to run in place of a step of the form `LATE`, from the outputs of its script."""
    assert step.action
    name = f"{step.uses.rstrip('/')}/{handed.get('name')}"
    library = Library(Inputs(tree, Event(tree.commit.sha), _refuse))
    try:
        if handed.get("name") == "Dockerfile":
            return _unsupported(step, "a container action that is not in the commit cannot be built")
        manifest = manifest_of(load(b64decode(handed.get("content", ""))), name, ".")
        if manifest.form is not Form.COMPOSITE:
            return _unsupported(step, "an action that is not in the commit can run only if it is composite")
        steps = StepReader(library, Scope(Partial(contexts))).inside(manifest, library.project, 1)
    except InvalidError as error:
        message = {"PROBLEM": literal(f"{name}:{error.line}: {error.message}")}
        return replace(step, form=Form.SCRIPT, script='echo "$PROBLEM"; exit 1', env=message, action=None)
    except (TooLargeError, TooManyStepsError, ValueError) as error:
        return _unsupported(step, f"{name} cannot be read: {error}")
    # The job's image and files were chosen without it, and one such action could go on generating the next for ever.
    if any(inner.form not in (Form.SCRIPT, Form.COMPOSITE) for _, inner in positioned(steps)):
        return _unsupported(step, "an action that is not in the commit can run only scripts and composite actions")
    return replace(step, form=Form.COMPOSITE, action=replace(manifest.action, folder=step.action.folder, steps=steps))


def _refuse(address: str, ref: str) -> tuple[Remote, Tree]:
    raise SealrunError(f"{address} cannot be fetched once the job has started")


def _unsupported(step: JobStep, reason: str) -> JobStep:
    return replace(step, ruling=Ruling(Disposition.UNSUPPORTED, reason))
