"""What a step guards, found by following it into package scripts, make, tox and pre-commit."""

import configparser
import json
import posixpath
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass

from benchmarks.faults.checkout import Checkout
from benchmarks.faults.workflows import HOOKS, Cell, Step

TESTS = (
    r"\bpy\.?test\b|-m unittest|\b(vitest|mocha|jest|rspec|rake)\b|\bnode\b.* (--test|test\.js)"
    r"|\bgo test\b(?!.*-fuzz)|\bcargo (hack )?test\b"
)
# Each kind of fault, and the commands that should catch it.
KINDS = {
    "suite": TESTS,
    "test": TESTS,
    "oldest": TESTS + r"|\bcargo (build|check)\b",
    "types": r"\b(mypy|pyright|tsc)\b",
    "lint": r"\bruff(-check| check|$)|\b(flake8|eslint|xo|clippy)\b(?!.*--fix)|golangci-lint(?!.*--help)",
    "format": r"ruff[- ]format|\bblack\b|prettier (-c|--check)|cargo fmt.*--check|\bgofmt\b",
    "coverage": r"fail[-_]under|--100\b|--check-coverage",
    "doctest": r"\bcargo test\b(?!.*--(lib|all-targets|manifest-path))|\bgo test\b(?!.*-fuzz)",
    "docs": r"sphinx-build.* -W|\bcargo doc\b",
    "feature": r"\bcargo (build|check|test|doc)\b.*--(no-default-)?features\b",
    "program": r"\bcargo run\b",
    "build": r"\b(unbuild|tsup|rollup)\b|\bgo build\b",
    "package": r"-m build\b|setup\.py check",
    "race": r"\bgo test\b.*-race",
    "api": r"apidiff -incompatible",
    "lock": r"\buv (run|sync)\b.*--locked|\bnpm ci\b|\bpnpm install\b|--frozen-lockfile",
    "tidy": r"go mod tidy",
    "generated": r"autofix-ci/action|git diff --exit-code",
    "licence": r"insert-license|(check|add)-?licen[sc]e",
    "whitespace": r"trailing-whitespace",
    "final-newline": r"end-of-file-fixer",
    "spelling": r"\b(codespell|typos)\b",
    "debugger": r"debug-statements",
}
DEPTH = 6


@dataclass(frozen=True)
class Guard:
    kind: str
    directory: str  # of the project within the repository
    commands: str

    @property
    def name(self) -> str:
        return self.kind if self.directory == "." else f"nested-{self.kind}"


def commands(checkout: Checkout, step: Step) -> str:
    """The step's script and all that it calls, a command on each line."""
    script = step.run or f"{step.uses} {step.inputs.get('args', '')}"
    if environment := step.env.get("TOX_ENV") or step.env.get("TOXENV"):
        script = re.sub(r"\btox( run)?$", lambda _: f"tox -e {environment}", script, flags=re.MULTILINE)
    lines: list[str] = []
    texts = [script]
    for _ in range(DEPTH):
        parts = (part.strip() for text in texts for part in re.split(r"\n|&&", text.replace("\\\n", " ")))
        new = [part for part in dict.fromkeys(parts) if part and part not in lines and not part.startswith("#")]
        lines += new
        texts = [text for line in new for text in _called(checkout, line)]
    return "\n".join(lines)


def guards(checkout: Checkout, cell: Cell, step: Step) -> list[Guard]:
    text = commands(checkout, step)
    checks = re.sub(r"(?m)^.*\b(pip[3x]?|go|apt-get|cargo) install\b.*$", "", text)
    directory = _directory(cell, step)
    if step.optional or not any(posixpath.join(".", name).startswith(_prefix(directory)) for name in checkout.sizes):
        return []
    found = [Guard(kind, directory, checks) for kind, pattern in KINDS.items() if re.search(pattern, checks, re.M)]
    if directory != ".":
        return [guard for guard in found if guard.kind in ("test", "format", "lint", "program")]
    if any(guard.kind == "test" for guard in found):
        modules = (posixpath.dirname(name) for name in checkout.sizes if name.endswith("/go.mod"))
        found += [Guard("test", module, checks) for module in modules if module in re.split(r"\s+(?:\./)?", text)]
    return found


def _prefix(directory: str) -> str:
    return "./" if directory == "." else f"./{directory}/"


def _directory(cell: Cell, step: Step) -> str:
    own = (other for other in cell.steps if other.uses == "actions/checkout" and "repository" not in other.inputs)
    root = [".", *(other.inputs.get("path", ".") for other in own)][-1]
    manifest = re.search(r"--manifest-path[ =](\S+)/Cargo\.toml", step.run)
    return posixpath.relpath(posixpath.join("/", step.directory, manifest[1] if manifest else "."), f"/{root}")


def _called(checkout: Checkout, line: str) -> Iterator[str]:
    if " install " in line:
        return
    for name in re.findall(r"\b(?:npm|pnpm|yarn) (?:run )?([\w:-]+)", line):
        yield json.loads(checkout.read("package.json") or "{}").get("scripts", {}).get(name, "")
    if match := re.search(r"\bmake ([\w-]+)", line):
        yield from _make(checkout.read("Makefile"), match[1])
    if re.search(r"\btox\b", line):
        match = re.search(r" -e ?(\S+)", line)
        yield _tox(checkout, match[1] if match else "")
    if "pre-commit run" in line:
        yield from re.findall(r"\bid: *([\w-]+)", checkout.read(HOOKS))
    if match := re.match(r"\./(\S+\.sh)\b", line):
        yield checkout.read(match[1])


def _make(makefile: str, target: str) -> Iterator[str]:
    if rule := re.search(rf"^{re.escape(target)}:(.*)\n((?:\t.*\n)*)", makefile, re.MULTILINE):
        yield from (f"make {prerequisite}" for prerequisite in rule[1].split())
        variables = dict(re.findall(r"^(\w+) *[:?]?= *(.*)", makefile, re.MULTILINE))
        yield re.sub(r"\$\((\w+)\)", lambda match: f" {variables.get(match[1], '')} ", rule[2])


def _tox(checkout: Checkout, environment: str) -> str:
    if "tox.ini" in checkout.sizes:
        ini = configparser.ConfigParser(interpolation=None, strict=False)
        ini.read_string(checkout.read("tox.ini"))
        return ini.get(f"testenv:{environment}", "commands", fallback=ini.get("testenv", "commands", fallback=""))
    table = tomllib.loads(checkout.read("pyproject.toml")).get("tool", {}).get("tox", {})
    settings = table.get("env_run_base", {}) | table.get("env", {}).get(environment, {})
    return "\n".join(" ".join(map(str, command)) for command in settings.get("commands", []))
