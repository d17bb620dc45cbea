"""The records are sound, and a new linter is one record."""

import re
import sys

import pytest

from sealrun.ci.inspection import inspect
from sealrun.config.access import Access
from sealrun.features.fix.fixers.rewriters import rewriters
from sealrun.features.shared.guardrails.change import Change, Target
from sealrun.features.shared.guardrails.rules import breaches_of
from sealrun.languages.manifests import manifests
from sealrun.languages.registry import NAMES
from sealrun.model.ci import Reach
from sealrun.model.plan import Kind, Step
from sealrun.planning.check_config_diff import diff_check_config
from sealrun.planning.check_config_files import classify
from sealrun.source.tree import Tree
from sealrun.tools import catalog
from sealrun.tools.findings import DIAGNOSTICS, read_findings
from tests.planning.plans import GO, PYTHON, RUBY, RUST, Planned, node
from tests.support import ROOT, workflow

IMPORTS = """
from sealrun.model.plan import Kind
from sealrun.tools.output.record import Output
from sealrun.tools.record import Default, Fix, Settings, Tool
"""
TIDY = r"""Tool(
    "tidy",
    {language!r},
    kind=Kind.LINT,
    package={package!r},
    settings=Settings(files=("tidy.toml",), sections={{"tools.toml": ("tidy",)}}),
    defaults=(Default({command!r}),),
    fixes=(Fix(add="--write", drop="--check"),),
    output=Output(findings=(r"^untidy (?P<path>\S+) at (?P<line>\d+) \[(?P<rule>\w+)\] (?P<message>.*)",)),
    suppression=r"tidy: *off",
)"""
# By language: a project, and how the linter's package is installed for it.
PROJECTS = {
    "python": (PYTHON, "uv pip install --no-config -- tidy-lint"),
    "node": (node(test="jest"), "npm install --prefix . --no-audit --no-fund --ignore-scripts tidy-lint"),
    "rust": (RUST, "cargo install --locked --root /sealrun/home/stock tidy-lint"),
    "go": (GO, "go install tidy-lint@latest"),
    "ruby": (RUBY, "gem install --no-document --install-dir /sealrun/home/stock tidy-lint"),
}


def tidy(language="", package="tidy-lint", command="tidy --check ."):
    return TIDY.format(language=language, package=package, command=command)


def write_module(folder, record):
    folder.mkdir()
    (folder / "invented.py").write_text(f"{IMPORTS}\nTOOLS = ({record},)\n")
    return str(folder)


def forget_the_catalog():
    sys.modules.pop(f"{catalog.__name__}.invented", None)
    readers = ("sealrun.tools.", "sealrun.ci.inspection.", "sealrun.planning.check_", "sealrun.features.shared.")
    for module in [module for name, module in sys.modules.items() if name.startswith(readers)]:
        for value in vars(module).values():
            if hasattr(value, "cache_clear"):
                value.cache_clear()


@pytest.fixture
def register(tmp_path):
    """Adds a module with one record to the catalogue's folder, and changes nothing else."""
    before = list(catalog.__path__)

    def add(record):
        catalog.__path__.append(write_module(tmp_path / "catalog", record))
        forget_the_catalog()

    yield add
    catalog.__path__[:] = before
    forget_the_catalog()


def test_every_function_that_a_record_names_exists():
    sources = "".join(each.read_text() for each in (ROOT / "runner/sealrun/tools/catalog").glob("*.py"))
    paths = set(re.findall(r'late\(\s*"([^"]+)"', sources))
    assert "tasks.tox:tox_tasks" in paths
    assert all(callable(catalog.late(path).load()) for path in paths)


def test_records_name_only_known_languages_and_tools():
    tools = catalog.all_tools()
    assert {each.language for each in tools} <= {"", *NAMES}
    assert {name for tool in tools for each in tool.defaults for name in each.yields_to} <= {t.name for t in tools}
    assert all(each.kind or tool.kind for tool in tools for each in tool.defaults)


def test_a_pattern_for_findings_or_counts_has_its_groups():
    for tool in catalog.all_tools():
        for pattern in tool.output.findings:
            assert {"path", "line"} <= re.compile(pattern).groupindex.keys(), tool.name
        for pattern in tool.output.summaries:
            assert len({"tally", "words_first"} & re.compile(pattern).groupindex.keys()) == 1, tool.name


