"""The set-up actions for C and C++."""

from sealrun.ci.actions.releases import COMPILER_CACHES, add_packages, from_debian, refuse, releases
from sealrun.ci.actions.tools import install
from sealrun.ci.actions.use import UnsupportedError, Use


def get_cmake(use: Use) -> None:
    if "latestrc" in (use["cmakeversion"], use["ninjaversion"]):
        raise UnsupportedError("it asks for a release candidate, and sealrun installs only releases")
    install(use, "cmake", use["cmakeversion"])
    install(use, "ninja", use["ninjaversion"])
    use.run('output cmake-path "$(command -v cmake)"\noutput ninja-path "$(command -v ninja)"')


def ccache(use: Use) -> None:
    if use["variant"] not in COMPILER_CACHES:
        raise UnsupportedError("its `variant` is neither ccache nor sccache")
    add_packages(use, use["variant"])


def setup_gcc(use: Use) -> None:
    _set_up_compiler(use, "gcc", "g++", "gcov")


def setup_clang(use: Use) -> None:
    _set_up_compiler(use, "clang", "clang++", "clang-format", "clang-tidy", "ld.lld")


def _set_up_compiler(use: Use, c: str, cxx: str, *companions: str) -> None:
    known, is_latest = releases()[c], use["version"] == "latest"
    version = known["latest"] if is_latest else use["version"]
    if version not in known["versions"]:
        refuse(use, c, version, f": Debian has only {', '.join(known['versions'])}")
    from_debian(use, c, version, *(each.format(version=version) for each in known["packages"]))
    # With `latest`, the action installs Ubuntu's packages that have no version in their programs' names.
    links = {name: name for name in (c, cxx, *companions)} if is_latest else {}
    if use["cc"] == "1":
        links |= {"cc": c, c: c, "c++": cxx, cxx: cxx}
    for link, program in links.items():
        use.call("common", "ln", "-sf", f"/usr/bin/{program}-{version}", f"/usr/local/bin/{link}")
    use.outputs |= {name.replace("+", "x"): name if is_latest else f"{name}-{version}" for name in (c, cxx)}
