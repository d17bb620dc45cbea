from sealrun.model.plan import Kind
from sealrun.model.run import Counts
from sealrun.model.runtime import Exemption, LaunchRecord
from sealrun.model.shards import Shard
from sealrun.model.text import counted
from sealrun.reports.summary import tally
from tests.reports.runs import Runs

ONE = "1 check passed, no tests counted"


def test_the_verdict_line_says_why_checks_were_skipped(tmp_path):
    runs = Runs(tmp_path)
    exempt = LaunchRecord("server", exemption=Exemption("documentation alone", ("README.md",)))
    checks = (runs.check(), runs.check("lint", "skipped"), runs.check("runtime", "skipped", launch=exempt))
    assert tally(runs.run(*checks)) == f"{ONE}, skipped on request: lint, skipped for this kind of change: runtime"
    assert tally(runs.run(*checks[:2], shard=Shard(1, 2, ""))) == f"{ONE}, skipped or left to other shards: lint"


def test_a_kind_that_also_ran_is_not_called_skipped(tmp_path):
    runs = Runs(tmp_path)
    skipped = (runs.check("tests", "skipped", name="tests:e2e"), runs.check("lint", "skipped"))
    assert tally(runs.run(runs.check(), *skipped)) == f"{ONE}, skipped on request: other tests, lint"
    mixed = runs.check(kinds=(Kind.TESTS, Kind.LINT))
    assert tally(runs.run(mixed, *skipped)) == f"{ONE}, skipped on request: other tests, other lint"


def test_the_verdict_line_accounts_for_optional_checks(tmp_path):
    runs = Runs(tmp_path)
    checks = (runs.check(), runs.check("build", required=False), runs.check("lint", "failed", required=False))
    assert tally(runs.run(*checks)) == "1 check passed, 1 optional passed, 1 optional did not pass, no tests counted"


def test_a_count_agrees_with_its_noun():
    said = [counted(1, "entry"), counted(0, "entry"), counted(2, "day"), counted(2, "criterion", "criteria")]
    assert said == ["1 entry", "0 entries", "2 days", "2 criteria"]


def test_checks_and_tests_are_counted_apart(tmp_path):
    runs = Runs(tmp_path)
    suite, twin = runs.check(tests=Counts(1204, 0, 1)), runs.check(name="tests@base", tests=Counts(1300))
    assert tally(runs.run(runs.check("lint"))) == "1 check passed"
    assert tally(runs.run(runs.check("lint"), suite, twin)) == "3 checks passed, 1,204 tests passed, 1 test skipped"
    failed = runs.check(status="failed", name="tests@3.9", tests=Counts(1202, 2))
    assert tally(runs.run(suite, failed)) == "1 check passed, 1 check failed, 1,202 tests passed, 2 tests failed"
