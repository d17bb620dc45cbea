"""Scanners' reports, cut down from what each printed, and how they are judged."""

import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sealrun.checks.security.findings import findings_of, normalised
from sealrun.checks.security.own_audits import read_own_audit
from sealrun.checks.security.status import decide_scan
from sealrun.execution.result_parts import CommandOutput, Decision, ResultParts
from sealrun.model.plan import Kind, Step
from sealrun.model.run import Contact, Status
from sealrun.model.security import DEPENDENCIES, Database, Listing, Scan
from sealrun.tools.causes import Cause
from sealrun.tools.security.listings import Mentions, exact_pins, without_seeded_pip
from sealrun.tools.security.osv import level_of
from sealrun.tools.security.report import Issue, Output, ScanReport, UnreadableError, first_fix, fixes_in
from sealrun.tools.security.scanners import read_report
from tests.checks.security.advisories import CRITICAL, advisory

OWN = advisory("OWN-1", "Go", "leaky", "1.0.1")
PACKAGE = {"name": "leaky", "version": "1.0.0"}
CALLED = {"osv": "OWN-1", "fixed_version": "1.0.1", "trace": [{"module": "leaky", "function": "F"}]}
GOVULNCHECK = [
    {"config": {}},
    {"osv": OWN},
    {"finding": CALLED},
    {"finding": CALLED | {"trace": [{"module": "leaky"}]}},
]
# By tool: its exit status with this finding, its report, and the finding's level.
REPORTS = {
    "osv-scanner": (
        1,
        {
            "results": [
                {
                    "source": {"path": "go.mod"},
                    "packages": [{"package": PACKAGE, "vulnerabilities": [OWN], "groups": [{"ids": ["OWN-1"]}]}],
                }
            ]
        },
        "high",
    ),
    "npm-audit": (
        1,
        {
            "vulnerabilities": {
                "leaky": {"via": [{"url": "https://x/OWN-1", "title": "T", "severity": "moderate", "range": "<1.0.1"}]},
                "parent": {"via": ["leaky"]},
            },
            "metadata": {"dependencies": {"total": 2}},
        },
        "medium",
    ),
    "pip-audit": (
        1,
        {"dependencies": [PACKAGE | {"vulns": [{"id": "OWN-1", "fix_versions": ["0.9", "1.0.1"]}]}]},
        "unknown",
    ),
    "cargo-audit": (
        1,
        {
            "database": {"advisory-count": 1},
            "lockfile": {"dependency-count": 2},
            "vulnerabilities": {
                "list": [
                    {
                        "advisory": {"id": "OWN-1", "cvss": CRITICAL},
                        "package": PACKAGE,
                        "versions": {"patched": [">=1.0.1"]},
                    }
                ]
            },
        },
        "critical",
    ),
    "govulncheck": (0, "\n".join(json.dumps(each, indent=2) for each in GOVULNCHECK), "high"),
    "bundle-audit": (
        1,
        {
            "results": [
                {
                    "type": "unpatched_gem",
                    "gem": PACKAGE,
                    "advisory": {"id": "OWN-1", "criticality": "high", "patched_versions": ["~> 1.0.1", ">= 2.0.1"]},
                }
            ]
        },
        "high",
    ),
}
TOOLS = [*REPORTS, "gitleaks", "semgrep"]
STEP = Step(".:security", ".", Kind.SECURITY, "scan")
SCAN = Scan("osv-scanner", DEPENDENCIES, listings=(Listing("go.mod", "go.mod"),), database="Go")


def text_of(tool):
    report = REPORTS[tool][1]
    return report if isinstance(report, str) else json.dumps(report)


@pytest.mark.parametrize("tool", REPORTS)
def test_a_finding_is_read(tool):
    (issue,) = read_report(tool, Output(REPORTS[tool][0], text_of(tool))).issues
    assert (issue.rule, issue.package, issue.fixed_in, issue.level, issue.can_fail) == (
        "OWN-1",
        "leaky",
        "1.0.1",
        REPORTS[tool][2],
        True,
    )


@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize("exit_code", [0, 1, 127])
@pytest.mark.parametrize("report", ["", "{}", "[]", "null", '{"error": {"code": "ENOLOCK"}}', '{"results": ['])
def test_no_report_is_no_verdict(tool, exit_code, report):
    with pytest.raises(UnreadableError):
        read_report(tool, Output(exit_code, report))


@pytest.mark.parametrize(
    ("tool", "output"),
    [
        ("osv-scanner", Output(0, '{"results": []}', "could not load db for npm ecosystem")),
        ("osv-scanner", Output(1, '{"results": []}')),
        ("pip-audit", Output(1, '{"dependencies": []}')),
        ("bundle-audit", Output(1, '{"results": []}')),
        ("cargo-audit", Output(1, text_of("cargo-audit").replace('"advisory-count": 1', '"advisory-count": 0'))),
        ("govulncheck", Output(1, text_of("govulncheck"))),
        ("semgrep", Output(0, '{"results": [], "paths": {"scanned": []}, "errors": [{"level": "error"}]}')),
    ],
)
def test_an_empty_report_beside_a_sign_of_trouble_is_no_verdict(tool, output):
    with pytest.raises(UnreadableError):
        read_report(tool, output)


KEYS = st.sampled_from(
    ["results", "errors", "paths", "scanned", "secrets", "files", "dependencies", "config", "finding"]
)
JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner),
)


@given(tool=st.sampled_from(TOOLS), report=JSON)
def test_any_json_is_read_or_refused(tool, report):
    try:
        assert isinstance(read_report(tool, Output(0, json.dumps(report))), ScanReport)
    except UnreadableError as error:
        assert str(error)


