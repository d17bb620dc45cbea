"""Plans the checks that start the program. Each stack's module finds its servers, commands and library."""

from sealrun.model.errors import UsageError
from sealrun.model.plan import Kind, Plan
from sealrun.planning.context import PlanContext


def is_wanted(scene: PlanContext) -> bool:
    config = scene.config
    return scene.asks_for(Kind.RUNTIME) or any(each.runtime for each in (config, *config.projects.values()))


def stands_alone(scene: PlanContext) -> bool:
    """Whether a commit with no known stack still has something to start."""
    if not is_wanted(scene):
        return False
    from sealrun.checks.runtime.sites import tracked_site

    return bool((scene.config.runtime and scene.config.runtime.forms) or tracked_site(scene.tree, "."))


def add_runtime(plan: Plan, scene: PlanContext) -> Plan:
    if not is_wanted(scene):
        return plan
    from sealrun.checks.runtime.planning import with_runtime

    try:
        return with_runtime(plan, scene)
    except UsageError:
        if scene.tree is scene.options.base:  # the change's settings may name what only the change has
            return plan
        raise
