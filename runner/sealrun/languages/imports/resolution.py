"""From an import to the tracked files that it may mean. Where the search path is unknown, each candidate counts."""

import posixpath
from collections.abc import Iterator, Sequence
from functools import cached_property

from sealrun.languages.imports.statements import Import
from sealrun.model import regex as re
from sealrun.source.tree import Tree
from sealrun.tools.files import folder_of, join, read_json, read_toml, string, strings, table, upwards, within

_ENDINGS = ("", ".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs", ".d.ts", ".json", ".vue", ".svelte")
_BUILT = re.compile(r"(^|/)(?:dist|build|lib|out)(?:/(?:esm|cjs))?(/|$)")


class Resolver:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree

    def files(self, path: str, language: str, imports: Sequence[Import]) -> set[str]:
        resolve = {"python": self._python, "go": self._go, "rust": self._rust, "ruby": self._ruby}
        found = {file for each in set(imports) for file in resolve.get(language, self._javascript)(path, each)}
        return {file for file in found if file in self._tree}

    def _python(self, path: str, imported: Import) -> Iterator[str]:
        dots = len(imported.module) - len(imported.module.lstrip("."))
        parts = [part for part in (*imported.module.split("."), imported.name) if part]
        if dots:
            roots = [join(folder_of(path), *[".."] * (dots - 1))]
            yield join(roots[0], "__init__.py")
        else:
            roots = self._python_roots(path, parts[0]) if parts else []
        for root in roots:
            for count in range(1, len(parts) + 1):
                stem = join(root, *parts[:count])
                yield from (f"{stem}{ending}" for ending in (".py", ".pyi", "/__init__.py", "/__init__.pyi"))

    def _python_roots(self, path: str, top: str) -> list[str]:
        holders = self._python_tops.get(top, set())
        near = [
            each for folder in upwards(folder_of(path)) for each in (folder, join(folder, "src")) if each in holders
        ]
        return near or sorted(holders)

    @cached_property
    def _python_tops(self) -> dict[str, set[str]]:
        """For each name, the folders that are no package and hold a module or a folder of modules so named."""
        tops: dict[str, set[str]] = {}
        for path in self._tree.entries:
            if path.endswith((".py", ".pyi")):
                for each in (posixpath.splitext(path)[0], *upwards(folder_of(path))):
                    if (folder := folder_of(each)) == "." or join(folder, "__init__.py") not in self._tree:
                        tops.setdefault(posixpath.basename(each), set()).add(folder)
        return tops

    def _javascript(self, path: str, imported: Import) -> Iterator[str]:
        module = imported.module
        if module.startswith("."):
            targets = [join(folder_of(path), module)]
        else:
            targets = [
                join(folder, *inner, module[len(name) :].lstrip("/"))
                for name, folder in self._packages.items()
                if within(module, name)
                for inner in ((), ("src",))
            ]
            targets += self._aliased(path, module)
        for target in targets:
            manifest = read_json(self._tree, join(target, "package.json"))
            entries = [*_leaves(manifest.get("exports")), *strings(manifest, "main"), *strings(manifest, "module")]
            for each in (target, *(join(target, entry) for entry in entries)):
                yield from self._javascript_file(each)

    def _javascript_file(self, target: str) -> list[str]:
        """What is imported from a build's output is made from the sources."""
        for place in (target, _BUILT.sub(r"\1src\2", target), posixpath.normpath(_BUILT.sub(r"\1", target) or ".")):
            stems = (place, re.sub(r"\.[cm]?jsx?$", "", place), join(place, "index"))
            if found := [file for stem in stems for ending in _ENDINGS if (file := stem + ending) in self._tree]:
                return found
        return []

    def _aliased(self, path: str, module: str) -> Iterator[str]:
        for folder in upwards(folder_of(path)):
            options = table(read_json(self._tree, join(folder, "tsconfig.json")), "compilerOptions")
            base = join(folder, string(options, "baseUrl"))
            aliases = [(base, pattern, targets) for pattern, targets in table(options, "paths").items()]
            own = table(read_json(self._tree, join(folder, "package.json")), "imports")
            for root, pattern, targets in (*aliases, *((folder, *each) for each in own.items())):
                if module == pattern or (pattern.endswith("*") and module.startswith(pattern[:-1])):
                    yield from (join(root, each.replace("*", module[len(pattern) - 1 :])) for each in _leaves(targets))
            if "baseUrl" in options:
                yield join(base, module)

    @cached_property
    def _packages(self) -> dict[str, str]:
        files = (path for path in self._tree.named("package.json") if "node_modules/" not in path)
        return {name: folder_of(path) for path in files if (name := string(read_json(self._tree, path), "name"))}

    def _go(self, _path: str, imported: Import) -> Iterator[str]:
        for module, folder in self._go_modules.items():
            if within(imported.module, module):
                yield from self.go_package(join(folder, imported.module[len(module) :].lstrip("/")))

    def go_package(self, folder: str) -> list[str]:
        files = (path for path in self._tree.under(folder) if folder_of(path) == folder)
        return [path for path in files if path.endswith(".go") and not path.endswith("_test.go")]

    @cached_property
    def _go_modules(self) -> dict[str, str]:
        found = ((re.search(r'(?m)^module\s+"?([^\s"]+)', self._tree.text(p)), p) for p in self._tree.named("go.mod"))
        return {name[1]: folder_of(path) for name, path in found if name}

    def _rust(self, path: str, imported: Import) -> Iterator[str]:
        """`mod name;` comes as an import from `self`."""
        first, *rest = [part for part in (*imported.module.split("::"), imported.name) if part] or [""]
        owns_folder = posixpath.basename(path) in ("lib.rs", "main.rs", "mod.rs")
        here = folder_of(path) if owns_folder else path.removesuffix(".rs")
        if first == "self":
            roots = [here, *([] if "src" in path.split("/") else [folder_of(path)])]
        elif first == "super":
            roots = [folder_of(here)]
        elif first == "crate":
            roots = [folder for folder in upwards(folder_of(path)) if posixpath.basename(folder) == "src"][:1]
        else:
            roots = [self._crates[first]] if first in self._crates else []
        for root in roots:
            yield from (f"{root}.rs", *(join(root, name) for name in ("lib.rs", "mod.rs")))
            for count in range(1, len(rest) + 1):
                stem = join(root, *(".." if part == "super" else part for part in rest[:count]))
                yield from (f"{stem}.rs", f"{stem}/mod.rs")

    @cached_property
    def _crates(self) -> dict[str, str]:
        crates = {}
        for path in self._tree.named("Cargo.toml"):
            manifest = read_toml(self._tree, path)
            name = string(manifest, "lib", "name") or string(manifest, "package", "name")
            source = join(folder_of(path), string(manifest, "lib", "path") or "src/lib.rs")
            crates[name.replace("-", "_")] = folder_of(source)
        return crates

    def _ruby(self, path: str, imported: Import) -> Iterator[str]:
        if imported.name:
            name = re.sub(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", imported.name).lower()
            yield from (each for each in self._tree.named(f"{name}.rb") if re.search(r"(^|/)(app|lib)/", each))
            return
        file = f"{imported.module.removesuffix('.rb')}.rb"
        if file.startswith("."):
            yield from (join(folder_of(path), file), join(".", file))
        else:
            folders = upwards(folder_of(path))
            yield from (join(folder, inner, file) for folder in folders for inner in ("", "lib", "spec", "test"))


def _leaves(value: object) -> list[str]:
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return [value] if isinstance(value, str) else [leaf for each in inner for leaf in _leaves(each)]
