"""Hands each project the calls of the repository's automation that are about it."""

from collections.abc import Sequence
from dataclasses import replace

from runner.model.plan import Environment, Kind
from runner.source.tree import Tree
from runner.stacks.adoption import apply_automation, named_targets
from runner.stacks.automation import gather
from runner.stacks.automation.calls import Call
from runner.stacks.base import Draft, Proposal, Survey
from runner.stacks.discovery import Found
from runner.stacks.files import join, upwards, within
from runner.stacks.registry import STACKS
from runner.tools.system_packages import well_known


class Surveyor:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self.ci = gather.ci_calls(tree)
        self._hooks = gather.hook_calls(tree, self.ci)

    def survey(self, project: Found, others: Sequence[Found]) -> Survey:
        folders = {each.directory for each in others if each.stack is project.stack}
        nested = tuple(
            sorted(each for each in folders if each != project.directory and within(each, project.directory))
        )

        def checks(calls: Sequence[Call]) -> list[Call]:
            about = (call for call in calls if call.can_fail and self._is_about(call, project, folders))
            return [call for call in about if project.stack.kind_of(self._tree, call)]

        def tests(calls: Sequence[Call]) -> list[Call]:
            return [call for call in calls if project.stack.kind_of(self._tree, call) is Kind.TESTS]

        in_ci = checks(self.ci)
        local = [] if tests(in_ci) else gather.local_calls(self._tree, project.directory)
        # CI may run its tests in a way that cannot be read, and the project's own targets then tell how.
        stand_ins = tests(checks(local)) if in_ci else checks(local)
        jobs = {call.job for call in stand_ins}
        return Survey(
            self._tree,
            project.directory,
            project.members,
            nested,
            (*in_ci, *stand_ins, *checks(self._hooks)),
            (*self.ci, *(call for call in local if not in_ci or call.job in jobs), *self._hooks),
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
        drafts = apply_automation(survey, [*defaults, *named], is_check)
        environments = {
            name: _with_system_packages(survey, each, [draft for draft in drafts if draft.environment == name])
            for name, each in proposal.environments.items()
        }
        return replace(proposal, drafts=drafts, environments=environments)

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


def _with_system_packages(survey: Survey, environment: Environment, drafts: Sequence[Draft]) -> Environment:
    """What CI installs with apt before these checks, as far as Debian is known to have it by that name."""
    earlier = (call for draft in drafts if draft.call for call in survey.before(draft.call))
    asked = {word for call in earlier if call.program in ("apt", "apt-get") for word in call.arguments}
    packages = dict.fromkeys([*environment.image.packages, *well_known(asked)])
    return replace(environment, image=replace(environment.image, packages=tuple(packages)))


def _owner(path: str, folders: set[str]) -> str | None:
    return next((folder for folder in upwards(path) if folder in folders), None)
