"""Each language's facts stand in its own folder, so that a new language changes no shared code."""

import ast
import re

from sealrun.languages.registry import NAMES
from tests.support import ROOT

PACKAGE = ROOT / "runner/sealrun"
HOMES = ("tools/", "ci/actions/", "languages/registry.py", *(f"languages/{name}/" for name in NAMES))
# The languages' other names, their package managers, and the files that only they have.
OTHER_NAMES = (
    "cpython pypy nodejs javascript typescript golang pip pipx pipenv poetry pdm uv pytest npm npx pnpm yarn bun nvm "
    "corepack cargo rustup rustc bundler gemfile gemspec rspec pyproject django rails maven mvn gradle jdk"
)
# `go` and `node` are ordinary words too, so they count only where they are used as names.
ORDINARY = {"go", "node"}
WORDS = {*NAMES, *OTHER_NAMES.split()} - ORDINARY
AS_A_NAME = re.compile(r"^(go|node)$|(?<=[a-z,] )(Go|Node)\b|\b(go|node)[._-](mod|sum|work|modules|version)\b")
# Phrases that are not about a project's language.
OTHER_USES = re.compile(
    r"\bpython3\b|Python 3\.9 or later"  # sealrun's own programs in a sandbox
    r"|validate_python"  # pydantic
    r"|rust_timeout"  # watchfiles
    r"|needs JavaScript"  # the browser that shows a report
    r"|as python=3"  # an example of a flag's value
)
# GitHub defines JavaScript actions and `shell: python`, and Chromium names the source of a log entry.
OTHERS_TERMS = {
    "checks/runtime/inside/browser.py": ["javascript"],
    "ci/github/actions.py": ["Node", "javascript"],
    "ci/interpreter/tasks.py": ["javascript", "python"],
    "model/ci.py": ["javascript"],
}


def names_in(text, is_identifier=False):
    text = OTHER_USES.sub("", text)
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text) if is_identifier else text
    found = WORDS.intersection(re.findall("[a-z]+", spaced.lower()))
    return found if is_identifier else found | {each[0] for each in AS_A_NAME.finditer(text)}


def named_by(path):
    """In code and strings. A comment or a docstring may give a language as an example."""
    text = path.read_text()
    if path.suffix != ".py":
        return names_in(re.sub(r"(?m)^\s*(#|//).*", "", text))
    nodes = list(ast.walk(ast.parse(text)))
    docstrings = {each.value for each in nodes if isinstance(each, ast.Expr)}
    found = set()
    for each in nodes:
        if isinstance(each, ast.Constant) and isinstance(each.value, str) and each not in docstrings:
            found |= names_in(each.value)
        for attribute in ("id", "attr", "name", "arg"):
            found |= names_in(str(getattr(each, attribute, "")), is_identifier=True)
        if isinstance(each, ast.ImportFrom):
            found |= set(NAMES).intersection(re.findall(r"^sealrun\.languages\.(\w+)", each.module or ""))
    return found


def offenders():
    files = (each for each in PACKAGE.rglob("*") if each.is_file() and "__pycache__" not in each.parts)
    shared = {name: each for each in files if not (name := each.relative_to(PACKAGE).as_posix()).startswith(HOMES)}
    return {name: sorted(found) for name, each in sorted(shared.items()) if (found := named_by(each))}


def test_shared_code_names_no_language():
    assert offenders() == OTHERS_TERMS


def test_a_name_is_found_in_code_and_not_in_prose(tmp_path):
    file = tmp_path / "shared.py"
    file.write_text('"""Such as Rust."""\n# or Ruby\nfor node in tree:\n    say("go on")\n')
    assert named_by(file) == set()
    file.write_text('if language == "go" or is_python:\n    run("cargo test")\n')
    assert named_by(file) == {"go", "python", "cargo"}
