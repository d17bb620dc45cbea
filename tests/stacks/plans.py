"""Short ways to ask what a tree's plan is."""

from runner.model.plan import Kind

PYPROJECT = '[project]\nname = "demo"\nversion = "1"\n'
PYTHON = {"pyproject.toml": PYPROJECT, "tests/test_a.py": "def test_a(): pass\n"}
RUST = {"Cargo.toml": '[package]\nname = "demo"\n', "src/lib.rs": "#[test]\nfn a() {}\n"}
GO = {"go.mod": "module demo\n\ngo 1.18\n", "a_test.go": "package demo\nfunc TestA() {}\n"}
RUBY = {"Gemfile": 'gem "rspec"\n', "spec/a_spec.rb": ""}


def node(**scripts):
    return {"package.json": {"scripts": {name.replace("_", ":"): text for name, text in scripts.items()}}}


def under(folder, files):
    return {f"{folder}/{name}": content for name, content in files.items()}


class Planned:
    def __init__(self, repo, *file_sets, **request):
        self.plan = (
            repo.commit({name: content for files in file_sets for name, content in files.items()})
            .planned(**request)
            .plan
        )
        self.steps = {step.id: step for step in self.plan.steps if step.runs}
        self.commands = {name: step.command for name, step in self.steps.items() if step.kind is not Kind.DEPS}
        self.projects = [each.name for each in self.plan.projects]

    def environment(self, step_id=".:tests"):
        return self.plan.environment(self.steps[step_id])

    def install(self, step_id=".:tests"):
        return self.environment(step_id).install

    def versions(self, step_id=".:tests"):
        return {tool.name: tool.versions[0] for tool in self.environment(step_id).image.toolchains}
