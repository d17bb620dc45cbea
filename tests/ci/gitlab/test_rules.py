import pytest

from sealrun.ci.gitlab.conditions import holds
from sealrun.ci.gitlab.errors import Place
from sealrun.ci.gitlab.patterns import from_glob, matcher
from sealrun.model.ci import Disposition
from tests.ci.gitlab.support import jobs, needs, read, running

VARIABLES = {"A": "main", "EMPTY": "", "PATTERN": "/^MA/i", "LONG": "a" * 5000 + "!"}


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("$A", True),
        ("$EMPTY", False),
        ("$UNSET == null && $EMPTY != null && $EMPTY == ''", True),
        ('$UNSET == ""', False),
        ('"main" == $A', True),
        ("$A == 'x' && $UNSET || $A", True),
        ("$A == 'x' && ($UNSET || $A)", False),
        ("$A || $UNSET && $UNSET", True),
        ("$A =~ $PATTERN", True),
        (r"'a/b' =~ /^a\/b$/ && $A !~ /^MA/", True),
        ("$UNSET =~ /.*/", True),
        ("$A =~ $UNSET", False),
        ("$A =~ 'the main one'", True),
        ("!($A == 'x') && !$UNSET", True),
        ("$LONG =~ /^(a+)+$/", False),
    ],
)
def test_expressions(expression, expected):
    assert holds(expression, VARIABLES, Place("ci.yml", 1)) is expected


@pytest.mark.parametrize(
    ("glob", "fits", "misses"),
    [
        ("*.py", ".a.py", "src/a.py"),
        ("**/*.{py,{c,h}pp}", "a.hpp", "src/a.pp"),
        ("src/**/*", "src/a/b/c", "src"),
        ("src/**", "src/a", "src/a/b"),
        ("[!a]?+(.txt", "bc+(.txt", "ac+(.txt"),
        ("{a,b", "{a,b", "a"),
    ],
)
def test_globs(glob, fits, misses):
    matches = matcher(f"^{from_glob(glob)}$")
    assert matches(fits)
    assert not matches(misses)


BOTH = """
    plain: {script: x}
    request: {script: x, rules: [{if: $CI_PIPELINE_SOURCE == "merge_request_event"}]}
    old-request: {script: x, only: [merge_requests]}
    default-branch: {script: x, rules: [{if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH}]}
    not-main: {script: x, except: [main]}
    pattern: {script: x, only: {refs: [/^feat/], variables: [$CI_COMMIT_TAG, $CI]}}
    tag: {script: x, only: [tags]}
    nightly: {script: x, rules: [{if: $CI_PIPELINE_SOURCE == "schedule"}]}
    either: {script: x, rules: [{if: $CI_MERGE_REQUEST_IID, allow_failure: true}, {when: on_success}]}
    """


def test_the_jobs_of_both_pipelines_run_once_each_in_their_strictest_form(repo):
    on_main, on_branch = jobs(repo, BOTH), jobs(repo, None, branch="feature")
    assert running(on_main) == ["default-branch", "either", "old-request", "plain", "request"]
    assert running(on_branch) == ["either", "not-main", "old-request", "pattern", "plain", "request"]
    assert not on_branch["either"].optional
    assert on_branch["request"].variables["CI_MERGE_REQUEST_SOURCE_BRANCH_NAME"] == "feature"
    assert "CI_COMMIT_BRANCH" not in on_branch["request"].variables
    assert on_main["tag"].ruling.disposition == Disposition.NOT_GATING
    assert on_main["tag"].steps


def test_workflow_rules_choose_the_pipeline_and_set_variables(repo):
    text = """
        variables: {MODE: global}
        workflow: {rules: [{if: $CI_MERGE_REQUEST_ID, variables: {MODE: workflow}}]}
        a: {script: x, rules: [{if: $MODE == "workflow", variables: {OWN: rule}}], variables: {OWN: job}}
        b: {script: x}
        """
    found = jobs(repo, text)
    assert running(found) == ["a", "b"]
    assert found["a"].env == ({"MODE": "workflow", "OWN": "rule"},)
    assert running(jobs(repo, text.replace("$CI_MERGE_REQUEST_ID", "$CI_COMMIT_TAG"))) == []


def test_a_project_that_never_names_merge_requests_is_not_rejected_for_their_pipeline(repo):
    found = jobs(repo, "a: {script: x}\nb: {script: x, needs: [a], rules: [{when: always}]}")
    assert running(found) == ["a", "b"]


def test_an_overlong_glob_neither_stalls_nor_skips_its_job(repo):
    found = jobs(repo, f"a: {{script: x, rules: [{{exists: ['{'**/' * 10_000}']}}]}}")
    assert found["a"].ruling.disposition == Disposition.UNSUPPORTED
    assert "more than 1,000 characters" in found["a"].ruling.reason


def test_changes_filter_only_against_a_base(repo):
    files = {
        ".gitlab-ci.yml": """
            variables: {FOLDER: src}
            code: {script: x, rules: [{changes: [$FOLDER/**/*.py]}]}
            unless-docs: {script: x, rules: [{changes: {paths: [docs/*]}, when: never}, {when: on_success}]}
            old: {script: x, except: {changes: [docs/*]}}
            there: {script: x, rules: [{exists: ["**/*.py"]}]}
            absent: {script: x, rules: [{exists: ["*.py"]}]}
            """,
        "src/a.py": "",
    }
    assert running(jobs(repo, files)) == ["code", "old", "there", "unless-docs"]
    assert running(jobs(repo, None, changed=("docs/a.md",))) == ["there"]
    assert running(jobs(repo, None, changed=("x", "src/a.py"))) == ["code", "old", "there", "unless-docs"]


