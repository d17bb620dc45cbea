"""Finds and reads an `action.yml`."""

import posixpath
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from sealrun.ci.expressions import to_text
from sealrun.ci.github.document import Map
from sealrun.ci.github.errors import InvalidError, TooLargeError, UnsupportedError
from sealrun.ci.github.grammar import ACTION
from sealrun.ci.github.shapes import Place, check
from sealrun.ci.github.workflow import Origin, check_steps
from sealrun.model import regex as re
from sealrun.model.ci import Action, Form

_REQUIRED = {Form.COMPOSITE: "steps", Form.JAVASCRIPT: "main", Form.CONTAINER: "image"}


class MissingActionError(UnsupportedError):
    """The folder has neither an `action.yml` nor a Dockerfile."""


@dataclass(frozen=True)
class Manifest:
    """An action, less its folder in the sandbox and its steps, which depend on the job that uses it."""

    name: str
    form: Form
    action: Action
    steps: list[Map]


def read_manifest(origin: Origin, folder: str) -> Manifest:
    def inside(name: str) -> str:
        return posixpath.normpath(posixpath.join(folder, name))

    path = next((each for each in map(inside, ("action.yml", "action.yaml")) if each in origin.tree), None)
    if path is None:
        for dockerfile in map(inside, ("Dockerfile", "dockerfile")):
            if dockerfile in origin.tree:
                return Manifest(origin.name(dockerfile), Form.CONTAINER, Action(dockerfile=dockerfile), [])
        raise MissingActionError(f"there is no {origin.name(inside('action.yml'))}")
    try:
        return manifest_of(origin.load(path), origin.name(path), folder)
    except InvalidError as error:
        if origin.remote:
            raise UnsupportedError(f"{origin.name(path)}:{error.line}: {error.message}") from None
        raise InvalidError(error.line, error.message, path) from None
    except TooLargeError as error:
        raise UnsupportedError(f"{origin.name(path)} cannot be read: {error}") from None


def manifest_of(document: Any, name: str, folder: str) -> Manifest:
    check(ACTION, document, Place("", getattr(document, "line", 1)))
    form, steps = _form(document["runs"]), document["runs"].get("steps", [])
    check_steps(steps)
    action = _action(document, form)
    if form is Form.CONTAINER:
        image = to_text(document["runs"]["image"])
        if image.startswith("docker://"):
            action = replace(action, image=image.removeprefix("docker://"))
        else:
            action = replace(action, dockerfile=posixpath.normpath(posixpath.join(folder, image)))
    return Manifest(name, form, action, steps if form is Form.COMPOSITE else [])


def _form(runs: Map) -> Form:
    using = to_text(runs["using"]).lower()
    form = {"composite": Form.COMPOSITE, "docker": Form.CONTAINER}.get(using)
    if form is None and not re.fullmatch(r"node\d+", using):
        raise InvalidError(runs.lines["using"], "`using` must be `composite`, `docker` or a Node such as `node24`")
    form = form or Form.JAVASCRIPT
    if _REQUIRED[form] not in runs:
        raise InvalidError(runs.line, f"`runs` lacks `{_REQUIRED[form]}`")
    return form


def _action(document: Map, form: Form) -> Action:
    runs = document["runs"]
    entries = ("pre-entrypoint", "entrypoint", "post-entrypoint") if form is Form.CONTAINER else ("pre", "main", "post")
    pre, main, post = (to_text(runs.get(key)) for key in entries)
    env = runs.get("env")
    return Action(
        defaults={name.lower(): value for name, value in _each(document.get("inputs"), "default").items()},
        outputs=_each(document.get("outputs"), "value") if form is Form.COMPOSITE else {},
        pre=pre,
        main=main,
        post=post,
        pre_condition=to_text(runs.get("pre-if")) or "always()",
        post_condition=to_text(runs.get("post-if")) or "always()",
        runtime=to_text(runs["using"]).lower() if form is Form.JAVASCRIPT else "",
        arguments=tuple(map(to_text, runs.get("args", ()))),
        env={name: to_text(value) for name, value in env.items()} if isinstance(env, dict) else {},
    )


def _each(definitions: Mapping[str, Any] | None, key: str) -> dict[str, str]:
    return {name: to_text((definition or {}).get(key)) for name, definition in (definitions or {}).items()}
