from collections.abc import Iterator

from benchmarks.faults.planters.site import Change, Planter, Site

NEW_MODULES: dict[tuple[int, ...], str] = {(3, 9): "graphlib", (3, 11): "tomllib", (3, 14): "annotationlib"}


def _product(site: Site) -> list[str]:
    return site.product(r"/.*\.py$")


def _adding(code: str) -> Planter:
    return lambda site: site.append(_product(site), f"\n\n{code}\n")


def _test(site: Site) -> Iterator[Change]:
    for name in site.tests(r"(^|/)test_\w+\.py$")[:1]:
        if "\nimport unittest\n" in site.checkout.read(name):
            test = 'class TestPlanted(unittest.TestCase):\n    def test_planted(self):\n        self.fail("planted")'
        else:
            test = 'def test_planted() -> None:\n    assert len("planted") == 0'
        yield from site.append([name], f"\n\n{test}\n")


def _oldest(site: Site) -> Iterator[Change]:
    for module in site.too_new(NEW_MODULES):
        # A dynamic import, which linters and type checkers do not follow.
        yield from site.append(_product(site), f'\n\n__import__("{module}")\n', module)


def _package(site: Site) -> Iterator[Change]:
    if "--restructuredtext" in site.commands:
        yield from site.append(site.files(r"^README\.rst$"), "\n.. planted:: directive\n")
    yield from site.replace(["pyproject.toml"], r'^readme = ".*"', 'readme = "planted.md"')


PLANTERS: dict[str, Planter] = {
    "suite": lambda site: site.inversions(_product(site)),
    "test": _test,
    "oldest": _oldest,
    "types": _adding('def _planted() -> int:\n    return "planted"'),
    "lint": _adding("def _planted() -> None:\n    planted = 1"),
    "format": _adding("_planted   =   1"),
    "coverage": _adding("def _planted() -> int:\n    return 1"),
    "debugger": _adding("def _planted() -> None:\n    breakpoint()"),
    "docs": lambda site: site.append(site.files(r"^docs?/index\.rst$"), "\nSee :doc:`planted`.\n"),
    "package": _package,
    "lock": lambda site: site.replace(
        ["pyproject.toml"], r"^\[dependency-groups\]\n", r'\g<0>planted = ["six"]\n', "lockfile"
    ),
    "licence": lambda site: site.replace(_product(site), r"\A(#.*\n)+\n*", ""),
}