def test_stages_needs_and_when(repo):
    found = jobs(
        repo,
        """
        last: {stage: .post, script: x}
        first: {stage: .pre, script: x}
        build: {stage: build, script: x, allow_failure: {exit_codes: [3, 4]}}
        gone: {stage: build, script: x, only: [tags]}
        by-hand: {stage: build, script: x, when: manual}
        test: {script: x, needs: [build, {job: gone, optional: true}]}
        early: {script: x, needs: [], when: delayed, start_in: 1 day}
        rescue: {script: x, when: on_failure}
        after-hand: {script: x, needs: [by-hand]}
        windows: {script: x, tags: [saas-windows-medium-amd64]}
        """,
    )
    assert running(found) == ["build", "early", "first", "last", "rescue", "test"]
    assert (needs(found["test"]), needs(found["early"]), needs(found["rescue"])) == (["build"], [], ["build", "first"])
    assert needs(found["last"]) == ["build", "early", "first", "rescue", "test"]
    assert [found[name].condition for name in ("test", "rescue", "last")] == ["", "failure()", "!failure()"]
    assert (found["build"].optional, found["build"].tolerated_exits) == (False, (3, 4))
    assert found["windows"].ruling.gap == "Windows"
    order = [job.group for job in found.values()]
    assert all(order.index(need) < order.index(job.group) for job in found.values() for need in job.awaited)


def test_a_blocking_manual_job_holds_back_later_stages_unless_one_is_forced(repo):
    text = """
        gate: {stage: build, script: x, rules: [{when: manual}]}
        release: {stage: build, script: x, only: [tags]}
        test: {script: x}
        check: {script: x, needs: [release], only: [tags]}
        """
    assert running(jobs(repo, text)) == []
    assert running(jobs(repo, None, forced="test")) == ["test"]
    assert running(jobs(repo, None, forced="gate")) == ["gate"]
    forced = jobs(repo, None, forced=".gitlab-ci.yml:check")
    assert (running(forced), needs(forced["check"])) == (["check", "release"], ["release"])


def test_a_need_that_hangs_on_a_variable_of_the_projects_settings_is_no_rejection(repo):
    found = jobs(repo, "a: {script: x, rules: [{if: $TOKEN}]}\nb: {script: x, needs: [a]}")
    assert found["b"].ruling.disposition == Disposition.UNSUPPORTED
    assert "$TOKEN" in found["b"].ruling.reason


def test_a_matrix_gives_variables_images_and_rules_to_each_cell(repo):
    found = jobs(
        repo,
        """
        test:
          image: $CI_DEPENDENCY_PROXY_GROUP_IMAGE_PREFIX/python:$V
          script: x
          rules: [{if: $DB != "b" || $V == "3.13"}]
          parallel: {matrix: [{V: ["3.12", "3.13"], DB: [a, b]}]}
        """,
    )
    assert running(found) == ["test@3.12, a", "test@3.13, a", "test@3.13, b"]
    last = found["test@3.13, b"]
    assert (last.image, last.matrix) == ("python:3.13", {"V": "3.13", "DB": "b"})
    assert [last.variables[f"CI_{name}"] for name in ("JOB_NAME", "NODE_INDEX")] == ["test: [3.13, b]", "4"]


def test_services(repo):
    found = jobs(
        repo,
        """
        variables: {POSTGRES_PASSWORD: secret, REPORT: x}
        a:
          script: x
          services: ["postgres:17", {name: "example.com:5000/team/cache:1", alias: "one, two", variables: {K: $REPORT}}]
        b: {script: x, services: ["docker:27-dind"]}
        c: {script: x, image: "$REGISTRY/ci"}
        """,
    )
    postgres, cache = found["a"].services
    assert (postgres.name, postgres.env["POSTGRES_PASSWORD"], postgres.awaited) == ("postgres", "secret", (5432,))
    assert (cache.name, *cache.aliases) == ("one", "two", "example.com-team-cache", "example.com__team__cache")
    assert cache.env["K"] == "x"
    assert "Docker engine" in found["b"].ruling.reason
    assert "$REGISTRY" in found["c"].ruling.reason


def test_cells_that_wait_for_their_own_job_are_unsupported_and_never_hang(repo):
    text = """
        a:
          script: x
          parallel: {matrix: [{N: [one, two]}]}
          rules: [{if: $N == "two", needs: ["a: [one]"]}, {when: on_success}]
        """
    assert jobs(repo, text)["pipeline"].ruling.disposition == Disposition.UNSUPPORTED


def test_the_projects_variables_outrank_the_files_and_unstated_ones_are_named(repo):
    text = """
        variables: {DEPTH: shallow}
        slow: {script: make, rules: [if: $SLOW == "yes" && $CI_COMMIT_TAG == null]}
        deep: {script: make, rules: [if: $DEPTH == "deep"]}
    """
    assert read(repo, text).notes[0].endswith("sets them: SLOW.")
    assert (running(jobs(repo, None)), read(repo, None, variables={"SLOW": ""}).notes) == ([], ())
    found = jobs(repo, None, variables={"SLOW": "yes", "DEPTH": "deep"})
    assert (running(found), found["slow"].env[0]["DEPTH"]) == (["deep", "slow"], "deep")
