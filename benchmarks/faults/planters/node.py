import re
from collections.abc import Iterator

from benchmarks.faults.planters.site import Change, Planter, Site

SOURCE = r"\.[cm]?[jt]s$"
NEW_CALLS: dict[tuple[int, ...], str] = {
    (20,): "Array.of(1).toSorted();",
    (22,): "Promise.withResolvers();",
    (24,): "RegExp.escape('planted');",
}


def _append(site: Site, names: list[str], code: str, sign: str = "planted") -> Iterator[Change]:
    """Follows the file's quotes and semicolons, so that a formatter has no complaint of its own."""
    for name in names[:1]:
        text = site.checkout.read(name)
        if len(re.findall(r'[ (]"', text)) > len(re.findall(r"[ (]'", text)):
            code = code.replace("'", '"')
        yield from site.append([name], f"\n{code if text.count(');') > 1 else code.replace(';', '')}\n", sign)


def _adding(code: str, sign: str = "planted") -> Planter:
    return lambda site: _append(site, site.product(SOURCE), code, sign)


def _test(site: Site) -> Iterator[Change]:
    for name in site.tests(r"(test|__tests__/\w+)" + SOURCE):
        if call := re.search(r"^\s*(test|it)\(", site.checkout.read(name), re.MULTILINE):
            yield from _append(site, [name], f"{call[1]}('planted', () => {{\n  throw new Error('planted');\n}});")


def _types(site: Site) -> Iterator[Change]:
    yield from _append(site, site.product(r"\.ts$"), "export const planted: number = 'planted';")
    yield from _append(site, site.product(r"\.js$"), "/** @type {number} */\nexport const planted = 'planted';")


def _oldest(site: Site) -> Iterator[Change]:
    for call in site.too_new(NEW_CALLS):
        yield from _append(site, site.product(SOURCE), call, "is not a function")


PLANTERS: dict[str, Planter] = {
    "suite": lambda site: site.inversions(site.product(SOURCE)),
    "test": _test,
    "oldest": _oldest,
    "types": _types,
    "lint": _adding("debugger;"),
    "format": _adding("// planted\n\n"),
    "coverage": _adding("if (Date.now() < 0) {\n  throw new Error('planted');\n}", "threshold"),
    "build": _adding("export * from './planted';"),
    "lock": lambda site: site.replace(
        ["package.json"], r'"devDependencies": \{\n(\s+)', r'\g<0>"left-pad": "1.3.0",\n\1', "left-pad|lockfile"
    ),
}
