"""The repositories that are timed: generated ones, and private clones of the user's."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from benchmarks.speed.measuring import timed

_MODULES = range(20)
_COMMENTS = {".py": "#", ".rb": "#", ".go": "//", ".rs": "//", ".ts": "//", ".js": "//"}
_IDENTITY = ("-c", "user.name=bench", "-c", "user.email=bench@example.invalid", "-c", "commit.gpgSign=false")
_CI_FILES = (".github", ".sealrun", ".gitlab-ci.yml", ".circleci", ".travis.yml", ".pre-commit-config.yaml")
Files = Mapping[str, str]


@dataclass
class Project:
    path: Path
    # The files of the nth one-line change.
    edit: Callable[[int], Files]
    changes: int = 0

    def commit(self, files: Files) -> "Project":
        for name, text in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_text(text)
        timed("git", "add", "-A", folder=self.path)
        timed("git", *_IDENTITY, "-c", "gc.auto=0", "commit", "-qm", "change", folder=self.path)
        return self

    def change(self) -> None:
        self.changes += 1
        self.commit(self.edit(self.changes))


def new_project(path: Path, files: Files, edit: Callable[[int], Files]) -> Project:
    timed("git", "init", "-q", "-b", "main", path)
    project = Project(path, edit).commit({**files, **edit(0)})
    timed("git", "gc", "-q", folder=path)  # as after a clone
    return project


def cloned(source: Path, path: Path) -> Project:
    """Its change is a comment at the end of its largest source file.

    Its CI is removed, since the rivals can only be given the commands of default checks.
    """
    timed("git", "clone", "-q", "--no-local", source.resolve(), path)
    timed("git", "checkout", "-q", "-B", "main", folder=path)
    timed("git", "remote", "remove", "origin", folder=path)
    timed("git", "rm", "-rq", "--ignore-unmatch", *_CI_FILES, folder=path)
    timed("git", *_IDENTITY, "commit", "-qm", "no CI", "--allow-empty", folder=path)
    names = timed("git", "ls-files", "-z", folder=path).output.split("\0")
    sources = [path / name for name in names if Path(name).suffix in _COMMENTS and "test" not in name]
    if not sources:
        raise SystemExit(f"{source} has no source file to change")
    file = max((each for each in sources if not each.is_symlink()), key=lambda each: each.stat().st_size)
    text, name = file.read_text(), str(file.relative_to(path))
    gap = "\n\n" if file.suffix == ".py" else "\n"
    return Project(path, lambda number: {name: f"{text}{gap}{_COMMENTS[file.suffix]} Change {number}.\n"})


def _python(number: int) -> Files:
    files = {
        "pyproject.toml": '[project]\nname = "demo"\nversion = "1"\ndescription = "x"\ndependencies = ["six"]\n'
        '[dependency-groups]\ndev = ["pytest", "ruff", "mypy"]\n'
        '[build-system]\nrequires = ["flit_core"]\nbuild-backend = "flit_core.buildapi"\n'
        "[tool.ruff.format]\n[tool.mypy]\nstrict = true\n",
        "src/demo/__init__.py": '"""A benchmark."""\n',
    }
    for n in _MODULES:
        files[f"src/demo/m{n}.py"] = f"def more(value: int) -> int:\n    return value + {n + 1 if n else number + 1}\n"
        files[f"tests/test_m{n}.py"] = f"from demo.m{n} import more\n\n\ndef test_more():\n    assert more(1) > 1\n"
    return files


def _node(number: int) -> Files:
    package = {
        "name": "demo",
        "type": "module",
        "scripts": {"build": "tsc", "test": "node --test"},
        "devDependencies": {"eslint": "9.20.0", "prettier": "3.5.0", "typescript": "5.7.3"},
    }
    settings = {"compilerOptions": {"outDir": "dist", "module": "nodenext", "strict": True}, "include": ["src"]}
    files = {
        "package.json": json.dumps(package),
        "tsconfig.json": json.dumps(settings),
        ".gitignore": "dist\nnode_modules\npackage-lock.json\n*.tsbuildinfo\n",
        ".prettierignore": "*.json\n",
        "eslint.config.js": 'export default [{ rules: { "no-unused-vars": "error" } }];\n',
    }
    test = 'import assert from "node:assert";\nimport test from "node:test";\n'
    for n in _MODULES:
        files[f"src/m{n}.ts"] = f"export const more = (value: number) => value + {n + 1 if n else number + 1};\n"
        test += f'import * as m{n} from "../dist/m{n}.js";\ntest("m{n}", () => assert.ok(m{n}.more(1) > 1));\n'
    return files | {"test/all.test.js": test}


def _rust(number: int) -> Files:
    files = {
        "Cargo.toml": '[package]\nname = "demo"\nversion = "1.0.0"\nedition = "2021"\n'
        '[dependencies]\nregex-lite = "0.1"\nserde_json = "1"\n',
        ".gitignore": "target\nCargo.lock\n",
        "src/lib.rs": "".join(f"pub mod m{n:02};\n" for n in _MODULES),
    }
    for n in _MODULES:
        files[f"src/m{n:02}.rs"] = (
            "pub fn text(value: u32) -> String {\n"
            f'    serde_json::json!({{ "more": value + {n + 1 if n else number + 1} }}).to_string()\n}}\n\n'
            '#[test]\nfn has_digits() {\n    let digits = regex_lite::Regex::new("[0-9]").unwrap();\n'
            "    assert!(digits.is_match(&text(1)));\n}\n"
        )
    return files


def _go(number: int) -> Files:
    files = {"go.mod": "module example.invalid/demo\n\ngo 1.22\n"}
    for n in _MODULES:
        files[f"p{n % 4}/m{n}.go"] = (
            f'package p{n % 4}\n\nimport (\n\t"encoding/json"\n\t"net/http"\n)\n\n'
            f"func Text{n}() ([]byte, error) {{ return json.Marshal(http.StatusText({200 + (n or number)})) }}\n"
        )
        files[f"p{n % 4}/m{n}_test.go"] = (
            f'package p{n % 4}\n\nimport "testing"\n\nfunc TestText{n}(t *testing.T) {{\n'
            f"\tif _, err := Text{n}(); err != nil {{\n\t\tt.Fatal(err)\n\t}}\n}}\n"
        )
    return files


def _ruby(number: int) -> Files:
    files = {
        "Gemfile": 'gem "rspec"\ngem "rubocop"\n',
        ".gitignore": "Gemfile.lock\n",
        ".rspec": "",
        ".rubocop.yml": "AllCops:\n  DisabledByDefault: true\nLint/UselessAssignment:\n  Enabled: true\n",
    }
    for n in _MODULES:
        files[f"lib/m{n}.rb"] = f"def more{n}(value)\n  value + {n + 1 if n else number + 1}\nend\n"
        files[f"spec/m{n}_spec.rb"] = (
            f'require "m{n}"\n\nRSpec.describe("m{n}") {{ it {{ expect(more{n}(1)).to be > 1 }} }}\n'
        )
    return files


LANGUAGES = {"python": _python, "node": _node, "rust": _rust, "go": _go, "ruby": _ruby}


def generated(language: str, path: Path) -> Project:
    first = LANGUAGES[language](0)
    return new_project(
        path, first, lambda n: {name: text for name, text in LANGUAGES[language](n).items() if text != first[name]}
    )
