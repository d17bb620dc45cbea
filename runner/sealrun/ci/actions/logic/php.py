"""The set-up and install actions for PHP."""

import shlex
from collections.abc import Iterator
from typing import Any

from sealrun.ci.actions.logic.versions import version_in
from sealrun.ci.actions.releases import add_packages, from_conda, from_debian, refuse, releases
from sealrun.ci.actions.tools import plain_version
from sealrun.ci.actions.use import ACTIONS_FOLDER, UnsupportedError, Use, items, words
from sealrun.model import regex as re
from sealrun.model.releases import satisfies
from sealrun.model.text import listing, one_line
from sealrun.tools.files import join, read_json, string

_COVERAGE_DRIVERS = {"xdebug", "pcov"}
# The action reads each of these from a variable if the input is empty.
_ALSO_VARIABLES = ("php-version", "extensions", "tools", "ini-values")


def _php() -> dict[str, Any]:
    return dict(releases()["php"])


def setup_php(use: Use) -> None:
    series = _series(use, use["php-version"] or _project_version(use))
    tools = [each for each in items(use["tools"]) if each != "none"]
    names = items(use["extensions"].lower().replace("zend ", ""))
    on = {each for name in names if name[0] != ":" and name != "none" for each in _extensions(name)}
    off = {each for name in names if name[0] == ":" for each in _extensions(name[1:])}
    if coverage := use["coverage"].lower():
        driver = set() if coverage == "none" else set(_extensions(coverage))
        on, off = on | driver, off | (_COVERAGE_DRIVERS - driver)
    elif series == _php()["debian"] and "none" not in names:
        on.add("xdebug")
    if "none" in names:
        needed = _php()["extensions"]["for_tools"].split() * any(not each.startswith("composer") for each in tools)
        off |= _in_debian().keys() - _with_required(on.union(needed))
    if series in _php()["minimal"] and (tools or re.search("composer|phpunit", use.tree.text(use.origin))):
        refuse(use, "php", series, " with Composer: conda-forge's build lacks mbstring and other extensions")
    use.call("php", "refuse_variables", *(name for name in _ALSO_VARIABLES if not use[name]))
    base = re.search(r"(production|development|^none)$", use["ini-file"])
    home = _install(use, "job", series, on - off, off, base[1] if base else "production")
    use.call("php", "php_settings", home, *_settings(use["ini-values"]))
    use.call("php", "use_php", home)
    for tool in tools:
        _add_tool(use, series, *tool.partition(":")[::2])


def _project_version(use: Use) -> str:
    if path := use.required(use["php-version-file"]) if use["php-version-file"] else use.find(".php-version"):
        return version_in(use.tree, path, "php")
    locked = string(read_json(use.tree, use.find("composer.lock")), "platform-overrides", "php")
    return locked or string(read_json(use.tree, use.find("composer.json")), "config", "platform", "php") or "latest"


def _series(use: Use, version: str) -> str:
    """The action ignores a patch release, and reads YAML's `8` as 8.0."""
    php = _php()
    series = ".".join([*php["aliases"].get(version, version).split("."), "0"][:2])
    if series not in (available := sorted([php["debian"], *php["conda"]])):
        shown = series if plain_version(series) else version
        refuse(use, "php", shown, f": Debian and conda-forge have only {', '.join(available)}")
    return series


def _extensions(name: str) -> list[str]:
    name = re.sub(r"^(php|ext)[-_]", "", name).replace("pdo-", "pdo_")
    return list(_php()["extensions"]["aliases"].get(name, name).split())


def _in_debian() -> dict[str, str]:
    """Each extension that Debian builds as a module, and its package."""
    return {name: package for package, names in _php()["extensions"]["debian"].items() for name in names.split()}


def _with_required(names: set[str]) -> set[str]:
    requires = _php()["extensions"]["requires"]
    return names.union(*(requires.get(name, "").split() for name in names))


