"""Python itself, its package managers and its task runners."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from sealrun.model import regex as re
from sealrun.model.plan import Kind
from sealrun.tools.calls import Call, flag_values
from sealrun.tools.catalog import late
from sealrun.tools.output.record import Output
from sealrun.tools.record import ALWAYS, Fix, Kinds, Settings, Tool, unless
from sealrun.tools.roles import HookLanguage, Interpreter, Launcher, LockFix, TaskRunner

_VERSION = re.compile(r"(?:c?python-?)?(3\.\d+(?:\.\d+)?t?|pypy[-@]?[\d.]*)")
_RUNNER_SCRIPT = re.compile(r"(\./)?(tests?/)?run_?tests\.py")
_BUILD = {"build": Kind.BUILD}
_VALUED = ("-o", "-t", "--python")
_GLOBAL_VALUED = ("-C", "--directory", "--project", "-P", "--color", "--cache-dir")
_UV_RUN_VALUED = (
    "--group --only-group --no-group --extra --with --with-requirements --python -p --project "
    "--directory --package --from --resolution --env-file --with-editable --python-preference --no-extra -w"
)
_NAMED_TASKS = late("tasks.named_tasks:python_tasks")


def _versions_in(words: Iterable[str]) -> Iterator[str]:
    return (found[1] for word in words if (found := _VERSION.fullmatch(word)))


def _in_program_names(words: Sequence[str]) -> Iterator[str]:
    return _versions_in(word for word in words if word.startswith("python3."))


def _in_python_flags(words: Sequence[str]) -> Iterator[str]:
    return _versions_in(flag_values(words, "--python", "-p"))


def _uv_versions(call: Call) -> Iterator[str]:
    yield from _in_python_flags(call.arguments)
    if call.arguments[:2] in (["python", "install"], ["python", "pin"]):
        yield from _versions_in(call.arguments[2:])


def _tests_if_runner_script(script: str, call: Call) -> Kinds:
    return (Kind.TESTS,) if _RUNNER_SCRIPT.fullmatch(script) and not call.opaque else ()


def _with_module_apart(call: Call) -> Call:
    joined = re.fullmatch(r"-m([\w.]+)", "".join(call.words[1:2]))
    return replace(call, words=(call.words[0], "-m", joined[1], *call.words[2:])) if joined else call


def _before_the_module(call: Call) -> int:
    if "-m" not in call.argv:
        return 0
    before = call.argv[1 : call.argv.index("-m")]
    pairs = zip(["", *before], before, strict=False)
    return len(before) + 2 if all(word.startswith("-") or flag in ("-W", "-X") for flag, word in pairs) else 0


def _uv_run(subcommand: str, folder_flag: str = "") -> Launcher:
    return Launcher(subcommand, _UV_RUN_VALUED, folder_flag=folder_flag, downloads=True, versions=_in_python_flags)


_RUNS_MODULE = Launcher(length=_before_the_module, rewrite=_with_module_apart, versions=_in_program_names)

_INTERPRETERS = (
    Tool(
        "python",
        "python",
        numbered=True,
        refine=lambda call, _: _tests_if_runner_script(call.subcommand, call),
        runs_code=True,
        settings=Settings(
            ("runtime.txt",),
            # Python imports these ahead of any program.
            scripts=("sitecustomize.py", "usercustomize.py", "*.pth"),
        ),
        output=Output(not_installed=r"/python[\d.]*: No module named (\S+)"),
        suppression_in_code=r"\bno_type_check\b|\bnot (?:\w+\.)?TYPE_CHECKING\b",
        versions=lambda call: _in_program_names([call.program]),
        is_offline=lambda _tree, _call: False,
        launchers=(_RUNS_MODULE,),
        interpreter=Interpreter("py", ("/__main__.py",)),
        hook_language=HookLanguage("python"),
    ),
    Tool("py", "python", launchers=(_RUNS_MODULE,)),
    Tool(
        "runtests.py",
        "python",
        variants=("run_tests.py",),
        refine=lambda call, _: _tests_if_runner_script(call.argv[0], call),
        is_offline=lambda _tree, _call: False,
    ),
    Tool("pyenv", "python", installs="install|global|local", versions=lambda call: _versions_in(call.arguments)),
    Tool("venv", "python", variants=("virtualenv",), installs=ALWAYS, activation=("/activate",)),
)

_PACKAGING = (
    Tool(
        "pip",
        "python",
        numbered=True,
        valued=_VALUED,
        labels={"": "pip"},
        installs="install|uninstall|download",
        describes="list|freeze|show|config|cache",
        download_variables="PIP_",
    ),
    Tool("ensurepip", "python", installs=ALWAYS),
    Tool("pip-sync", "python", installs=ALWAYS),
    Tool(
        "pipx",
        "python",
        valued=_VALUED,
        installs="install|inject|ensurepath",
        launchers=(Launcher("run", "--spec --python", downloads=True, versions=_in_python_flags),),
    ),
    Tool(
        "uv",
        "python",
        valued=_VALUED,
        global_valued=_GLOBAL_VALUED,
        subcommands=_BUILD,
        settings=Settings(("uv.toml",)),
        output=Output(
            wrong_toolchain="incompatible with the project's Python requirement|Required uv version",
            offline="[Nn]etwork (?:connectivity is|was) disabled",
            broken_download="error sending request",
            install_cause=late("output.python:unbuilt_release"),
        ),
        lock_fixes=(
            LockFix(
                "uv lock",
                r"lockfile at `uv\.lock` needs to be updated",
                "uv lock",
                ("uv.lock",),
                install_line="uv sync",
            ),
        ),
        installs="sync|venv|add|pip (install|sync|uninstall)|tool install|python (install|pin)",
        describes="pip (list|freeze|show|config|cache)|cache",
        publishes="uv publish",
        versions=_uv_versions,
        download_variables="UV_",
        launchers=(_uv_run("run", "--directory"), _uv_run("tool run", "--directory")),
    ),
    Tool("uvx", "python", launchers=(_uv_run(""),)),
    Tool(
        "poetry",
        "python",
        valued=_VALUED,
        global_valued=_GLOBAL_VALUED,
        subcommands=_BUILD,
        lock_fixes=(
            LockFix(
                "poetry lock",
                r"pyproject\.toml changed significantly|poetry\.lock is not consistent",
                "poetry lock --no-update 2>/dev/null || poetry lock",
                ("poetry.lock",),
                install_line="poetry install",
            ),
        ),
        installs="install|sync|add|self add|env use",
        describes="config|env info",
        publishes="poetry publish",
        launchers=(Launcher("run"),),
        # For Poe's plugin.
        tasks=TaskRunner(read_named=_NAMED_TASKS),
    ),
    Tool(
        "pdm",
        "python",
        valued=_VALUED,
        global_valued=_GLOBAL_VALUED,
        subcommands=_BUILD,
        runs_code=True,
        settings=Settings(sections={"pyproject.toml": ("tool.pdm.scripts",)}),
        lock_fixes=(
            LockFix(
                "pdm lock",
                "Lockfile (hash doesn't match|does not satisfy|is out of date)",
                "pdm lock --update-reuse",
                ("pdm.lock",),
                install_line="pdm (install|sync)",
            ),
        ),
        installs="install|sync|add|use|venv create",
        describes="config|env info",
        publishes="pdm publish",
        launchers=(Launcher("run", "-p --project"),),
        tasks=TaskRunner(read_named=_NAMED_TASKS, enter=late("tasks.named_tasks:enter_pdm")),
    ),
    Tool(
        "pipenv",
        "python",
        valued=_VALUED,
        global_valued=_GLOBAL_VALUED,
        settings=Settings(sections={"Pipfile": ("scripts",)}),
        lock_fixes=(
            LockFix(
                "pipenv lock",
                r"Pipfile\.lock \(\w+\) is out of\s+date",
                "pipenv lock",
                ("Pipfile.lock",),
                install_line="pipenv install",
            ),
        ),
        installs="install|sync",
        launchers=(Launcher("run"),),
        tasks=TaskRunner(read_named=_NAMED_TASKS),
    ),
    Tool("flit", "python", subcommands=_BUILD, installs="install", publishes="flit publish"),
    Tool("rye", "python", installs="sync", launchers=(Launcher("run", downloads=True),)),
    # With no launcher, a program of this name is more likely a script of the project's own.
    Tool("build", "python", variants=("pyproject-build",), kind=Kind.BUILD, refine=unless(lambda it: not it.launcher)),
    Tool("setuptools", "python", settings=Settings(restore={"setup.cfg": late("setup_cfg:restore_settings")})),
    Tool("maturin", "python", publishes="maturin publish"),
    Tool("twine", "python", publishes="twine upload"),
)

_TASK_RUNNERS = (
    Tool(
        "tox",
        "python",
        runs_code=True,
        package="tox",
        settings=Settings(sections={"pyproject.toml": ("tool.tox",)}, scripts=("tox.ini", "tox.toml")),
        output=Output(interpreter_line=r"^  (?:py)?(\d[\d.]{0,5}|pypy[\d.]{0,5})\S{0,80}: (?:OK|FAIL)"),
        install_flags=("--notest",),
        versions=lambda call: _versions_in(late("tasks.tox:asked_pythons")(call)),
        download_variables="TOX",
        tasks=TaskRunner(
            read=late("tasks.tox:tox_tasks"),
            runs_commands=late("tasks.tox:runs_commands"),
            suite_names=r"py(py)?[\d.]*t?|3\.\d+t?",
            local_commands=late("tasks.local_commands:tox_commands"),
            makes_environments=True,
            prepare=late("tasks.tox:prepare"),
            without_project=late("tasks.tox:without_project"),
            enter=late("tasks.tox:enter"),
            split_arguments=late("tasks.task:split_at_separator"),
        ),
    ),
    Tool(
        "nox",
        "python",
        runs_code=True,
        package="nox",
        settings=Settings(scripts=("noxfile.py",)),
        output=Output(interpreter_line=r"^nox > \* \S{1,80}-(\d\.\d{1,2})\S{0,80}: [sf]"),
        install_flags=("--install-only",),
        versions=lambda call: _versions_in(late("tasks.nox:asked_pythons")(call)),
        download_variables="NOX",
        tasks=TaskRunner(
            read=late("tasks.nox:nox_tasks"),
            runs_commands=late("tasks.nox:runs_commands"),
            local_commands=late("tasks.local_commands:nox_commands"),
            makes_environments=True,
            reuse_flag="--reuse-existing-virtualenvs",
            prepare=late("tasks.nox:prepare"),
            enter=late("tasks.nox:enter"),
            split_arguments=late("tasks.task:split_at_separator"),
            alters_arguments=r"\.(chdir|cd)\(|posargs(\[|\.(pop|remove)| *=(?!=))|\bin \w+\.posargs",
        ),
    ),
    Tool(
        "hatch",
        "python",
        subcommands=_BUILD,
        runs_code=True,
        package="hatch",
        settings=Settings(("hatch.toml",), {"pyproject.toml": ("tool.hatch.envs",)}),
        fixes=(Fix(drop="--check", subcommand="fmt", files=None),),
        installs="env create|python install",
        publishes="hatch publish",
        versions=lambda call: _versions_in(call.values("-py", "--python")),
        tasks=TaskRunner(
            read=late("tasks.hatch:hatch_tasks"),
            local_commands=late("tasks.local_commands:hatch_commands"),
            makes_environments=True,
            enter=late("tasks.hatch:enter"),
            split_arguments=late("tasks.hatch:split_arguments"),
        ),
    ),
    Tool(
        "poe",
        "python",
        variants=("poethepoet",),
        runs_code=True,
        settings=Settings(sections={"pyproject.toml": ("tool.poe",)}, scripts=("poe_tasks.*",)),
        tasks=TaskRunner(read_named=_NAMED_TASKS),
    ),
)

TOOLS = (*_INTERPRETERS, *_PACKAGING, *_TASK_RUNNERS)
