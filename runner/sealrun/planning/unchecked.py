"""A project in a language that has no default checks makes the run incomplete, unless something does check it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from sealrun.ci.actions.table import entry_for
from sealrun.ci.inspection import inspect
from sealrun.languages.manifests import is_named, manifest_folders, manifests
from sealrun.languages.registry import languages
from sealrun.languages.sources import is_vendored
from sealrun.model import regex as re
from sealrun.model.ci import CiJob, Disposition
from sealrun.model.plan import Environment, ImageSpec, Kind, Plan, Step
from sealrun.model.step_id import StepId
from sealrun.model.tasks import positioned
from sealrun.planning.context import PlanContext
from sealrun.planning.discovery import may_be_project
from sealrun.source.tree import Tree
from sealrun.tools.files import existing, first, folder_of, join, relative, upwards
from sealrun.tools.kinds import describes, installer
from sealrun.tools.other_languages import OTHER_LANGUAGES, OtherLanguage

# These may run anything, so they count as checking every language.
_OPAQUE = {"docker", "docker-compose", "podman", "nix", "bazel", "bazelisk", "earthly", "dagger"}
# Wider than `is_test_path`, since these languages name their tests in their own ways: `t/a.t`, `A.Tests/B.cs`.
_TEST = re.compile(r"(?i)(^|/|\.)(tests?|specs?|t)/|(^|/)test[^/]*$|(tests?|spec)\.\w+$")
_MOST_LISTED = 20
_NONE = Environment("unchecked", ".", ImageSpec())


def is_manifest_waiver(key: str) -> bool:
    """A waiver stays valid after its language is added to the registry."""
    path, _, language = key.rpartition(":")
    return any(each.key == language and is_named(path, each.manifests.split()) for each in OTHER_LANGUAGES)


def add_unchecked(plan: Plan, context: PlanContext) -> Plan:
    if context.config.projects or context.options.one_job or first(context.tree, ".", "verify.sh", "scripts/verify.sh"):
        return plan
    search, steps, notes = _Search(plan, context), list[Step](), list[str]()
    taken = {step.id for step in plan.steps}
    for language in OTHER_LANGUAGES:
        for manifest in search.unchecked(language):
            folder, waiver = folder_of(manifest), f"{manifest}:{language.key}"
            name = StepId.of(folder, Kind.TESTS, language.key)
            if reason := context.config.ci.waive.get(waiver):
                notes.append(f"Nothing checks {manifest}, which is waived: {reason}")
            elif name not in taken and len(steps) < _MOST_LISTED:
                cause = (
                    f"nothing checks {manifest}: no CI step that runs here does, "
                    f"and sealrun has no defaults for {language.name}"
                )
                steps.append(
                    Step(
                        name, folder, Kind.TESTS, "", manifest, None, _NONE.id, folder, unsupported=cause, waiver=waiver
                    )
                )
    environments = (*plan.environments, *[_NONE] * bool(steps))
    return replace(plan, environments=environments, steps=(*plan.steps, *steps), notes=(*plan.notes, *notes))


class _Search:
    def __init__(self, plan: Plan, context: PlanContext) -> None:
        self._plan = plan
        self._context = context
        self._tree = context.tree
        self._known = {each.directory for each in plan.projects}

    def unchecked(self, language: OtherLanguage) -> Iterator[str]:
        claimed = [name for each in languages() for name in each.manifests]
        found = manifest_folders(
            self._tree, (name for name in language.manifests.split() if not is_named(name, claimed))
        )
        for folder, manifest in sorted(found.items()):
            # A manifest below another is a module of that project.
            is_outermost = found.keys().isdisjoint(upwards(folder)[1:])
            if is_outermost and self._is_project(language, manifest) and not self._is_checked(language, folder):
                yield manifest

    def _is_project(self, language: OtherLanguage, manifest: str) -> bool:
        tree, folder = self._tree, folder_of(manifest)
        around = self._known.intersection(upwards(folder))
        if not may_be_project(tree, folder) or (language.only_alone and around):
            return False
        endings = tuple(language.endings.split())
        own = (path for path in tree.under(folder) if path.endswith(endings) and path != manifest)
        sources = [name for path in own if not is_vendored(name := relative(path, folder))]
        if language.embedded and any(_builds_it(tree, each, language) for each in around):
            return False
        # As with the known languages, one inside another project counts only if it has tests.
        if around - {folder} or (language.embedded and around):
            return any(map(_TEST.search, sources))
        return bool(sources)

    def _is_checked(self, language: OtherLanguage, folder: str) -> bool:
        wanted, above = {*language.programs.split(), *_OPAQUE}, upwards(folder)
        below = (where for where in self._programs if folder in upwards(where))
        return any(not wanted.isdisjoint(self._programs.get(where, ())) for where in (*above, *below))

    @cached_property
    def _programs(self) -> dict[str, set[str]]:
        """By folder, the programs that checks run. Those of CI's steps count too, since the verdict covers them."""
        scripts = {(step.command, step.directory) for step in self._plan.steps if step.command and not step.scan}
        found: dict[str, set[str]] = {}
        for job in self._context.ci_jobs:
            for _, step in positioned(job.steps) if self._counts(job) else ():
                folder = "." if "$" in step.directory else join(".", step.directory.lstrip("/"))
                scripts.add((step.script, folder))
                if not _only_sets_up(step.uses):
                    found.setdefault(".", set()).update(re.findall(r"[a-z0-9]+", step.uses.partition("@")[0].lower()))
        for script, folder in scripts:
            programs = _checking_programs(self._tree, script, folder) if script else ()
            found.setdefault(folder, set()).update(each.rpartition("/")[2].lower() for each in programs)
        return found

    def _counts(self, job: CiJob) -> bool:
        if job.ruling and job.ruling.disposition is Disposition.ELSEWHERE:
            # It does not run here, as on Windows. Of a matrix, the cells that do run count.
            return False
        if not job.ruling or job.ruling.disposition is not Disposition.NOT_GATING:
            return True
        # With a base, the changed files may be all that keeps it from running.
        return bool(self._context.options.base and re.search("paths|this change", job.ruling.reason))


def _only_sets_up(uses: str) -> bool:
    entry = entry_for(uses)
    is_provided = entry is not None and entry.ruling is Disposition.PROVIDED and not entry.checks
    return is_provided or bool(re.search("setup|install|cache", uses))


def _checking_programs(tree: Tree, script: str, folder: str) -> set[str]:
    """A program that is called only to install something or to print its version checks nothing."""
    found = inspect(tree, script, folder, {})
    checking = {call.name for call in found.calls if not (describes(call) or installer(call))}
    return set(found.programs - ({call.name for call in found.calls} - checking))


def _builds_it(tree: Tree, project: str, language: OtherLanguage) -> bool:
    """Whether a known language's project names one of the programs that build the embedded one."""
    files = existing(tree, project, *(name for each in manifests().values() for name in each.build_files))
    words = set(re.findall(r"[a-z]+", "\n".join(map(tree.text, files)).lower()))
    builders = {*language.programs.split(), *(name for each in manifests().values() for name in each.native_builders)}
    return not words.isdisjoint(builders - {"make", "configure"})
