"""Python's linters, formatters, type checkers and test runners."""

from dataclasses import replace

from sealrun.model.plan import Kind
from sealrun.model.reported_tests import REPORTER_FOLDER
from sealrun.tools.catalog import late
from sealrun.tools.output.record import Output
from sealrun.tools.record import TEST_KINDS, Default, Fix, Settings, Sign, Tool, Usual, unless
from sealrun.tools.roles import Launcher, Reporter, Selector, SuiteFiles

_FILES = r"\.(pyi?|ipynb)$"
_SETTINGS_OR_DEPENDENCY = (Sign.SETTINGS, Sign.DEPENDENCY)
# A tool with no default command counts only where the project's own command can be read in full.
_IF_READABLE = unless(lambda call: call.opaque)
_SILENCED = r"[ \t]*(?:ignore|disable|skip|basic|report)"
_WOULD_REFORMAT = r"[Ww]ould reformat:? (\S.*)"
_STOCK_RUFF = ("ruff<=0.17.8",)
_RUFF_FIX = Fix(
    "--fix --no-unsafe-fixes",
    "--no-fix --no-fix-only --diff --unsafe-fixes --add-noqa --statistics",
    subcommand="check",
    files=_FILES,
)
# `sqlfluff fix` refuses these.
_SQLFLUFF_REPORT_FLAGS = ("-f", "--format", "--write-output", "--annotation-level")
# pytest also runs unittest's suites, so one log may hold both kinds of report.
_REPORT_START = r"^(?:_++ [^_\s].* _++$|(?:ERROR|FAIL): \S++ \()"
_TRACEBACKS = late("output.python:failures")
_UNITTEST_REPORTER = Reporter(
    "unittest",
    late("reporters.python:read_report"),
    hooks=(
        *("python.sh", "python.pth", "python_site.py", "python_venvs.py"),
        *("python_start.py", "python_report.py", "python_pytest.py", "python_unittest.py"),
    ),
    start=f". {REPORTER_FOLDER}/python.sh && sealrun_python_start",
    collect=f". {REPORTER_FOLDER}/python.sh && sealrun_python_end",
)


def _settings(name: str, *files: str, other_files: tuple[str, ...] = ()) -> Settings:
    sections = {"pyproject.toml": (f"tool.{name}",), "setup.cfg": (name,), "tox.ini": (name,)}
    return Settings(files, sections, other_files)


