"""Python's coverage, by coverage.py: started in every interpreter, unless the tests already run it."""

from sealrun.languages.sources import not_product_pattern
from sealrun.languages.topics.coverage import CoverageTool, probe_scripts
from sealrun.languages.topics.project import lines
from sealrun.model import regex as re
from sealrun.model.ci import Reach
from sealrun.model.measures import Probe
from sealrun.model.plan import Step
from sealrun.source.tree import Tree
from sealrun.tools.files import existing

_SETTINGS = ("pyproject.toml", "pytest.ini", "pytest.toml", "setup.cfg", "tox.ini", ".coveragerc")
# For tox's settings in an INI file, in tox.toml and in pyproject.toml.
_TOX_PASSES_THE_PATH = ";".join(
    f"{each}.pass_env+=PYTHONPATH" for each in ("testenv", "env_run_base", "tool.tox.env_run_base")
)


def _probe(tree: Tree, step: Step) -> Probe:
    settings = "\n".join(map(tree.text, existing(tree, step.directory, *_SETTINGS)))
    command = f"{step.command} {step.env.get('PYTEST_ADDOPTS', '')}"
    by_settings = "pytest" in command and re.search(r"(?m)^addopts\s*=[^#\n]*--cov(?![\w-])", settings)
    measures_itself = (by_settings or re.search(r"--cov(?![\w-])|coverage run", command)) and "--no-cov" not in command
    start = "" if measures_itself else 'python3 "$SEALRUN_PROBE/_sealrun_watch.py"'
    if start and (step.job or step.reach is not Reach.NOTHING):
        # The step may make environments of its own, as uv and tox do. Each of their Pythons finds this folder.
        start = lines(
            start,
            'mkdir -p "$SEALRUN_PROBE/site"',
            'ln -sf "$SEALRUN_PROBE/_sealrun_watch.py" "$SEALRUN_PROBE/site/sitecustomize.py"',
            'export PYTHONPATH="${PYTHONPATH:+$PYTHONPATH:}$SEALRUN_PROBE/site"',
            f'export TOX_OVERRIDE="${{TOX_OVERRIDE:+$TOX_OVERRIDE;}}{_TOX_PASSES_THE_PATH}"',
        )
    # Measuring branches lowers the total percentage, which could fail the project's own `fail_under`.
    decided = re.search(r"fail[-_]under|cov-branch|(?m:^branch\s*=\s*[Tt])", f"{command}\n{settings}")
    if measures_itself and not decided and not re.search("coverage run|--cov-config", f"{command}\n{settings}"):
        start = 'export PYTEST_ADDOPTS="--cov-branch ${PYTEST_ADDOPTS:-}"'
    return Probe(
        "python",
        start,
        'python3 "$SEALRUN_PROBE/report_python.py"',
        probe_scripts("python", "_sealrun_watch.py", "report_python.py") | {"not-product": not_product_pattern()},
        hint="The tests must import the tracked files, as an editable install does. "
        "An `image` of your own needs the `coverage` package.",
    )


COVERAGE = CoverageTool(
    probe=_probe,
    images={"coverage-py": "7"},
    report_tools={"coverage": "coverage.py"},
    test_tools=("pytest", "unittest", "django"),
)
