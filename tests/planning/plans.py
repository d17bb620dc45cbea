"""Short ways to ask what a tree's plan is."""

from sealrun.checks.extensions import PLAN_EXTENSIONS
from sealrun.ci.inspection import inspect
from sealrun.model.plan import Kind
from sealrun.planning.ci_facts import CiFacts
from sealrun.planning.configuration import load_config
from sealrun.planning.context import PlanContext, PlanOptions
from sealrun.planning.defaults import default_plan
from sealrun.planning.settings import finish_plan
from sealrun.tools.calls import Job

PYPROJECT = '[project]\nname = "demo"\nversion = "1"\n'
PYTHON = {"pyproject.toml": PYPROJECT, "tests/test_a.py": "def test_a(): pass\n"}
RUST = {"Cargo.toml": '[package]\nname = "demo"\n', "src/lib.rs": "#[test]\nfn a() {}\n"}
GO = {"go.mod": "module demo\n\ngo 1.18\n", "a_test.go": "package demo\nfunc TestA() {}\n"}
RUBY = {"Gemfile": 'gem "rspec"\n', "spec/a_spec.rb": ""}


def node(**scripts):
    return {"package.json": {"scripts": {name.replace("_", ":"): text for name, text in scripts.items()}}}


def under(folder, files):
    return {f"{folder}/{name}": content for name, content in files.items()}


def joined(file_sets):
    return {name: content for files in file_sets for name, content in files.items()}


class Planned:
    def __init__(self, repo, *file_sets, **request):
        self._read(repo.commit(joined(file_sets)).planned(**request).plan)

    def _read(self, plan):
        self.plan = plan
        self.steps = {step.id: step for step in self.plan.steps if step.runs}
        self.commands = {name: step.command for name, step in self.steps.items() if step.kind is not Kind.DEPS}
        self.projects = [each.name for each in self.plan.projects]

    def environment(self, step_id=".:tests"):
        return self.plan.environment(self.steps[step_id])

    def install(self, step_id=".:tests"):
        return self.environment(step_id).install

    def versions(self, step_id=".:tests"):
        return {tool.name: tool.versions[0] for tool in self.environment(step_id).image.toolchains}


class Defaults(Planned):
    """What is planned beside a CI that runs the scripts in `ci`, without CI's own steps unless `add` adds some."""

    def __init__(self, repo, *file_sets, ci=(), hooks=(), versions=({},), matrix=None, full=False, add=None):
        with repo.commit(joined(file_sets)).tree() as tree:
            config, name = load_config(tree.read)
            context = PlanContext(tree, config, name or ".sealrun.yml", PlanOptions(PLAN_EXTENSIONS, full))
            jobs = [Job("test", in_ci=True, versions=each) for each in versions]
            found = [inspect(tree, script, ".", {}, job=job) for job in jobs for script in ci]
            facts = CiFacts(
                tuple(label for each in found for label in each.labels),
                tuple(call for each in found for call in each.calls),
                tuple(hooks),
                present=bool(ci),
            )
            plan = default_plan(context, matrix or {}, facts)
            self._read(finish_plan(add(plan) if add else plan, context))
        self.required = [name for name, step in self.steps.items() if step.required]
