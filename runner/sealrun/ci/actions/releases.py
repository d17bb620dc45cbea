"""Reads releases.toml, and puts its toolchains into a job's image."""

import tomllib
from functools import cache
from typing import Any, NoReturn

from sealrun.ci.actions.table import FOLDER
from sealrun.ci.actions.use import UnsupportedError, Use
from sealrun.model.plan import Toolchain
from sealrun.model.releases import FROM_CONDA, FROM_DEBIAN, side_by_side
from sealrun.model.text import one_line
from sealrun.tools.other_languages import title_of
from sealrun.tools.system_packages import debian_names

# Those that `from_conda` is used for.
CONDA_PACKAGES = ("dotnet", "php")
COMPILER_CACHES = ("ccache", "sccache")


@cache
def releases() -> dict[str, Any]:
    return tomllib.loads((FOLDER / "releases.toml").read_text())


def debian_packages() -> set[str]:
    """Every package that these actions may add to an image."""
    table, php = releases(), releases()["php"]
    compilers = (
        package.format(version=version)
        for name in ("gcc", "clang")
        for version in table[name]["versions"]
        for package in table[name]["packages"]
    )
    return set(
        debian_names([*compilers, *COMPILER_CACHES, *php["extensions"]["debian"], *php["debian_tools"].values()])
    )


def add_packages(use: Use, *packages: str) -> None:
    use.packages += packages
    use.call("common", "sealrun-want", "package", *packages)


def from_debian(use: Use, name: str, version: str, *packages: str) -> None:
    use.toolchains.append(Toolchain(FROM_DEBIAN + name, (version,), use.origin))
    add_packages(use, *packages)


def from_conda(use: Use, package: str, *versions: str) -> str:
    """Adds the first of these versions that conda-forge has, beside any others. Returns its folder."""
    name = side_by_side(package, versions[0])
    use.toolchains.append(Toolchain(FROM_CONDA + name, versions, use.origin))
    use.call("common", "sealrun-want", "tool", name, versions[0])
    return f"/opt/{FROM_CONDA}{name}"


def refuse(use: Use, name: str, version: str, why: str) -> NoReturn:
    """The version is recorded, so that a matrix can leave this cell out where other cells run its steps."""
    version = one_line(version, 40).removesuffix(".x")
    use.toolchains.append(Toolchain(FROM_DEBIAN + name, (version,), use.origin))
    raise UnsupportedError(f"{title_of(name)} {version} cannot be had{why}")
