"""The languages' own auditors, on a real engine, against advisories and listeners of our own."""

import gzip
import json
import subprocess

import pytest

from tests.checks.security.advisories import CRITICAL, advisory, cargo_lock, folder_of, listener, npm_lock, settings
from tests.support import Repo

pytestmark = [pytest.mark.engine, pytest.mark.slow]
RUSTSEC = f"""```toml
[advisory]
id = "RUSTSEC-2020-9999"
package = "leaky"
date = "2020-01-01"
cvss = "{CRITICAL}"

[versions]
patched = [">= 1.0.1"]
```

# An invented flaw

It leaks.
"""


def facts(done, check):
    return [(each["rule"], each["level"], each["severity"], each["remedy"]) for each in done.check(check)["findings"]]


def test_npm_audit(repo):
    check, up = ".:security:npm-audit", [True]

    def registry(path, body):
        if not path.endswith("/advisories/bulk") or not up:
            return None
        flaw = {"id": 1, "url": "https://advisories.invalid/OWN-1", "title": "Leaks", "severity": "high"}
        asked_about = json.loads(gzip.decompress(body))
        return {"leaky": [flaw | {"vulnerable_versions": "<1.0.1"}]} if "leaky" in asked_about else {}

    repo.commit(npm_lock(leaky="1.0.0") | settings(audit_tool="npm audit") | {".npmrc": "offline=true\naudit=false\n"})
    with listener(registry) as (url, _):
        env = {"npm_config_registry": url}
        done = repo.run("--only", check, env=env)
        assert facts(done, check) == [("OWN-1", "high", "error", "Upgrade leaky to 1.0.1 or later.")], done
        clean = repo.commit(npm_lock(sound="1.0.0")).run("--only", check, env=env)
        assert (clean.code, clean.check(check)["reason"]) == (0, "no vulnerability in 1 package"), clean
        up.clear()
        assert repo.run("--only", check, env=env).check(check)["status"] == "error"


def test_a_project_s_own_npm_audit_does_not_pass_offline(repo):
    commands = {
        "checks": {"audit": {"kind": "security", "command": "npm audit"}},
        "verify": {"commands": {"deps": "true"}},
    }
    done = repo.commit(npm_lock(leaky="1.0.0") | {".sealrun.yml": commands}).run("--only", ".:security:audit")
    check = done.check(".:security:audit")
    assert (done.code, check["exit_code"], check["reason"]) == (3, 0, "npm audit passed without asking a registry"), (
        done
    )


def test_pip_audit(repo):
    check, up = ".:security:pip-audit", [True]

    def service(_, body):
        vulnerable = json.loads(body)["package"]["name"] == "six"
        return ({"vulns": [advisory("OWN-1", "PyPI", "six")]} if vulnerable else {}) if up else None

    repo.commit({"requirements.txt": "six==1.16.0\nidna\n", "app.py": ""} | settings(audit_tool="pip-audit"))
    with listener(service) as (url, _):
        env = {"SEALRUN_PIP_AUDIT_MIRROR": f"{url}/v1/query"}
        done = repo.run("--only", check, env=env)
        assert facts(done, check) == [("OWN-1", "unknown", "error", "Upgrade six 1.16.0 to 99.0.0 or later.")], done
        up.clear()
        down = repo.run("--only", check, env=env)
        assert (down.check(check)["exit_code"], down.check(check)["status"]) == (1, "error"), down


def test_cargo_audit_from_a_folder_and_from_a_git_server(repo, tmp_path):
    check = ".:security:cargo-audit"
    database = Repo(tmp_path / "advisories/advisory-db").commit({"crates/leaky/RUSTSEC-2020-9999.md": RUSTSEC})
    repo.commit(cargo_lock("leaky", "1.0.0") | settings(audit_tool="cargo-audit"))
    done = repo.run("--only", check, "--advisories", database.path.parent)
    expected = [("RUSTSEC-2020-9999", "critical", "error", "Upgrade leaky 1.0.0 to 1.0.1 or later.")]
    assert facts(done, check) == expected, done
    assert done.check(check)["scan"]["database"]["newest"].startswith("2020-01-01")
    assert repo.run("--only", check).check(check)["status"] == "error"

    def git_server(path, body):
        listing = ["--advertise-refs"] if "info/refs" in path else []
        command = ["git", "upload-pack", "--stateless-rpc", *listing, database.path]
        answer = subprocess.run(command, input=body, capture_output=True, check=False).stdout
        kind = "advertisement" if listing else "result"
        return f"application/x-git-upload-pack-{kind}", b"001e# service=git-upload-pack\n0000" * len(listing) + answer

    with listener(git_server) as (url, _):
        fixed = repo.commit(cargo_lock("leaky", "1.0.1")).run("--only", check, env={"SEALRUN_RUSTSEC_MIRROR": url})
        assert (fixed.code, fixed.check(check)["reason"]) == (0, "no vulnerability in 2 packages"), fixed


def test_govulncheck_fails_only_for_what_is_called(repo, tmp_path):
    check, module = ".:security:govulncheck", "github.com/google/uuid"

    def in_function(identifier, symbol):
        found = advisory(identifier, "Go", module, label=None)
        found["affected"][0]["ecosystem_specific"] = {"imports": [{"path": module, "symbols": [symbol]}]}
        return found

    repo.write(
        {
            "go.mod": f"module example.test/app\n\ngo 1.22\n\nrequire {module} v1.6.0\n",
            "go.sum": f"{module} v1.6.0 h1:NIvaJDMOsjHA8n1jAhLSgzrAzy1Hgr+hNrb57e+94F0=\n"
            f"{module} v1.6.0/go.mod h1:TIyPZe4MgqvfeYDBFedMoGGpEw/LqOeaOT+nhxU+yHo=\n",
            "main.go": f'package main\n\nimport "{module}"\n\nfunc main() {{ uuid.NewString() }}\n',
        }
    ).commit(settings(audit_tool="govulncheck"))
    found = in_function("GO-2020-9998", "NewString"), in_function("GO-2020-9999", "NewDCEGroup")
    done = repo.run("--only", check, "--advisories", folder_of(tmp_path / "advisories", *found))
    assert [each[:3] for each in facts(done, check)] == [
        ("GO-2020-9998", "unknown", "error"),
        ("GO-2020-9999", "unknown", "warning"),
    ], done
    assert (done.code, done.check(check)["exit_code"], done.places(check)) == (1, 0, ["go.mod:5"] * 2)