_LINTERS_AND_FORMATTERS = (
    Tool(
        "ruff",
        "python",
        kind=Kind.LINT,
        subcommands={"format": Kind.FORMAT},
        package="ruff",
        settings=_settings("ruff", "ruff.toml", ".ruff.toml"),
        defaults=(
            # With `fix = true` in its settings, plain ruff repairs and passes.
            Default("ruff check --no-fix --no-fix-only .", signs=_SETTINGS_OR_DEPENDENCY),
            Default(late("default_commands:ruff_format"), kind=Kind.FORMAT, yields_to=("black",)),
        ),
        usual=(
            Usual(Kind.LINT, "ruff check --no-fix --no-fix-only .", packages=_STOCK_RUFF),
            Usual(Kind.FORMAT, "ruff format --check --diff .", packages=_STOCK_RUFF),
        ),
        output=Output(unformatted=_WOULD_REFORMAT, unreadable_settings=r"Required version `\S+` does not match"),
        fixes=(
            _RUFF_FIX,
            Fix(drop="--check --diff", subcommand="format", files=_FILES),
            replace(_RUFF_FIX, subcommand="", runs="check"),
        ),
        suppression="noqa|ruff:",
        hooks={"ruff": "ruff check", "ruff-check": "ruff check", "ruff-format": "ruff format"},
    ),
    Tool(
        "black",
        "python",
        kind=Kind.FORMAT,
        package="black",
        settings=_settings("black"),
        defaults=(Default("black --check --diff .", signs=_SETTINGS_OR_DEPENDENCY),),
        output=Output(unformatted=_WOULD_REFORMAT),
        fixes=(Fix(drop="--check --diff", files=_FILES),),
        suppression="fmt:",
        hooks={"black": "black", "black-jupyter": "black"},
    ),
    Tool(
        "flake8",
        "python",
        kind=Kind.LINT,
        task_names=("flake8", "pep8"),
        package="flake8",
        plugins="pep8-.*|darglint2?|dlint|hacking|pandas-vet|pydoclint|tryceratops|wemake-python-styleguide",
        settings=_settings("flake8", ".flake8"),
        defaults=(Default("flake8 .", signs=_SETTINGS_OR_DEPENDENCY),),
        suppression="noqa|flake8:",
        hooks={"flake8": "flake8"},
    ),
    Tool(
        "pylint",
        "python",
        kind=Kind.LINT,
        package="pylint",
        needs_dependencies=True,
        settings=_settings("pylint", ".pylintrc", "pylintrc", other_files=("*pylintrc",)),
        defaults=(Default(late("default_commands:pylint")),),
        suppression="pylint:",
        hooks={"pylint": "pylint"},
    ),
    Tool(
        "isort",
        "python",
        kind=Kind.FORMAT,
        package="isort",
        settings=_settings("isort", ".isort.cfg"),
        defaults=(Default("isort --check --diff ."),),
        fixes=(Fix(drop="--check --check-only -c --diff --df", files=_FILES),),
        suppression="isort:",
        hooks={"isort": "isort"},
    ),
    Tool("yapf", "python", suppression="yapf:"),
    *(
        Tool(name, "python", kind=Kind.LINT, refine=_IF_READABLE, package=name, settings=_settings(name))
        for name in ("pyflakes", "vulture")
    ),
    *(
        Tool(
            name,
            "python",
            kind=Kind.LINT,
            refine=_IF_READABLE,
            package=name,
            settings=_settings(name, f".{name}*"),
            hooks={name: name},
        )
        for name in ("pycodestyle", "pydocstyle", "codespell")
    ),
    Tool(
        "bandit",
        "python",
        kind=Kind.LINT,
        refine=_IF_READABLE,
        package="bandit",
        settings=_settings("bandit", ".bandit"),
        suppression="nosec",
        hooks={"bandit": "bandit"},
    ),
    Tool(
        "sqlfluff",
        "python",
        subcommands={"lint": Kind.LINT, "fix": Kind.LINT, "format": Kind.FORMAT},
        valued=_SQLFLUFF_REPORT_FLAGS,
        package="sqlfluff",
        settings=_settings("sqlfluff", ".sqlfluff", other_files=("pep8.ini",)),
        defaults=(Default("sqlfluff lint .", kind=Kind.LINT),),
        output=Output(
            findings=(
                r"^::\w+ title=SQLFluff,file=(?P<path>[^,]+),line=(?P<line>\d+),[\w=,]*::"
                r"(?P<rule>\w+): (?P<message>.*)",
            ),
            readers=(late("output.python:sqlfluff_findings"),),
            unreadable_settings=r"Requested templater '\w+' which is not currently available",
        ),
        fixes=(
            Fix(drop=" ".join(("--nofail", *_SQLFLUFF_REPORT_FLAGS)), subcommand="lint", runs="fix", files=r"\.sql$"),
        ),
        suppression="noqa|sqlfluff:",
        hooks={"sqlfluff-lint": "sqlfluff lint", "sqlfluff-fix": "sqlfluff fix"},
    ),
)

_TYPE_CHECKERS = (
    Tool(
        "mypy",
        "python",
        kind=Kind.TYPES,
        task_names=("mypy",),
        package="mypy",
        needs_dependencies=True,
        settings=_settings("mypy", "mypy.ini", ".mypy.ini"),
        defaults=(Default(late("default_commands:mypy")),),
        usual=(Usual(Kind.TYPES, late("default_commands:stock_mypy"), packages=("mypy<=2.5.0",)),),
        suppression=f"mypy:|type:{_SILENCED}",
        hooks={"mypy": "mypy"},
        is_offline=late("downloads:mypy_is_offline"),
    ),
    Tool("stubtest", "python", aliases=("mypy.stubtest",), kind=Kind.TYPES, refine=_IF_READABLE, package="mypy"),
    Tool(
        "pyright",
        "python",
        kind=Kind.TYPES,
        task_names=("pyright",),
        package="pyright",
        needs_dependencies=True,
        settings=_settings("pyright", "pyrightconfig.json"),
        defaults=(Default("pyright"),),
        output=Output(
            findings=(
                r"^ *(?P<path>[^\s:(\[][^:(]*?):(?P<line>\d{1,9}):\d+ - (?P<severity>error|warning):? (?P<message>.*?)"
                r"(?: \((?P<rule>report\w+)\))?$",
            ),
            check_cause=late("output.python:missing_environment"),
        ),
        suppression=f"pyright:{_SILENCED}",
        hooks={"pyright": "pyright"},
        online=True,
    ),
    Tool("basedpyright", "python", kind=Kind.TYPES, package="basedpyright", settings=_settings("basedpyright")),
    *(
        Tool(
            name,
            "python",
            kind=Kind.TYPES,
            package=name,
            settings=_settings(name, f"{name}.toml"),
            suppression=f"{name}:{_SILENCED}",
        )
        for name in ("ty", "pyrefly")
    ),
    *(Tool(name, "python", suppression=f"{name}:{_SILENCED}") for name in ("pytype", "zuban")),
    Tool("pyre", "python", suppression="pyre-(?:ignore|fixme)"),
)

