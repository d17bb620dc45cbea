"""The files that name a version, as the set-up actions read them."""

from sealrun.model import regex as re
from sealrun.source.tree import Tree
from sealrun.tools.files import dig, read_toml, string, strings, table


def listed_version(tree: Tree, path: str, *tools: str) -> str | None:
    """From asdf's or mise's file. None if the file is neither's."""
    name = path.rpartition("/")[2]
    if name == ".tool-versions":
        rows = (line.partition("#")[0].split() for line in tree.text(path).splitlines())
        return next((row[1] for row in rows if len(row) > 1 and row[0] in tools), "")
    if "mise" in path and name.endswith(".toml"):
        values = (dig(read_toml(tree, path), "tools", tool) for tool in tools)
        return next((found for each in values for found in (*strings(each), *strings(each, "version"))), "")
    return None


def plain_versions(tree: Tree, path: str) -> list[str]:
    return [text for line in tree.text(path).splitlines() if (text := line.partition("#")[0].strip())]


def version_in(tree: Tree, path: str, *tools: str) -> str:
    listed = listed_version(tree, path, *tools)
    return next(iter(plain_versions(tree, path)), "") if listed is None else listed


def required_version(tree: Tree, path: str, package: str) -> str:
    """What a pyproject.toml, a uv.lock or a requirements file allows of a Python package."""
    from packaging.requirements import InvalidRequirement, Requirement  # 13 ms, which few plans need pay

    settings = read_toml(tree, path)
    if path.endswith(".lock"):
        packages = settings.get("package")
        found = (each for each in packages if string(each, "name") == package) if isinstance(packages, list) else ()
        return next((string(each, "version") for each in found), "")
    groups = (
        *table(settings, "project", "optional-dependencies").values(),
        *table(settings, "dependency-groups").values(),
    )
    lines = [*strings(settings, "project", "dependencies"), *(line for group in groups for line in strings(group))]
    for line in lines if path.endswith(".toml") else plain_versions(tree, path):
        if re.match(rf"{package}(?![\w.-])", line, re.IGNORECASE) and len(line) < 1000:
            try:
                return str(Requirement(line.rstrip("\\ ")).specifier)
            except InvalidRequirement:
                continue
    poetry = table(settings, "tool", "poetry")
    holders = (*table(poetry, "group").values(), poetry)
    return next(filter(None, (string(each, "dependencies", package) for each in holders)), "")
