"""Python's set-up actions, and the checks whose version or arguments come from the project's files."""

import shlex

from sealrun.ci import machine
from sealrun.ci.actions.logic import lock_files
from sealrun.ci.actions.logic.versions import listed_version, plain_versions, required_version
from sealrun.ci.actions.tools import install, specifier
from sealrun.ci.actions.use import ACTIONS_FOLDER, UnsupportedError, Use, items, words
from sealrun.model import regex as re
from sealrun.tools.files import join, read_toml, string, upwards

_DIST = "/tmp/baipp/dist"


def setup_python(use: Use) -> None:
    versions = use.lines("python-version") or _from_file(use)
    is_default = use["update-environment"].lower() != "false"
    if use.flag("freethreaded"):
        versions = [_free_threaded(each) for each in versions]
    for version in versions:
        # The last one is the default, and the others stay on the path under their own names.
        use.call("common", "use" if is_default else "locate", "python", use.toolchain("python", version))
    if not versions:
        use.run('bin=$(dirname "$(command -v python)")')
    else:
        lock_files.for_python(use)
    use.call("languages", "python_outputs")
    if use["pip-version"] or use["pip-install"]:
        use.downloads = True
        pip = f"pip{specifier(use['pip-version'])}" if use["pip-version"] else ""
        use.run(f'"$bin/python" -m pip install {shlex.join([*filter(None, [pip]), *words(use["pip-install"])])}')


def _free_threaded(version: str) -> str:
    plain = machine.toolchain("python", version, "").versions[0]
    return f"{plain}t" if re.fullmatch(r"[0-9.]+", plain) else version


def _from_file(use: Use) -> list[str]:
    path = use.required(use["python-version-file"]) if use["python-version-file"] else use.find(".python-version")
    if not path:
        return []
    settings, found = read_toml(use.tree, path), listed_version(use.tree, path, "python")
    if found is None and path.endswith(".toml"):
        found = string(settings, "project", "requires-python") or string(
            settings, "tool", "poetry", "dependencies", "python"
        )
    elif path.endswith("Pipfile"):
        found = string(settings, "requires", "python_full_version") or string(settings, "requires", "python_version")
    if found is None:
        return [line.partition("/")[0] for line in plain_versions(use.tree, path)][:10]
    # The action passes over a range that npm could not read.
    return [found] if found and "!=" not in found else []


def setup_uv(use: Use) -> None:
    folder = use["working-directory"] or "."
    if (version := use["version"] or _uv_version(use, folder)) not in ("", "latest"):
        install(use, "uv", version)
    use.run('output uv-path "$(command -v uv)"; output uvx-path "$(command -v uvx || true)"')
    use.run("output uv-version \"$(cd / && uv --version | cut -d' ' -f2)\"")
    for name in ("tool-dir", "tool-bin-dir"):
        if use[name]:
            use.call("common", "export_variable", f"UV_{name.upper().replace('-', '_')}", use[name])
    use.run('add_path "${UV_TOOL_BIN_DIR:-$HOME/.local/bin}"')
    if python := use["python-version"]:
        # uv would download it. It is put where uv finds it, and `python` stays as it was.
        use.call("common", "locate", "python", chosen := use.toolchain("python", python.removeprefix("cpython-")))
        use.call("common", "export_variable", "UV_PYTHON", python if re.fullmatch(r"3\.[0-9]+", python) else chosen)
        use.outputs["python-version"] = python
    # Version 5 did this whenever it was given a Python.
    if use.flag("activate-environment") or (python and re.fullmatch(r"v5[.0-9]*", use.ref)):
        use.downloads = True
        path = shlex.quote(use["venv-path"] or ".venv")
        use.run(f'cd {shlex.quote(folder)}; venv=$(realpath -m {path}); rm -rf "$venv"')
        use.run(use.fill('uv venv "$venv" {{no-project if --no-project}}'))
        use.run('add_path "$venv/bin"; export_variable VIRTUAL_ENV "$venv"; output venv "$venv"')


def _uv_version(use: Use, folder: str) -> str:
    named = [use.required(folder, use["version-file"])] if use["version-file"] else []
    for path in named or filter(None, (use.find(folder, name) for name in ("uv.toml", "pyproject.toml"))):
        settings = read_toml(use.tree, path)
        found = string(settings, "required-version") or string(settings, "tool", "uv", "required-version")
        if named:
            found = found or listed_version(use.tree, path, "uv") or required_version(use.tree, path, "uv")
        if found:
            return found
    return ""