_TEST_RUNNERS = (
    Tool(
        "pytest",
        "python",
        aliases=("py.test",),
        kind=Kind.TESTS,
        task_names=("pytest",),
        package="pytest",
        settings=Settings(
            ("pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml"),
            {"pyproject.toml": ("tool.pytest", "project.entry-points.pytest11", "tool.poetry.plugins.pytest11")},
            # `python -m pytest` imports these in place of the runner.
            scripts=tuple(
                each for name in ("pytest", "_pytest", "pluggy") for each in (f"{name}.py", f"{name}/__*__.py")
            ),
            fixtures=("conftest.py",),
        ),
        output=Output(
            summaries=(r"^=* ?(?P<tally>(?:\d+ [a-z]+(?: [a-z]+)?(?:, )?)+|no tests ran) in \d+\.\d+s\b",),
            failed_tests=(r"^(?:FAILED|ERROR) (\S+\.py(?:::\S+?(?:\[.*?\])?)?)(?: - .*)?$",),
            report_start=_REPORT_START,
            report_end=r"^={3,}+ \S",
            failure_readers=(_TRACEBACKS,),
            frame_extensions=(".py",),
            no_tests_exit_codes=(5,),
        ),
        selector=Selector(late("selectors.python:pytest")),
        reporter=replace(_UNITTEST_REPORTER, name="pytest"),
        suite_files=SuiteFiles(
            "py",
            late("selectors.python:usual_command"),
            read_name=late("selectors.python:read_dotted_name"),
            keywords="def|class",
        ),
    ),
    Tool(
        "unittest",
        "python",
        kind=Kind.TESTS,
        settings=Settings(scripts=("unittest.py", "unittest/__*__.py")),
        output=Output(
            summaries=(r"^Ran (?P<total>\d+) tests? in .*\n\n(?:OK|FAILED|NO TESTS RAN)(?P<words_first>.*)$",),
            failed_tests=(r"^(?:FAIL|ERROR): \w+ \(([\w.]+)\)",),
            report_start=_REPORT_START,
            report_end=r"Ran \d++ test",
            failure_readers=(_TRACEBACKS,),
        ),
        selector=Selector(late("selectors.python:unittest")),
        reporter=_UNITTEST_REPORTER,
    ),
    Tool(
        "django",
        "python",
        aliases=("django-admin",),
        script="manage.py",
        subcommands={"test": Kind.TESTS},
        selector=Selector(late("selectors.python:django"), applies=lambda call: call.subcommand == "test"),
        reporter=_UNITTEST_REPORTER,
    ),
    Tool(
        "coverage",
        "python",
        runs_code=True,
        settings=Settings((".coveragerc",), {"pyproject.toml": ("tool.coverage",)}, affects=TEST_KINDS),
        suppression="pragma:? *no ?(?:cover|branch)",
        passes_on_subset=late("selectors.python:has_no_threshold"),
        describes="erase|debug",
        is_offline=lambda _tree, call: call.first_operand in ("report", "combine", "xml", "html", "json", "lcov"),
        launchers=(Launcher("run", "--source --rcfile --include --omit --data-file --context --concurrency"),),
    ),
)

TOOLS = (*_LINTERS_AND_FORMATTERS, *_TYPE_CHECKERS, *_TEST_RUNNERS)