def test_two_records_for_one_program_are_refused(register):
    register('Tool("ruff")')
    with pytest.raises(ValueError, match=r"two records .* `ruff`"):
        catalog.tool_named("ruff")


def test_without_its_record_the_linter_is_unknown(repo):
    planned = Planned(repo, PYTHON, {"tidy.toml": ""})
    assert ".:lint" not in planned.commands
    with repo.tree() as tree:
        assert [each.kind for each in inspect(tree, "tidy --check .", ".", {}).labels] == [Kind.CUSTOM]


@pytest.mark.parametrize("language", PROJECTS)
def test_a_new_linter_runs_by_default_where_it_has_settings(register, repo, language):
    register(tidy(language))
    files, install = PROJECTS[language]
    assert "tidy --check ." not in Planned(repo, files).commands.values()
    planned = Planned(repo, {"tidy.toml": ""})
    (step,) = (each for each in planned.steps.values() if each.tool == "tidy" and each.kind is Kind.LINT)
    assert (step.command, step.required) == ("tidy --check .", True)
    assert install in planned.install(step.id).whole
    assert list(planned.versions(step.id)) == [language]


def test_a_project_that_depends_on_the_new_linter_runs_its_own_copy(register, repo):
    register(tidy("ruby"))
    planned = Planned(repo, RUBY, {"Gemfile": 'gem "rspec"\ngem "tidy-lint"\n', "tools.toml": "[tidy]\n"})
    assert planned.commands[".:lint"] == "bundle exec tidy --check ."
    assert planned.environment(".:lint") == planned.environment(".:tests")


@pytest.mark.parametrize("files", [PYTHON, {}], ids=["in a project", "with no project"])
def test_a_new_linter_of_no_language_comes_from_debian(register, repo, files):
    register(tidy())
    planned = Planned(repo, files, {"tidy.toml": ""})
    assert planned.commands[".:lint"] == "tidy --check ."
    assert planned.environment(".:lint").image.packages == ("tidy-lint",)


@pytest.mark.parametrize("language", ["python", ""])
def test_a_new_linter_is_labelled_read_fixed_and_guarded(register, repo, language):
    register(tidy(language))
    files = {"tidy.toml": "", "tools.toml": "[tidy]\nstrict = true\n", "a.py": "A = 1\n"}
    planned = Planned(repo, PYTHON, files, workflow("pytest", "tidy --check src"))
    step = planned.steps[".:lint"]
    assert (step.tool, step.command, bool(step.job), step.reach) == ("tidy", "tidy --check src", True, Reach.NOTHING)

    (found,) = read_findings("untidy a.py at 1 [T7] too loud", lambda path: path, DIAGNOSTICS)
    assert (found.path, found.line, found.rule, found.message) == ("a.py", 1, "T7", "too loud")

    repo.commit({"a.py": "A = 1  # tidy: off\n"})
    repo.commit({"tidy.toml": "ignore = ['*']\n", "tools.toml": "[tidy]\n[other]\nkept = 1\n"})
    with repo.tree() as head:
        base, silenced = (Tree(head.repository, head.repository.commit(each)) for each in ("HEAD~2", "HEAD~"))
        assert [each.command for each in rewriters(base, step, "", ["a.py"])] == ["tidy --write src"]
        breaches = breaches_of(Change(base, silenced, Target(("a.py",))), planned.plan, Access())
        assert [each.guardrail for each in breaches] == ["suppression"]
        diff = diff_check_config(silenced, head, planned.plan)
        assert [(each.path, each.detail or "") for each in diff.changes] == [("tidy.toml", ""), ("tools.toml", "tidy")]
        assert diff.restored["tools.toml"][1].split() == b"[tidy] strict = true [other] kept = 1".split()
        assert Kind.LINT in diff.kinds


