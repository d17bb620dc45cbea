"""Vitest measures through a package of its own version, which many projects do not install."""

import shlex
from collections.abc import Sequence
from dataclasses import replace

from sealrun.languages.topics.project import lines
from sealrun.model.plan import HOME, REPO, Plan, Step
from sealrun.source.tree import Tree
from sealrun.tools.files import join
from sealrun.tools.package_json import package_at

# Outside the tree, so that the project's own checks do not see it. Without it only coverage is lost.
_FETCH = (
    """version=$(cd {folder} && node -p 'require("vitest/package.json").version') && """
    f"(cd /tmp && npm install --prefix {HOME}/.sealrun-vitest --legacy-peer-deps --ignore-scripts "
    '"@vitest/coverage-v8@$version") || true'
)


def with_provider(plan: Plan, tree: Tree, suites: Sequence[Step]) -> Plan:
    for step in suites:
        environment = plan.environment(step)
        install = environment.install
        has = {*package_at(tree, step.directory).dependencies, *package_at(tree, environment.directory).dependencies}
        if "vitest" not in has or has & {"@vitest/coverage-v8", "@vitest/coverage-istanbul"}:
            continue
        fetch = _FETCH.format(folder=shlex.quote(join(REPO, step.directory)))
        if step.job:
            prepared = replace(step, prepare=lines(step.prepare, fetch))
            plan = replace(plan, steps=tuple(prepared if each.id == step.id else each for each in plan.steps))
        if not install or ".sealrun-vitest" in install.whole:
            continue
        install = replace(
            install, whole=lines(install.whole, fetch), fetch=install.fetch and lines(install.fetch, fetch)
        )
        environments = (replace(each, install=install) if each is environment else each for each in plan.environments)
        plan = replace(plan, environments=tuple(environments))
    return plan
