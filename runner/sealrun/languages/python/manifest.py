"""What a Python project declares: its manager, dependencies, groups and extras."""

from collections.abc import Iterable
from functools import cached_property

from sealrun.languages.python.manifests import LOCK_FILES, normalised
from sealrun.languages.topics.project import ProjectContext
from sealrun.languages.versions import Range
from sealrun.model import regex as re
from sealrun.source.tree import Tree
from sealrun.tools.files import (
    folder_of,
    join,
    matching,
    members_matching,
    parse_ini,
    read_json,
    read_toml,
    string,
    strings,
    table,
    tables,
)

_LOCKS = {manager: each.name for manager, each in LOCK_FILES.items()}
_INCLUDE = re.compile(r"(?:-r|-c|--requirement|--constraint)[ =]*(\S+)")


def name_of(requirement: str) -> str:
    match = re.match(r"\s*([A-Za-z0-9][\w.-]*)", requirement)
    return normalised(match[1]) if match else ""


def is_local(requirement: str) -> bool:
    return bool(
        re.match(
            r"(-e|--editable)?[ =]*(\.|file:)|[\w.-]+/|.*@ *(file:|\{root)|(-f|--find-links)[ =]*(?!http)\S",
            requirement,
        )
    )


def members(tree: Tree, directory: str) -> list[str]:
    workspace = table(read_toml(tree, join(directory, "pyproject.toml")), "tool", "uv", "workspace")
    return members_matching(
        tree,
        "pyproject.toml",
        directory,
        strings(workspace, "members"),
        strings(workspace, "exclude"),
    )


def read_requirements(tree: Tree, paths: Iterable[str]) -> dict[str, list[str]]:
    """The lines of these files, and of those that they include."""
    files: dict[str, list[str]] = {}
    pending = list(paths)
    while pending:
        if (path := pending.pop()) in tree and path not in files:
            text = re.sub(r"(?m)(^|\s)#.*| +--hash=\S+", "", tree.text(path).replace("\\\n", " "))
            files[path] = [line.strip() for line in text.split("\n") if line.strip()]
            pending += [join(folder_of(path), match[1]) for line in files[path] if (match := _INCLUDE.match(line))]
    return files