@pytest.mark.parametrize(
    ("found", "score", "level"),
    [
        (advisory("A", "Go", "a", label=None), "", "unknown"),
        (advisory("A", "Go", "a", label="LOW"), "7.0", "high"),
        (advisory("A", "Go", "a", label="CRITICAL"), "6.9", "critical"),
        (advisory("MAL-1", "Go", "a", label=None), "", "critical"),
        ({"id": "A", "affected": [{"database_specific": {"informational": "unmaintained"}}]}, "", "low"),
    ],
)
def test_levels(found, score, level):
    assert level_of([found], score) == level


def test_the_nearest_fix_is_proposed():
    assert first_fix("1.9.0", ["1.2.3", "2.0.1", "1.10.0"]) == "1.10.0"
    assert first_fix("3.0", ["1.2.3"]) == ""
    assert fixes_in(["~> 5.2.4, >= 5.2.4.3", ">=0.7.2, <0.8.0", "^1.2"]) == ["5.2.4.3", "0.7.2", "1.2"]


def test_only_exact_pins_are_versions():
    text = "a==1.0 \\\r\n  --hash=x\r\nB_b [x] == 2.0rc1 ; python_version < '3'\nc>=1\nd==1.*\n# e==1\n-r f.txt\n"
    assert exact_pins(text) == "a==1.0\nB_b==2.0rc1\n"
    assert without_seeded_pip("pip==1\npipx==1\n", "pipx\n") == "pipx==1\n"
    assert without_seeded_pip("pip==1\n", 'dependencies = ["pip>=1"]') == "pip==1\n"


def test_a_package_is_placed_at_its_own_version():
    text = 'name = "a-b-c"\nversion = "2.0"\nname = "a-b"\nversion = "12.0"\nname = "a_b"\nversion = "2.0"\n'
    assert [Mentions(text).line_of(*each) for each in (("a-b", "2.0"), ("a-b", "9"), ("z", "1"))] == [5, 3, None]


def verdict(issues=(), scanned=3, database=None, gap=None, **scan):
    parts = ResultParts(STEP)
    decide_scan(parts, replace(SCAN, **scan), ScanReport(tuple(issues), scanned), database, gap)
    return parts.build()


def test_what_fails_and_what_is_no_verdict():
    unranked, mild, gap = Issue("A", "unknown", ""), Issue("B", "medium", ""), Cause("a gap")
    old = Database("Go", "", 1, age_days=31)
    assert verdict([unranked, mild]).reason == "1 vulnerability: 1 unknown"
    assert verdict([unranked], fails_at="critical").status is Status.PASSED
    assert verdict([replace(unranked, can_fail=False)]).status is Status.PASSED
    assert verdict([mild], gap=gap).status is Status.ERROR
    assert verdict([unranked], gap=gap).status is Status.FAILED
    assert verdict(scanned=0, expects_packages=True).status is Status.ERROR
    assert [verdict(database=old, max_age_days=days).status for days in (30, 31, None)] == ["error", "passed", "passed"]


def test_one_upgrade_settles_a_package_and_go_s_floor_is_no_finding(repo):
    issues = [
        Issue(rule, "high", "m", package="a", version="1.0", fixed_in=fix)
        for rule, fix in (("A", "1.2"), ("B", "1.10"))
    ]
    scan_report = ScanReport((*issues, issues[0], Issue("C", "high", "m", package="stdlib", fixed_in="1.22")))
    for go_mod, remedies in (
        ("go 1.21\n", ["Upgrade a 1.0 to 1.10 or later."] * 2),
        ("go 1.21\ntoolchain go1.21.0\n", ["Upgrade a 1.0 to 1.10 or later."] * 2 + ["Upgrade Go to 1.22 or later."]),
    ):
        with repo.commit({"go.mod": go_mod}).tree() as tree:
            found = findings_of(normalised(scan_report, STEP, SCAN, tree).issues, SCAN, tree, 1)
        assert [each.remedy for each in found] == remedies


@pytest.mark.parametrize(
    ("tool", "command", "exit_code", "log", "status"),
    [
        ("govulncheck", "govulncheck -json ./...", 0, f"go: downloading\n{text_of('govulncheck')}\n", "failed"),
        ("govulncheck", "govulncheck -format sarif ./...", 0, '{"runs": []}', "error"),
        ("govulncheck", "govulncheck ./...", 3, "Your code is affected by 1 vulnerability", "failed"),
        ("govulncheck", "govulncheck ./...", 0, "No vulnerabilities found.", "passed"),
        ("cargo-audit", "cargo audit", 1, "error: couldn't fetch advisory database", "error"),
        ("cargo-audit", "cargo audit", 1, "error: 1 vulnerability found!", "failed"),
        ("bundle-audit", "bundle-audit", 1, "Vulnerabilities found!", "failed"),
        ("pip-audit", "pip-audit", 1, "requests.exceptions.ConnectionError", "error"),
        ("npm-audit", "npm audit --json --audit-level=high", 0, text_of("npm-audit"), "passed"),
    ],
)
def test_a_project_s_own_command(repo, tool, command, exit_code, log, status):
    step = replace(STEP, command=command)
    output = CommandOutput(exit_code, hosts=(Contact("127.0.0.1", 1, "allowed"),))
    parts = ResultParts(step, Decision(Status.FAILED if exit_code else Status.PASSED), output)
    with repo.commit({"go.mod": ""}).tree() as tree:
        read_own_audit(parts, tool, log, tree)
    assert parts.decision.status == status
