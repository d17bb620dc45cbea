"""gitleaks and Semgrep, on a real engine."""

import base64
from pathlib import Path
from textwrap import dedent

import pytest

from tests.checks.security.advisories import OTHER_TOKEN, TOKEN, listener, settings
from tests.checks.security.samples import SAMPLES, expected
from tests.reports.runs import FORMATS
from tests.support import config

pytestmark = [pytest.mark.engine, pytest.mark.slow]
GITLEAKS, SEMGREP = ".:security:gitleaks", ".:security:semgrep"
PROJECT = {"go.mod": "module example.test/app\n"}
KEY_LINES = [base64.b64encode(bytes(range(start, start + 48))).decode() for start in (7, 90, 170)]
KEY = "\n".join(["-----BEGIN RSA " + "PRIVATE KEY-----", *KEY_LINES, "-----END RSA " + "PRIVATE KEY-----", ""])
RULE = """
rules:
  - {id: no-print, languages: [python], severity: ERROR, message: Use the logger., pattern: print(...)}
  - {id: plain-password, languages: [python], severity: WARNING, message: Found $X, pattern: login($X)}
"""


def test_no_secret_reaches_a_log_or_a_report(repo):
    """The checks print them, on the base too, and a finding quotes the lines around one."""
    commands = {"lint": "cat app.py key.pem; echo 'app.py:1:1: E1 wrong'; exit 1", "test": "base64 -w0 app.py"}
    base = repo.commit(config(commands) | {"app.py": f'import os\nold = "{OTHER_TOKEN}"\n', "key.pem": KEY}).head
    repo.commit({"app.py": f'import os\n# naïve\nnew = "{TOKEN}"\n'}, message=f"Use {TOKEN}")
    done = repo.run("--only", f"lint,tests,{GITLEAKS}", "--base", base)
    assert done.code == 1, done
    assert [(each["path"], each["line"], each["novelty"]) for each in done.check(GITLEAKS)["findings"]] == [
        ("app.py", 3, "new"),
        ("key.pem", 1, "existing"),
    ]
    folder = Path(done.json["run_dir"])
    texts = [done.out, done.err, repo.sealrun("show").out]
    texts += [path.read_text(errors="replace") for path in folder.rglob("*") if path.is_file()]
    texts += [repo.sealrun("report", "--format", name).out for name in FORMATS]
    encoded = base64.b64encode((repo.path / "app.py").read_bytes()).decode()
    for secret in (TOKEN, OTHER_TOKEN, *KEY_LINES, encoded):
        assert not [text for text in texts if secret in text]
    assert 'new = "***"' in done.log(".:lint")
    assert 'old = "***"' in (folder / done.check(".:lint")["base_evidence"]["log"]).read_text()
    assert repo.sealrun("evidence", "verify", folder).code == 0


def test_secrets_can_be_allowed_or_made_warnings(repo):
    secret = f'token = "{TOKEN}"\n'
    allowing = """
        [extend]
        useDefault = true
        disabledRules = ["private-key"]
        [[allowlists]]
        paths = ['''^fixtures/''']
        [[rules]]
        id = "github-pat"
        [[rules.allowlists]]
        regexTarget = "line"
        regexes = ['''(?i)EXAMPLE''']
        """
    files = {
        "fixtures/a.py": secret,
        "example.py": f"example_{secret}",
        "inline.py": secret.replace("\n", "  # gitleaks:allow\n"),
        "ignored.py": secret,
        "real.py": secret,
        "key.pem": KEY,
        ".gitleaksignore": f"{'a' * 40}:ignored.py:github-pat:1\n",
    }
    done = repo.commit(PROJECT | files | {".gitleaks.toml": allowing}).run("--only", GITLEAKS)
    assert (done.code, done.places(GITLEAKS)) == (1, ["real.py:1"]), done
    warned = repo.commit(settings(fail_on_secrets=False)).run("--only", GITLEAKS)
    assert (warned.code, warned.check(GITLEAKS)["findings"][0]["severity"]) == (0, "warning")
    broken = repo.commit({".gitleaks.toml": "[extend"}).run("--only", GITLEAKS)
    assert (broken.code, broken.check(GITLEAKS)["status"]) == (3, "error")
    assert ".gitleaks.toml" in broken.check(GITLEAKS)["reason"]


def test_our_rules_find_each_marked_line_and_no_other(repo):
    done = repo.commit(PROJECT | SAMPLES).run("--only", SEMGREP)
    found = {(each["path"], each["line"], each["rule"]) for each in done.check(SEMGREP)["findings"]}
    assert found == expected(), done
    assert (done.code, done.check(SEMGREP)["hosts"], done.check(SEMGREP)["notes"]) == (1, [], [])


def test_the_project_s_rules_are_used_and_quote_no_secret(repo):
    base = repo.commit(PROJECT | {".semgrep/rules.yml": RULE, "a.py": "print(1)\nlogin('hunter2222')\n"}).head
    repo.commit({"a.py": None, "b.py": "print(2)\nprint(1)\nlogin('hunter2222')\neval(input())\n"})
    done = repo.run("--only", SEMGREP, "--base", base)
    assert [(each["line"], each["rule"], each["novelty"]) for each in done.check(SEMGREP)["findings"]] == [
        (1, "no-print", "new"),
        (2, "no-print", "existing"),
        (3, "plain-password", "existing"),
    ], done
    assert "hunter2222" not in done.out + done.log(SEMGREP)
    broken = repo.commit({".semgrep/rules.yml": "rules:\n  - id: half\n"}).run("--only", SEMGREP)
    assert (broken.code, broken.check(SEMGREP)["status"]) == (3, "error"), broken


def test_with_no_file_for_its_rules_semgrep_is_no_pass(repo):
    done = repo.commit(config({"test": "true"})).run("--only", SEMGREP)
    assert (done.code, done.check(SEMGREP)["status"]) == (3, "not_applicable"), done


@pytest.mark.parametrize("name", ["auto", "p/python"])
def test_the_registry_s_rules_come_through_the_gate(repo, name):
    repo.commit(PROJECT | settings(sast_config=name) | {"a.py": "print(1)\n"})
    with listener(lambda path, _: dedent(RULE).encode() if path == f"/c/{name}" else None) as (url, asked):
        done = repo.run("--only", SEMGREP, env={"SEALRUN_SEMGREP_MIRROR": url})
        assert (done.code, done.places(SEMGREP)) == (1, ["a.py:1"]), (done, asked)
        failing = repo.run("--only", SEMGREP, env={"SEALRUN_SEMGREP_MIRROR": f"{url}/down"})
        assert (failing.code, failing.check(SEMGREP)["status"]) == (3, "error"), failing