class Manifest:
    def __init__(self, project: ProjectContext) -> None:
        self.project = project
        self.tree = project.tree
        self.pyproject = read_toml(self.tree, project.path("pyproject.toml"))
        self.setup_cfg = parse_ini(self.tree.text(project.path("setup.cfg")))
        self.setup_py = self.tree.text(project.path("setup.py"))
        self.pipfile = read_toml(self.tree, project.path("Pipfile"))
        self.tool = table(self.pyproject, "tool")
        self.origin = (
            project.first("pyproject.toml", "setup.py", "setup.cfg", "Pipfile", "requirements.txt") or "default"
        )

    @cached_property
    def manager(self) -> str:
        if locked := next((name for name, lock in _LOCKS.items() if self.project.first(lock)), None):
            return locked
        if table(self.tool, "poetry").keys() & {"dependencies", "group", "dev-dependencies"}:
            return "poetry"
        if self.project.members or table(self.tool, "uv").keys() & {
            "sources",
            "dev-dependencies",
            "default-groups",
            "index",
        }:
            return "uv"
        return (
            "pdm"
            if table(self.tool, "pdm", "dev-dependencies")
            else "pipenv"
            if self.project.first("Pipfile")
            else "pip"
        )

    @property
    def lock(self) -> str | None:
        return self.project.first(_LOCKS[self.manager]) if self.manager in _LOCKS else None

    @property
    def generated_lock(self) -> list[str]:
        """The lock file that the manager will write, where the commit has none."""
        return [self.project.path(_LOCKS[self.manager])] if self.manager in _LOCKS and not self.lock else []

    @cached_property
    def locked(self) -> dict[str, str]:
        if self.manager == "pipenv":
            lock = read_json(self.tree, self.lock)
            packages = {**table(lock, "default"), **table(lock, "develop")}
            return {name_of(name): string(each, "version").lstrip("=") for name, each in packages.items()}
        return {
            name_of(string(each, "name")): string(each, "version")
            for each in tables(read_toml(self.tree, self.lock), "package")
        }

    @property
    def is_package(self) -> bool:
        if table(self.tool, "poetry").get("package-mode") is False or table(self.tool, "uv").get("package") is False:
            return False
        if table(self.tool, "pdm").get("distribution") is False:
            return False
        described = (
            "project" in self.pyproject or "poetry" in self.tool or "flit" in self.tool or "metadata" in self.setup_cfg
        )
        src_layout = (
            "project" in self.pyproject
            and self.manager == "pip"
            and bool(matching(self.tree, self.project.directory, "src/*/__init__.py"))
        )
        return (
            "setup(" in self.setup_py
            or ("build-system" in self.pyproject and described)
            or "options" in self.setup_cfg
            or src_layout
        )

    @property
    def is_static(self) -> bool:
        """Whether pyproject.toml alone tells the dependencies."""
        dynamic = strings(self.pyproject, "project", "dynamic")
        return "project" in self.pyproject and not {"dependencies", "optional-dependencies"}.intersection(dynamic)

    @property
    def build_requirements(self) -> list[str]:
        required = strings(self.pyproject, "build-system", "requires") or ["setuptools"]
        # These build back ends ask for further packages only once an editable build has begun.
        names = set(map(name_of, required))
        return (
            required
            + (["editables"] if names & {"hatchling", "pdm-backend"} else [])
            + (["wheel"] if "setuptools" in names else [])
        )

    @cached_property
    def groups(self) -> dict[str, list[str]]:
        declared = table(self.pyproject, "dependency-groups")
        groups = {name: strings(items) for name, items in declared.items()}
        for name, items in declared.items():
            groups[name] += [
                each for item in tables(items) for each in strings(declared, string(item, "include-group"))
            ]
        groups |= {
            name: list(table(group, "dependencies"))
            for name, group in table(self.tool, "poetry", "group").items()
            if name not in groups
        }
        groups |= {name: strings(items) for name, items in table(self.tool, "pdm", "dev-dependencies").items()}
        legacy = [
            *table(self.tool, "poetry", "dev-dependencies"),
            *strings(self.tool, "uv", "dev-dependencies"),
            *table(self.pipfile, "dev-packages"),
        ]
        return groups | ({"dev": groups.get("dev", []) + legacy} if legacy else {})

    @cached_property
    def extras(self) -> dict[str, list[str]]:
        extras = {
            name: strings(items) for name, items in table(self.pyproject, "project", "optional-dependencies").items()
        }
        extras |= {name: strings(items) for name, items in table(self.tool, "poetry", "extras").items()}
        extras |= {
            name: text.strip().split("\n") for name, text in self.setup_cfg.get("options.extras_require", {}).items()
        }
        listed = re.findall(
            r"""(\w+)['"]?\s*[:=]\s*(\[[^\]]*|\w+)""", self.setup_py.partition("extras_require")[2][:5000]
        )
        return extras | {
            name: re.findall(r"""['"]([^'"]+)['"]""", items)
            for name, items in listed
            if re.fullmatch(r"test\w*|dev\w*", name) and name not in ("tests_require", "test_suite")
        }

    @cached_property
    def dependencies(self) -> list[str]:
        return [
            *strings(self.pyproject, "project", "dependencies"),
            *table(self.tool, "poetry", "dependencies"),
            *table(self.pipfile, "packages"),
            *self.setup_list("install_requires"),
        ]

    def setup_list(self, key: str) -> list[str]:
        """A list of requirements in setup.cfg, or one that setup.py spells out."""
        listed = re.search(rf"{key}\s*=\s*\[((?:[^\[\]]|\[[^\]]*\])*+)", self.setup_py)
        in_code = re.findall(r"""'([^'\n]+)'|"([^"\n]+)\"""", re.sub(r"#.*", "", listed[1]) if listed else "")
        in_cfg = self.setup_cfg.get("options", {}).get(key, "").split("\n")
        return list(filter(None, [*in_cfg, *map("".join, in_code)]))

    @cached_property
    def requirement_files(self) -> dict[str, list[str]]:
        patterns = ("*requirements*.txt", "requirements/*.txt", "test*/requirements*.txt")
        return read_requirements(self.tree, matching(self.tree, self.project.directory, *patterns))

    @cached_property
    def declared(self) -> list[str]:
        """Every requirement, wherever it is listed."""
        lists = (self.dependencies, *self.groups.values(), *self.extras.values(), *self.requirement_files.values())
        return [requirement for each in lists for requirement in each if name_of(requirement)]

    def declares(self, name: str) -> bool:
        return name in self.locked or name in map(name_of, self.declared)

    @property
    def allowed(self) -> Range | None:
        from packaging.specifiers import InvalidSpecifier, SpecifierSet  # other languages' plans would pay 9 ms for it

        in_setup = re.search(r"""python_requires\s*=\s*['"]([^'"]+)""", self.setup_py)
        text = (
            string(self.pyproject, "project", "requires-python")
            or string(self.tool, "poetry", "dependencies", "python")
            or self.setup_cfg.get("options", {}).get("python_requires")
            or (in_setup[1] if in_setup else string(self.pipfile, "requires", "python_version"))
        )
        try:
            choices = [SpecifierSet(_as_specifier(part.strip())) for part in text.split("||")]
        except InvalidSpecifier:
            return None
        return (
            Range(text, self.origin, lambda series: any(each.contains(f"{series}.99") for each in choices))
            if text
            else None
        )


def _as_specifier(text: str) -> str:
    """Poetry's and Pipenv's short forms."""
    short = re.fullmatch(r"(\^|~|==)?\s*(\d+)\.(\d+)(\.\*)?|(\^|~)(\d+)\.(\d+)\.\d+", text)
    if not short:
        return "" if text == "*" else re.sub(r"(?<=[\d*]) +(?=[<>!])", ",", text)
    sign, major, minor = short.group(1, 2, 3) if short[2] else short.group(5, 6, 7)
    return f">={major}.{minor},<{int(major) + 1}" if sign == "^" else f"=={major}.{minor}.*"