def setup_pdm(use: Use) -> None:
    versions = use.lines("python-version") or _from_file(use) or ["3.x"]
    is_default = use["update-python"].lower() != "false"
    use.call("common", "use" if is_default else "locate", "python", use.toolchain("python", versions[-1]))
    use.call("languages", "python_outputs")
    install(use, "pdm", use["version"], *["--pre"] * use.flag("prerelease"))
    use.run('output pdm-bin "$(command -v pdm)"; output pdm-version "$(version_of pdm --version)"')


def setup_nox(use: Use) -> None:
    """The action installs itself, and several Pythons for the sessions."""
    for version in items(use["python-versions"]):
        use.call("common", "use", "python", use.toolchain("python", version))
    install(use, "nox", use.release)


def ruff(use: Use) -> None:
    source = use["src"] or "."
    if use["version-file"]:
        files = [use.required(use["version-file"])]
    elif re.fullmatch(r"v[12](\.[0-9.]+)?", use.ref):
        files = []
    else:
        files = [path for folder in upwards(join(source.split()[0])) if (path := use.find(folder, "pyproject.toml"))]
    install(use, "ruff", use["version"] or (required_version(use.tree, files[0], "ruff") if files else ""))
    use.run('output ruff-version "$(version_of ruff --version)"')
    globs = "shopt -s globstar\n" * ("**" in source)
    use.check(f"{globs}ruff {shlex.join(words(use['args']))} {' '.join(source.split())}")


def black(use: Use) -> None:
    version = use["version"]
    if use.flag("use_pyproject"):
        path = use.required("pyproject.toml")
        version = string(read_toml(use.tree, path), "tool", "black", "required-version")
        if not (version := version or required_version(use.tree, path, "black")):
            return use.fail("pyproject.toml names no version of black")
    install(use, "black-jupyter" if use.flag("jupyter") else "black", version or tool_version_from_ref(use))
    return use.check(
        use.fill("black {{black_args words}}" if use["black_args"] else "black {{options words}} {{src words}}")
    )


def tool_version_from_ref(use: Use) -> str:
    """For an action in its tool's own repository, whose ref picks the tool's version. A branch means the newest."""
    if not use.release and re.fullmatch(r"[0-9a-f]{7,40}", use.ref):
        raise UnsupportedError(f"{use.name} cannot be fetched, or has no tag at {use.ref[:12]} to tell its version")
    return use.release


def flake8(use: Use) -> None:
    """It installs into the job's Python, where plugins can import the project."""
    given = {name: "" if use[name] == "none" else use[name] for name in use.entry.inputs}
    use.run(shlex.join(["pip", "install", f"flake8{specifier(given['flake8-version'])}", *words(given["plugins"])]))
    options = [
        word for name in ("ignore", "exclude", "max-line-length") if given[name] for word in (f"--{name}", given[name])
    ]
    use.check(shlex.join(["flake8", *options, *words(given["args"]), *words(given["path"])]))


def isort(use: Use) -> None:
    requirements = [word for path in use["requirements-files"].split() for word in ("-r", path)]
    install(use, "isort", use["isort-version"], *requirements)


def build_and_inspect(use: Use) -> None:
    if use.flag("skip-wheel") and use.flag("skip-sdist"):
        return use.fail("`skip-wheel` and `skip-sdist` cannot both be true")
    for tool in ("twine", "check-wheel-contents"):
        install(use, tool)
    name, artifacts, checks = (
        f"Packages{use['upload-name-suffix']}",
        use.helper_command("artifacts"),
        use.helper_command("checks"),
    )
    use.outputs |= {"artifact-name": name, "dist": _DIST}
    use.check("unset UV_PYTHON UV_SYSTEM_PYTHON", use["path"])
    use.check(use.fill(f"uv build {{{{skip-wheel if --sdist}}}} {{{{skip-sdist if --wheel}}}} --out-dir {_DIST}"))
    use.check(f"{artifacts} upload {shlex.quote(name)} warn false fail '{_DIST}/*'")
    use.check("" if use.flag("skip-wheel") else f"check-wheel-contents {_DIST}/*.whl")
    use.check(f"twine check --strict {_DIST}/*")
    return use.check(f"{checks} package_outputs {_DIST} {shlex.quote(use['include-free-threaded'])}")


def poetry_plugins(use: Use) -> None:
    if plugins := use["plugins"].split():
        use.run(shlex.join([f"{ACTIONS_FOLDER}/tools/poetry/bin/python", "-m", "pip", "install", "--quiet", *plugins]))
