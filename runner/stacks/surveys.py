"""Tells which of a repository's projects a call or a label is about."""

from collections.abc import Iterable, Sequence

from runner.source.tree import Tree
from runner.stacks.automation.calls import Call
from runner.stacks.discovery import Found
from runner.stacks.files import join, upwards, within
from runner.stacks.inspection.found import Label


def nested_in(project: Found, projects: Sequence[Found]) -> tuple[str, ...]:
    """The projects of the same stack below this one."""
    folders = _folders(project, projects) - {project.directory}
    return tuple(sorted(each for each in folders if within(each, project.directory)))


def checks_of(tree: Tree, calls: Iterable[Call], project: Found, projects: Sequence[Found]) -> tuple[Call, ...]:
    folders = _folders(project, projects)
    about = (call for call in calls if call.can_fail and _is_about(tree, call, project, folders))
    return tuple(call for call in about if project.stack.kind_of(tree, call))


def checked_by(tree: Tree, label: Label, projects: Sequence[Found]) -> list[Found]:
    """The nearest project of the label's stack. A label with no stack is about each stack in the nearest folder."""
    fitting = [each for each in projects if label.stack in ("", each.stack.name)]
    home = _nearest(label.directory, {each.directory for each in fitting})
    return [each for each in fitting if each.directory == home and not _is_foreign(tree, label.directory, each)]


def member_of(directory: str, project: Found) -> str | None:
    """The member of a workspace that a command in this folder checks alone."""
    return _nearest(directory, set(project.members)) if project.stack.members_apart else None


def _folders(project: Found, projects: Sequence[Found]) -> set[str]:
    return {each.directory for each in projects if each.stack is project.stack}


def _is_about(tree: Tree, call: Call, project: Found, folders: set[str]) -> bool:
    """A call belongs to the project that it runs in, or that its arguments name."""
    if not within(call.directory, ".") or not tree.under(call.directory):
        return False
    words = (word for word in call.arguments if word not in (".", "./..."))
    paths = [join(call.directory, word.partition("=")[2] or word) for word in words]
    named = {_nearest(path, folders) for path in paths if within(path, ".") and (path in tree or tree.under(path))}
    named.discard(None)
    home = _nearest(call.directory, folders)
    if home == project.directory:
        return not _is_foreign(tree, call.directory, project) and (not named or home in named)
    return project.directory in named and (home is None or len(named) == 1)


def _is_foreign(tree: Tree, directory: str, project: Found) -> bool:
    """A command in an example, or in another folder with its own manifest, checks that and not this project."""
    between = upwards(directory)[: upwards(directory).index(project.directory)]
    return any(
        join(each, name) in tree
        for each in between
        if each not in project.members
        for name in project.stack.manifests[:2]
    )


def _nearest(path: str, folders: set[str]) -> str | None:
    return next((folder for folder in upwards(path) if folder in folders), None)
