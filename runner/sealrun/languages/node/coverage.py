"""Node's coverage: Jest's, Vitest's or nyc's own, or else V8's through c8."""

import shlex

from sealrun.languages.sources import not_product_pattern
from sealrun.languages.topics.coverage import CoverageTool, probe_scripts
from sealrun.languages.topics.project import lines
from sealrun.model.measures import Probe
from sealrun.model.plan import HOME, REPO, Environment, Step
from sealrun.source.tree import Tree
from sealrun.tools.files import join
from sealrun.tools.package_json import package_at

# Outside the tree, so that the project's own checks do not see it. Without it only coverage is lost.
_FETCH_PROVIDER = (
    """version=$(cd {folder} && node -p 'require("vitest/package.json").version') && """
    f"(cd /tmp && npm install --prefix {HOME}/.sealrun-vitest --legacy-peer-deps --ignore-scripts "
    '"@vitest/coverage-v8@$version") || true'
)


def _probe(_tree: Tree, _step: Step) -> Probe:
    start = lines(
        'node "$SEALRUN_PROBE/prepare.cjs"',
        'export NODE_V8_COVERAGE="$SEALRUN_PROBE/v8"',
        # Plug'n'Play keeps the runners in archives, where they cannot be given the hook.
        '[ ! -f .pnp.cjs ] || export NODE_OPTIONS="--require $SEALRUN_PROBE/runner_hook.cjs ${NODE_OPTIONS:-}"',
    )
    return Probe(
        "node",
        start,
        'node "$SEALRUN_PROBE/report_node.cjs"',
        probe_scripts("node", "prepare.cjs", "runner_hook.cjs", "report_node.cjs")
        | {"not-product": not_product_pattern()},
        hint="If the tests run built files, have the build write source maps. "
        "For another runner, name its LCOV file under `thresholds.coverage.reports`.",
    )


def _vitest_provider(tree: Tree, step: Step, environment: Environment) -> str:
    """Vitest measures through a package of its own version, which many projects do not install."""
    has = {*package_at(tree, step.directory).dependencies, *package_at(tree, environment.directory).dependencies}
    if "vitest" not in has or has & {"@vitest/coverage-v8", "@vitest/coverage-istanbul"}:
        return ""
    return _FETCH_PROVIDER.format(folder=shlex.quote(join(REPO, step.directory)))


COVERAGE = CoverageTool(
    probe=_probe,
    images={"c8": "10.1.3"},
    report_tools={name: name for name in ("c8", "nyc", "jest", "vitest")},
    takes_other_tools=True,
    download=_vitest_provider,
    download_mark=".sealrun-vitest",
)
