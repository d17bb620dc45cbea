"""How each stack's coverage tool joins a suite. None alters the command, so make, tox and scripts work alike."""

import shlex
from collections.abc import Sequence
from importlib.resources import files

from sealrun.languages.sources import not_product_pattern
from sealrun.languages.topics.project import lines
from sealrun.model import regex as re
from sealrun.model.ci import Reach
from sealrun.model.measures import Probe
from sealrun.model.plan import REPO, Step
from sealrun.source.tree import Tree
from sealrun.tools.files import existing, join

TOOLS = {"python": ("coverage-py", "7"), "node": ("c8", "10.1.3"), "rust": ("cargo-llvm-cov", "0.8.5")}
_PYTHON_SETTINGS = ("pyproject.toml", "pytest.ini", "pytest.toml", "setup.cfg", "tox.ini", ".coveragerc")
# For tox's settings in an INI file, in tox.toml and in pyproject.toml.
_TOX_PASSES_THE_PATH = ";".join(
    f"{each}.pass_env+=PYTHONPATH" for each in ("testenv", "env_run_base", "tool.tox.env_run_base")
)
_LLVM_COV = 'eval "$(cargo llvm-cov show-env --export-prefix 2>/dev/null)"'


def probe_for(stack: str, step: Step, tree: Tree) -> Probe:
    return {"python": _python, "node": _node, "go": _go, "rust": _rust, "ruby": _ruby}[stack](step, tree)


def own_reports(folder: str, paths: Sequence[str]) -> Probe:
    """A report that the commit holds says nothing of this run."""
    patterns = shlex.join(f":(glob){path}" for path in paths)
    report = lines(
        f"cd {shlex.quote(join(REPO, folder))}",
        "n=0",
        f"git ls-files --others --modified -- {patterns} | while IFS= read -r file; do",
        '    n=$((n + 1)); echo "$file"; cp "./$file" "$SEALRUN_PROBE/out/own.$n.report"',
        "done",
    )
    return Probe("own", "", report, hint=f"Have the tests write {', '.join(paths)}.")


def _scripts(*names: str) -> dict[str, str]:
    return {name: (files(__package__) / "scripts" / name).read_text() for name in names}


def _python(step: Step, tree: Tree) -> Probe:
    settings = "\n".join(map(tree.text, existing(tree, step.directory, *_PYTHON_SETTINGS)))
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
    # Counting branches lowers the total that the project's own limit is held against.
    decided = re.search(r"fail[-_]under|cov-branch|(?m:^branch\s*=\s*[Tt])", f"{command}\n{settings}")
    if measures_itself and not decided and not re.search("coverage run|--cov-config", f"{command}\n{settings}"):
        start = 'export PYTEST_ADDOPTS="--cov-branch ${PYTEST_ADDOPTS:-}"'
    return Probe(
        "python",
        start,
        'python3 "$SEALRUN_PROBE/report_python.py"',
        _scripts("_sealrun_watch.py", "report_python.py") | {"not-product": not_product_pattern()},
        hint="The tests must import the tracked files, as an editable install does. "
        "An `image` of your own needs the `coverage` package.",
    )


def _node(_step: Step, _tree: Tree) -> Probe:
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
        _scripts("prepare.cjs", "runner_hook.cjs", "report_node.cjs") | {"not-product": not_product_pattern()},
        hint="If the tests run built files, have the build write source maps. "
        "For another runner, name its LCOV file under `thresholds.coverage.reports`.",
    )


def _go(_step: Step, _tree: Tree) -> Probe:
    start = lines(
        'mkdir -p "$SEALRUN_PROBE/bin"',
        'ln -s "$(command -v go)" "$SEALRUN_PROBE/go"',
        'install "$SEALRUN_PROBE/go.sh" "$SEALRUN_PROBE/bin/go"',
        'export PATH="$SEALRUN_PROBE/bin:$PATH"',
    )
    report = lines(
        'for profile in "$SEALRUN_PROBE"/*.profile; do',
        '    [ -s "$profile" ] || continue',
        '    cd "$(cat "$profile.folder")"',
        '    { cat "$profile"; go tool cover -func="$profile"; } > "$SEALRUN_PROBE/out/go.${profile##*/}.report"',
        "done",
    )
    note = "Go counts statements in place of lines."
    return Probe("go", start, report, _scripts("go.sh"), ("branch",), "The tests must run through `go test`.", note)


def _rust(_step: Step, _tree: Tree) -> Probe:
    # Cargo would take what the build left, which has no counters, for fresh.
    start = lines(_LLVM_COV, "cargo llvm-cov clean --workspace >/dev/null 2>&1")
    report = lines(_LLVM_COV, 'cargo llvm-cov report --lcov --output-path "$SEALRUN_PROBE/out/cargo-llvm-cov.1.report"')
    return Probe(
        "rust",
        start,
        report,
        lacks=("branch",),
        hint="Stable Rust cannot measure documentation tests. An `image` of your own needs cargo-llvm-cov.",
        note="What only documentation tests run does not count as covered.",
    )


def _ruby(_step: Step, _tree: Tree) -> Probe:
    # Commands often set RUBYOPT or RUBYLIB for themselves, and seldom both. RubyGems loads the second file unasked.
    start = lines(
        'mkdir -p "$SEALRUN_PROBE/lib/rubygems/defaults"',
        """echo "require '$SEALRUN_PROBE/watch.rb'" > "$SEALRUN_PROBE/lib/rubygems/defaults/ruby.rb" """,
        'export RUBYOPT="-r$SEALRUN_PROBE/watch.rb ${RUBYOPT:-}" RUBYLIB="${RUBYLIB:+$RUBYLIB:}$SEALRUN_PROBE/lib"',
    )
    return Probe(
        "ruby",
        start,
        'ruby "$SEALRUN_PROBE/report_ruby.rb"',
        _scripts("watch.rb", "report_ruby.rb") | {"not-product": not_product_pattern()},
        hint="The tests must load the tracked files. An `image` of your own needs SimpleCov.",
    )