def _install(use: Use, name: str, series: str, on: set[str], off: set[str], ini_file: str) -> str:
    """Sets up a PHP that has the extensions in `on` and none of those in `off`. Returns its folder."""
    php, packages, home = _php(), _in_debian(), f"{ACTIONS_FOLDER}/php/{name}"
    is_debian, is_minimal = series == php["debian"], series in php["minimal"]
    groups = ["built_in"] if is_debian else ["minimal"] if is_minimal else ["minimal", "conda"]
    compiled_in = {each for group in groups for each in php["extensions"][group].split()}
    if missing := on - compiled_in - (packages.keys() if is_debian else set()):
        refuse(use, "php", series, f" with {one_line(listing(sorted(missing)), 120)}")
    # OPcache does nothing on the command line unless a setting turns it on.
    if stuck := (off & compiled_in & packages.keys()) - {"opcache"}:
        refuse(use, "php", series, f" without {listing(sorted(stuck))}: conda-forge's build cannot turn that off")
    if is_debian:
        # Most jobs want Xdebug, so the others share their image and leave it off.
        wanted = {packages[each] for each in (on | {"xdebug"}) & packages.keys()}
        from_debian(use, "php", series, "composer", *sorted(wanted))
        dropped = sorted(each for each in packages if _with_required({each}) & off)
        use.call("php", "php_home", home, "/usr/bin", series, ini_file)
        use.call("php", "debian_extensions", home, series, *dropped)
    else:
        # Debian's packages bring Composer and the templates of php.ini.
        add_packages(use, "composer")
        use.call("php", "php_home", home, f"{from_conda(use, 'php', series)}/bin", series, ini_file)
    if is_minimal:
        use.reason += ", without mbstring, curl, intl and other usual extensions"
        use.gap = f"the usual extensions of PHP {series}"
        use.call("php", "without_composer", home, series)
    use.call("php", "require_extensions", home, *sorted(on - {"opcache"}))
    return home


def _settings(text: str) -> Iterator[str]:
    """The lines for php.ini. A comma inside quotes separates nothing."""
    for item in re.findall(r"""(?:[^,"']|"[^"]*"|'[^']*')+""", text):
        name, _, value = (part.strip().strip("\"'") for part in item.partition("="))
        needs_quotes = "E_" not in value and re.search(r"[?{}|&~!\[()^=]", value)
        yield from [f"{name}='{value}'" if needs_quotes else f"{name}={value}"] if name else []


def _add_tool(use: Use, series: str, name: str, version: str) -> None:
    php = _php()
    constraint = f"{number}.*" if (number := plain_version(version)) and number.count(".") < 2 else number or version
    constraint = "" if version == "latest" else constraint
    if name == "composer":
        _check_composer(version)
    elif name in php["debian_tools"]:
        # conda-forge's builds have their own phpize and php-config, and no PECL.
        if series == php["debian"]:
            add_packages(use, php["debian_tools"][name])
        elif name == "pecl":
            use.call("php", "without_program", name, f"PECL for PHP {series}")
    elif package := php["tools"].get(name):
        # Of these, the action lets only PHPUnit follow the project's own version.
        own = string(read_json(use.tree, use.find("composer.json")), "require-dev", package) * (name == "phpunit")
        use.downloads = True
        use.call("install", "from_packagist", name, f"{package}:{constraint or own or '*'}")
    elif re.fullmatch(r"\w[\w.-]*/[\w.-]+", package := php["plugins"].get(name, name)):
        use.downloads = True
        use.call("php", "global_package", package, constraint or "*")
    else:
        raise UnsupportedError(f"sealrun has no source for the tool `{one_line(name, 40)}`")


def _check_composer(version: str) -> None:
    had = _php()["composer"]
    if version not in ("", "latest", "stable") and not satisfies(had, plain_version(version) or version):
        raise UnsupportedError(f"Composer {one_line(version, 40)} cannot be had: Debian has only {had}")


def composer_install(use: Use) -> None:
    folder, name, versions = use["working-directory"] or ".", use["composer-filename"], use["dependency-versions"]
    prefix = f"COMPOSER={shlex.quote(f'{name}.json')} " * bool(name)
    # Without a lock file, `install` does what `update` does.
    command = {"highest": "update", "lowest": "update --prefer-lowest --prefer-stable"}.get(versions, "install")
    use.gates = True
    use.run(f"{prefix}composer validate --no-check-publish --no-check-lock --working-dir {shlex.quote(folder)}")
    if command == "install" and use.flag("require-lock-file"):
        lock = shlex.quote(join(folder, f"{name or 'composer'}.lock"))
        use.run(f"[ -f {lock} ] || fail {lock}' is required, and does not exist'")
    flags = shlex.join(["--no-interaction", "--no-progress", *words(use["composer-options"])])
    use.check(f"{prefix}composer {command} {flags}", folder)


def composer(use: Use) -> None:
    """The action runs in a container of its own, so this PHP does not become the job's."""
    _check_composer(use["version"])
    series = _series(use, use["php_version"] or "latest")
    if series in _php()["minimal"]:
        refuse(use, "php", series, " with Composer: conda-forge's build lacks mbstring and other extensions")
    on = {each for name in items(use["php_extensions"].lower()) for each in _extensions(name)}
    home = _install(use, "composer-action", series, on, _COVERAGE_DRIVERS - on, "none")
    no_dev = ["--no-dev"] * (use["command"] == "install" and use["dev"] == "no")
    flags = words(use["only_args"]) or [*no_dev, "--no-interaction", *words(use["args"])]
    command = shlex.join(["composer", *words(use["command"]), *flags])
    use.check(f'PATH="{home}/bin:$PATH" {command}', use["working_dir"])
