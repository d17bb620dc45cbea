"""Hands each project the calls of the repository's automation that are about it."""

from collections.abc import Sequence
from dataclasses import replace

from runner.model.plan import Kind
from runner.source.tree import Tree
from runner.stacks.adoption import apply_automation, named_targets
from runner.stacks.automation import gather
from runner.stacks.automation.calls import Call
from runner.stacks.base import Proposal, Survey
from runner.stacks.discovery import Found
from runner.stacks.files import join, upwards, within
from runner.stacks.registry import STACKS


class Surveyor:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self.ci = gather.ci_calls(tree)
        self._hooks = gather.hook_calls(tree)

    def survey(self, project: Found, others: Sequence[Found]) -> Survey:
        folders = {each.directory for each in others if each.stack is project.stack}
        nested = tuple(
            sorted(each for each in folders if each != project.directory and within(each, project.directory))
        )

        def checks(calls: Sequence[Call]) -> list[Call]:
            about = (call for call in calls if call.can_fail and self._is_about(call, project, folders))
            return [call for call in about if project.stack.kind_of(self._tree, call)]

        calls = self.ci if checks(self.ci) else [*self.ci, *gather.local_calls(self._tree, project.directory)]
        return Survey(
            self._tree,
            project.directory,
            project.members,
            nested,
            (*checks(calls), *checks(self._hooks)),
            (*calls, *self._hooks),
        )

    def propose(self, project: Found, survey: Survey) -> Proposal:
        proposal = project.stack.propose(survey)

        def is_check(call: Call) -> bool:
            return any(stack.kind_of(self._tree, call) for stack in STACKS)

        # A target that the project names `test` says more than a stack's default.
        named = [
            each
            for each in named_targets(survey, survey.calls, is_check)
            if not any(d.kind is each.kind and d.call for d in proposal.drafts)
        ]
        defaults = [
            each
            for each in proposal.drafts
            if each.kind is not Kind.TESTS or all(d.kind is not Kind.TESTS for d in named)
        ]
        return replace(proposal, drafts=apply_automation(survey, [*defaults, *named], is_check))

    def _is_about(self, call: Call, project: Found, folders: set[str]) -> bool:
        """A call belongs to the project that it runs in, or that its arguments name."""
        tree, directory = self._tree, project.directory
        if not within(call.directory, ".") or not tree.under(call.directory):
            return False
        if call.files:
            return within(directory, call.directory) and not folders.intersection(upwards(directory)[1:])
        paths = [
            join(call.directory, word.partition("=")[2] or word)
            for word in call.arguments
            if word not in (".", "./...")
        ]
        named = {
            _owner(path, folders) for path in paths if within(path, ".") and (path in tree or tree.under(path))
        } - {None}
        home = _owner(call.directory, folders)
        if home == directory:
            # In an example or another folder with its own manifest, it checks that and not this project.
            between = upwards(call.directory)[: upwards(call.directory).index(directory)]
            foreign = any(
                join(each, name) in tree
                for each in between
                if each not in project.members
                for name in project.stack.manifests[:2]
            )
            return not foreign and (not named or directory in named)
        return directory in named and (home is None or len(named) == 1)


def _owner(path: str, folders: set[str]) -> str | None:
    return next((folder for folder in upwards(path) if folder in folders), None)
