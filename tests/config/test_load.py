import json
import re
import subprocess

import pytest

from sealrun.config.json_schema import json_schema
from sealrun.config.schema import Config
from sealrun.model.errors import UsageError
from sealrun.model.plan import Kind
from sealrun.planning.configuration import load_config
from tests.support import ROOT

CLEAN = """\
verify:
  commands:
    test: make test
  skip: [lint]
  thresholds:
    coverage: {line: 80}
toolchains:
  python: "3.10"
packages: [libpq-dev]
"""


def load(text, name=".sealrun.yml"):
    return load_config({name: text.encode() if isinstance(text, str) else text}.get)[0]


def test_the_clean_file():
    config = load(CLEAN)
    assert (config.verify.commands.by_kind(), config.verify.skip) == ({Kind.TESTS: "make test"}, (Kind.LINT,))
    assert (config.toolchains, config.packages) == ({"python": "3.10"}, ("libpq-dev",))
    assert config.verify.thresholds.coverage.line == 80


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + CLEAN.encode(),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        ("# caf\xe9\n" + CLEAN).encode("cp1252"),
        "---\n" + CLEAN + "image:\nchecks:\nlimits:\n",
        CLEAN.replace("[lint]", "lint").replace("[libpq-dev]", "libpq-dev"),
        CLEAN.replace("[lint]", "[Lint]").replace("test:", "Tests:"),
        CLEAN.replace("80", "80%"),
        CLEAN.replace('"3.10"', "3.10"),
        CLEAN.replace("packages: [libpq-dev]\n", "").replace("verify:\n", "verify:\n  packages: [libpq-dev]\n"),
    ],
)
def test_files_as_people_save_them(saved):
    assert load(saved) == load(CLEAN)


@pytest.mark.parametrize("name", [".sealrun.yaml", ".crefft/verify.yml", ".crefft/verify.yaml"])
def test_other_names(name):
    assert load(CLEAN, name) == load(CLEAN)


@pytest.mark.parametrize("text", ["", "# only a comment\n", "verify:\n", "verify:\n  commands:\n    test:\n"])
def test_nothing_set(text):
    assert load(text) == Config()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("verify:\n  skip: [lint\nimage: x\n", ".sealrun.yml:3: broken YAML"),
        ("verify:\n\tskip: lint\n", "Indent with spaces"),
        ("verify:\n  comands: {}\n", ".sealrun.yml:2: unknown key `verify.comands`. Did you mean `commands`?"),
        ("commands: {test: x}\n", "Did you mean `verify.commands`?"),
        ("checks:\n  tests:\n    netwrk: a\n", ":3: unknown key `checks.tests.netwrk`. Did you mean `network`?"),
        ("verify:\n  skip: [lnt]\n", "`lnt` is not a kind of check. Did you mean `lint`?"),
        ("image: a\nimage: b\n", ":2: `image` is given twice"),
        ("verify: {commands: {test: a, tests: b}}", "given twice"),
        ("verify: {commands: {test: ' '}}", "an empty command"),
        ("verify:\n  skip:\xa0lint\n", ":2: this line has a no-break space"),
        ("projects: {a: {path: .}, b: {path: ./}}", "two projects are in `.`"),
        ("- a list\n", "expected keys and values"),
        ("projects: {a: {path: ../other}}", "outside the repository"),
        ("limits: {memory: lots}", "not a size"),
        ("toolchains: {node: 'evil::20'}", "not a version"),
        ("network: {allow: ['*']}", "not a host name"),
        ("#" * 300_000, "larger than 256 KiB"),
        (
            "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 30)),
            "too many aliases",
        ),
        ("a: &a [*a]\n", "too many aliases"),
        ("[" * 5000, "nested too deeply"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_files_name_the_cause(text, message):
    with pytest.raises(UsageError, match=re.escape(message)):
        load(text)


@pytest.mark.parametrize(
    "package", ["-oAPT::x=y", "./evil.deb", "evil.deb", "a;b", "git-", "a/sid", "a=1", "$(id)", "*"]
)
def test_a_package_is_only_a_name(package):
    with pytest.raises(UsageError, match="Debian package"):
        load(json.dumps({"packages": [package]}))


@pytest.mark.parametrize("first", ["false", "false && true", "! true"])
def test_any_item_of_a_list_of_commands_can_fail_it(first):
    command = load(json.dumps({"verify": {"commands": {"test": [first, "true"]}}})).verify.commands.test
    assert subprocess.run(["bash", "-ec", command], check=False).returncode == 1


def test_the_published_schema_is_current():
    assert json.loads((ROOT / "docs/sealrun.schema.json").read_text()) == json_schema(), "run `sealrun init --schema`"


def test_the_examples_in_the_docs_are_valid():
    examples = re.findall(
        r"```yaml\n# \.sealrun\.yml\n(.*?)```", (ROOT / "docs/configuration.md").read_text(), re.DOTALL
    )
    assert examples
    assert all(load(example) != Config() for example in examples)