def test_sqlfluff_runs_by_default_and_is_fixed_and_guarded(repo):
    planned = Planned(repo, PYTHON, {".sqlfluff": "[sqlfluff]\ndialect = ansi\n", "a.sql": "SELECT  1\n"})
    assert planned.commands[".:lint"] == "sqlfluff lint ."

    step = Step(".:lint", ".", Kind.LINT, "sqlfluff lint --format json --dialect ansi --annotation-level=error models")
    with repo.commit({"a.sql": "SELECT  1 -- noqa: LT01\n"}).tree() as silenced:
        base = Tree(silenced.repository, silenced.repository.commit("HEAD~"))
        assert [each.command for each in rewriters(base, step, "", [])] == ["sqlfluff fix --dialect ansi models"]
        breaches = breaches_of(Change(base, silenced, Target(("a.sql",))), planned.plan, Access())
        assert [each.guardrail for each in breaches] == ["suppression"]


def test_one_call_may_hold_several_kinds(register, repo):
    goals = '{"compile|verify": (Kind.BUILD,), "test|verify": (Kind.TESTS,), r"(.*:)?styleCheck": (Kind.FORMAT,)}'
    skips = 'lambda call, kinds: tuple(k for k in kinds if k is not Kind.TESTS or "-Dskip" not in call.arguments)'
    register(f'Tool("forge", wrapper="forgew", valued=("-x",), goals={goals}, refine={skips})')
    expected = {
        "forge -B verify": "build tests",
        "./forgew :app:styleCheck test": "format tests",
        "./forgew verify -Dskip": "build",
        "forge compile -x test": "build",
        "forge clean": "custom",
    }
    with repo.commit({"forgew": '#!/bin/sh\nexec ./launch "$@"\n'}).tree() as tree:
        kinds = {each: " ".join(label.kind for label in inspect(tree, each, ".", {}).labels) for each in expected}
    assert kinds == expected


def test_a_linter_may_be_another_tools_subcommand(register, repo):
    register('Tool("cargo-prune", "rust", aliases=("cargo prune",), kind=Kind.LINT, fixes=(Fix("--fix"),))')
    with repo.commit(RUST).tree() as tree:
        (label,) = inspect(tree, "cargo prune --all", ".", {}).labels
        (fixer,) = rewriters(tree, Step(".:lint", ".", Kind.LINT, "cargo prune --all"), "", [])
    assert (label.kind, label.tool, fixer.command) == (Kind.LINT, "cargo-prune", "cargo prune --fix --all")


PROGRAM = """#!/usr/bin/env python3
import pathlib, sys
note = pathlib.Path("a.note")
if "--write" in sys.argv:
    note.write_text(note.read_text().lower())
loud = [number for number, line in enumerate(note.read_text().splitlines(), 1) if line.isupper()]
for number in loud:
    print(f"untidy a.note at {number} [T7] too loud")
sys.exit(bool(loud))
"""


@pytest.mark.engine
@pytest.mark.slow
def test_a_new_linter_runs_and_repairs_for_real(repo, tmp_path):
    folder = write_module(tmp_path / "catalog", tidy(package="", command="./tidy --check ."))
    (tmp_path / "sitecustomize.py").write_text(
        f"from sealrun.tools import catalog\ncatalog.__path__.append({folder!r})"
    )
    env = {"PYTHONPATH": str(tmp_path)}
    repo.commit({"tidy": PROGRAM, "tidy.toml": "", "a.note": "fine\nLOUD\n"})
    done = repo.run(env=env)
    (check,) = done.json["checks"]
    assert (done.code, check["id"], check["status"]) == (1, ".:lint", "failed"), done
    assert [(each["path"], each["line"], each["rule"]) for each in check["findings"]] == [("a.note", 2, "T7")]
    done = repo.sealrun("fix", "--json", "--apply", env=env)
    assert (done.code, [each["fixer"] for each in done.json["attempts"] if each["kept"]]) == (0, ["tidy"]), done.out
    assert (repo.path / "a.note").read_text() == "fine\nloud\n"


def test_no_manifest_or_lock_file_is_taken_for_settings_as_a_whole():
    """The base's copy would take a change's new dependencies away. These three only list modules."""
    names = [name for each in manifests().values() for name in (*each.files, *(lock.name for lock in each.lock_files))]
    assert "package.json" in names
    assert [name for name in names if classify(name)] == ["go.work", "settings.gradle.kts", "settings.gradle"]
