from dataclasses import replace

import pytest

from sealrun.checks.security.scrub import without_secrets
from sealrun.checks.security.section import security_sections
from sealrun.model.run import Finding
from sealrun.model.security import Database, ScanRecord, SecretPlace
from sealrun.reports.links import Links
from sealrun.reports.log_integrity import log_fault
from sealrun.verify.baseline_comparison import added_by_change
from tests.checks.security.advisories import TOKEN
from tests.reports.runs import FORMATS, Runs, rendered

NEW = Finding(
    "a.lock", 2, "OWN-1", "error", "leaky 1.0: leaks", 1, novelty="new", level="high", remedy="Upgrade leaky."
)
OLD = replace(NEW, rule="OWN-2", level="critical", novelty="existing")


@pytest.fixture
def run(tmp_path):
    runs, database = Runs(tmp_path), Database("npm", "folder", 7, age_days=2.5)
    audit = ScanRecord("osv-scanner", "dependencies", counts={"critical": 1, "high": 1}, database=database)
    return runs.run(
        runs.check("security", "failed", name="audit", scan=audit, findings=(OLD, NEW)),
        runs.check("security", "failed", name="audit@base", scan=audit, findings=(OLD,)),
        runs.check("security", name="secrets", scan=ScanRecord("gitleaks", "secrets")),
        runs.check(
            "security", "error", name="sast", scan=ScanRecord("semgrep", "sast"), reason="no rules", hint="Mend it."
        ),
        verdict="fail",
        base="b" * 40,
    )


def test_category_by_level(run):
    summary, findings = security_sections(run)
    assert summary.columns == ("Category", "Critical", "High", "Medium", "Low", "Unknown", "New", "Result")
    assert [" ".join(row) for row in summary.rows] == [
        "dependencies 1 1 0 0 0 1 failed",
        "secrets 0 0 0 0 0 0 passed",
        "sast ? ? ? ? ? ? error",
    ]
    assert [row[:2] for row in findings.rows] == [("high", "new"), ("critical", "on the base")]
    assert not list(security_sections(replace(run, checks=())))


@pytest.mark.parametrize("name", FORMATS)
def test_it_is_in_every_format(run, name):
    text = rendered(FORMATS[name], run, Links())
    for words in ("dependencies", "7 advisories, the newest 2.5 days old", "OWN-1", "Upgrade leaky.", "Mend it."):
        assert words in text


def test_what_a_change_adds(run):
    assert added_by_change(run) == ([NEW], [".:sast: no rules"])
    unmarked = replace(run.checks[0], findings=(replace(NEW, novelty=None),))
    assert added_by_change(replace(run, checks=(unmarked,))) == ([], [".:audit was not compared with the base"])
    assert added_by_change(replace(run, checks=())) == ([], ["no security scan ran"])


def test_a_found_secret_leaves_every_log_and_text(repo, tmp_path):
    runs, line = Runs(tmp_path / "run"), f"key = {TOKEN}"
    quoting = Finding("a.py", 2, "E1", "error", f"bad {TOKEN}", 1, (line[:30], "pass"), 1)
    run = runs.run(
        runs.check("lint", "failed", log=f"{line}\n", findings=(quoting,), failed_tests=(f"test[{TOKEN}]",)),
        runs.check("security", "failed", scan=ScanRecord(secrets=(SecretPlace("a.py", 1, 6, len(TOKEN)),))),
        subject=line,
    )
    with repo.commit({"a.py": f"{line}\npass\n"}).tree() as tree:
        clean = without_secrets(run, tree, None)
    assert TOKEN[:20] not in repr(clean)
    assert clean.checks[0].findings[0].source == ("***", "pass")
    assert (tmp_path / "run/logs/lint.log").read_text() == "key = ***\n"
    assert [log_fault(clean, each.evidence) for each in clean.checks] == [None, None]


def test_a_portable_report_names_no_folder_of_advisories(run):
    text = rendered(FORMATS["pr"], replace(run, rerun=(*run.rerun, "--advisories", "/private/osv")), Links())
    assert "--advisories DIR --only" in text
    assert "/private" not in text
