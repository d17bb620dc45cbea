"""The review's plan: the requirements, the files, and the checks that look at each. It needs no engine."""

from sealrun.features.fix.fixers.base import programs_of
from sealrun.features.review.intent import Intent, requirements_of
from sealrun.features.review.scope import ReviewScope
from sealrun.languages.import_graph import ImportGraph, imports_of, named_in
from sealrun.languages.sources import is_test_file, language_of, may_be_test_path
from sealrun.languages.suites import may_hold_tests
from sealrun.model.plan import Kind, Plan, Step
from sealrun.model.review import ReviewedFile, ReviewPlan
from sealrun.source.tree import Tree
from sealrun.tools.files import within
from sealrun.verify.request import Planned

_PRETTIER_READS = (".md", ".json", ".yml", ".yaml", ".css", ".scss", ".html", ".vue")


def plan_review(planned: Planned, reviewed: ReviewScope, intent: Intent, mode: str) -> ReviewPlan:
    tree, graph = planned.tree, ImportGraph(planned.tree)
    roles = {path: "named" if reviewed.named else "changed" if path in tree else "deleted" for path in reviewed.paths}
    deleted = [path for path in reviewed.paths if path not in tree]
    orphaned = ImportGraph(reviewed.base).importers(deleted) if reviewed.base and deleted else []
    for path in [*graph.importers(reviewed.paths), *(each for each in orphaned if each in tree)]:
        roles.setdefault(path, "importer")
    for path in (each for changed in reviewed.paths for each in graph.imports(changed)):
        roles.setdefault(path, "imported")
    tested = set(graph.reach(filter(is_test_file, tree.entries)))
    steps = [step for step in planned.plan.steps if step.runs]
    reaches = [_Reach(tree, planned.plan, step) for step in steps]
    files = (
        ReviewedFile(
            path,
            role,
            tuple(each.step.id for each in reaches if each.covers(path)),
            path in tested if _is_testable(tree, path) else None,
        )
        for path, role in roles.items()
    )
    return ReviewPlan(
        intent.text,
        intent.source,
        mode,
        reviewed.description,
        tree.commit.sha,
        tree.commit.tree,
        reviewed.base.commit.sha if reviewed.base else None,
        requirements_of(intent),
        tuple(files),
        {step.id: step.command or "" for step in steps},
    )


def _is_testable(tree: Tree, path: str) -> bool:
    """Whether imports show if a test reaches it. They do not where tests may stand in the file itself."""
    return path in tree and bool(imports_of(path)) and not (may_hold_tests(path) or may_be_test_path(path))


class _Reach:
    """The files that a check may read, going by its folder, its language and the files that its command names."""

    def __init__(self, tree: Tree, plan: Plan, step: Step) -> None:
        self.step = step
        environment = plan.environment(step)
        calls = list(programs_of(tree, step)) if step.kind is not Kind.DEPS else []
        self._languages = {each.name for each in environment.image.toolchains}
        self._manifests = environment.install.inputs if environment.install else ()
        self._named = {path for call in calls for path in named_in(tree, call.text, call.directory)}
        self._prettier = any(call.program == "prettier" for call in calls)

    def covers(self, path: str) -> bool:
        if path in self._named or path in self._manifests:
            return True
        if self.step.kind is Kind.DEPS or not within(path, self.step.directory):
            return False
        if language := language_of(path):
            return not self._languages or language in self._languages
        return (self._prettier and path.endswith(_PRETTIER_READS)) or (
            self.step.kind is Kind.TESTS and may_be_test_path(path)
        )
