"""The scripts that the reader writes, run by a real shell."""

import json

import pytest

from sealrun.model.ci import Disposition
from tests.ci.gitlab.support import Machine, jobs, needs, read, running, script


@pytest.fixture
def machine(repo, tmp_path):
    return Machine(repo, tmp_path)


@pytest.mark.parametrize(
    ("entries", "code"),
    [
        (["exit 7"], 7),
        (["(exit 7)", "true"], 7),
        (["false | true", "true"], 1),
        (["false\ntrue"], 1),
        (["false && true", "! true", "true"], 0),
        (["true", "false && true"], 1),
        (["! true"], 1),
        (["set +e", "false", "exit $?"], 0),
        (["cat", "read line || exit 5"], 5),
        (["if true; then", "exit 3", "fi"], 3),
        (["cat <<'END' | grep -c '$x'\n$x\nEND", "[[ $# == 0 ]]"], 0),
    ],
)
def test_entries_fail_as_under_gitlabs_runner(repo, machine, entries, code):
    assert machine.run(jobs(repo, f"a: {{script: {json.dumps(entries)}}}")["a"]) == code


def test_the_runners_flag_makes_every_entry_count(repo, machine):
    text = "a: {script: ['! true', 'true'], variables: {FF_ENABLE_BASH_EXIT_CODE_CHECK: 'true'}}"
    assert machine.run(jobs(repo, text)["a"]) == 1


def test_one_shell_runs_before_script_and_script_and_another_after_script(repo, machine):
    text = """
        variables: {A: "${B}-$$B-$UNSET", B: $CI_JOB_NAME, RAW: {value: $B, expand: false}}
        a:
          before_script: [X=set]
          script: [echo $X $A $RAW, exit 2]
          after_script: ['echo "[$X]" $CI_JOB_STATUS', exit 9]
        """
    assert machine.run(jobs(repo, text)["a"]) == 2
    assert machine.printed == ["set a-$B- $B", "[] failed"]


def test_artifacts_caches_and_dotenv_reach_the_jobs_that_ask_for_them(repo, machine):
    found = jobs(
        repo,
        """
        variables: {NAME: global, URL: "http://$NAME:$$1/$CI_JOB_NAME"}
        default: {cache: {key: $CI_COMMIT_REF_SLUG, paths: [modules/, .cache/pip]}}
        .list: {script: ["find . -name .git -prune -o -type f -print | LC_ALL=C sort | xargs", echo $URL]}
        build:
          stage: build
          script:
            - mkdir -p out/deep modules .cache/pip
            - touch out/a "out/deep/b.o" x.log other modules/m .cache/pip/p
            - printf 'NAME = from dotenv \\r\\nnot a variable' > build.env
          artifacts:
            paths: [$CI_PROJECT_DIR/out/, "*.log", missing]
            exclude: ["out/**/*.o"]
            reports: {dotenv: build.env}
        cells:
          stage: build
          cache: []
          parallel: {matrix: [{N: [one, two]}]}
          script: [touch $N, exit 1]
          allow_failure: true
          artifacts: {untracked: true, when: on_failure}
        all: {extends: .list}
        none: {extends: .list, dependencies: [], cache: []}
        some: {extends: .list, cache: [], needs: [{job: cells, parallel: {matrix: [{N: two}]}}]}
        """,
    )
    printed = {}
    for name, job in found.items():
        assert machine.run(job) == name.startswith("cells"), machine.output
        printed[name] = machine.printed
    assert printed["all"] == ["./.gitlab-ci.yml ./modules/m ./one ./out/a ./two ./x.log", "http://from dotenv:$1/all"]
    assert printed["none"] == ["./.gitlab-ci.yml", "http://global:$1/none"]
    assert printed["some"] == ["./.gitlab-ci.yml ./two", "http://global:$1/some"]
    assert [step.name for step in found["all"].steps] == ["restore artifacts", "script"]


def test_an_image_that_a_dotenv_report_names_is_read_after_that_job(repo, machine):
    text = """
        pick: {stage: build, script: echo V=3.12 > v.env, artifacts: {reports: {dotenv: v.env}}}
        test: {image: "python:$V", script: x}
        """
    found = jobs(repo, text)
    assert found["test"].pending
    machine.run(found["pick"])
    again = jobs(repo, None, finished=machine.finished)["test"]
    assert (again.pending, again.image) == (False, "python:3.12")


def test_a_child_pipeline_counts_only_with_a_strategy(repo):
    found = jobs(
        repo,
        {
            ".gitlab-ci.yml": """
                variables: {MODE: parent}
                build: {stage: build, script: x}
                waited: {trigger: {include: child.yml, strategy: depend}}
                loose: {trigger: {include: [{local: child.yml}], forward: {yaml_variables: false}}}
                other: {trigger: group/other}
                last: {stage: deploy, script: x}
                """,
            "child.yml": """
                variables: {MODE: child}
                one: {stage: build, script: x, rules: [{if: $CI_PIPELINE_SOURCE == "parent_pipeline"}]}
                two: {script: x}
                """,
        },
    )
    assert [found[name].env[0]["MODE"] for name in ("waited/one", "loose/one")] == ["parent", "child"]
    assert [found[name].optional for name in ("waited/two", "loose/two")] == [False, True]
    assert (needs(found["waited/one"]), needs(found["waited/two"])) == (["build"], ["waited/one"])
    assert (needs(found["waited"]), needs(found["loose"])) == (["build", "waited/one", "waited/two"], ["build"])
    assert needs(found["last"]) == ["build", "loose", "waited"]
    assert found["other"].ruling.disposition == Disposition.ELSEWHERE


def test_a_child_keeps_the_jobs_that_only_the_branchs_pipeline_gives_it(repo):
    files = {
        ".gitlab-ci.yml": "t: {trigger: {include: c.yml}, rules: [{changes: [src/*]}]}",
        "c.yml": "plain: {script: x}\nrequest: {script: x, rules: [{if: $CI_MERGE_REQUEST_ID}]}",
    }
    assert running(jobs(repo, files, branch="feature")) == ["t", "t/plain", "t/request"]


@pytest.mark.parametrize("written", ["made: {script: echo generated}", "made: {scrip: x}"])
def test_a_generated_child_pipeline_is_read_from_its_artifact(repo, machine, written):
    text = f"""
        make: {{stage: build, script: ["echo '{written}' > child.yml"], artifacts: {{paths: [child.yml]}}}}
        run: {{trigger: {{include: [{{artifact: child.yml, job: make}}], strategy: mirror}}}}
        """
    found = jobs(repo, text)
    assert found["run"].pending
    machine.run(found["make"])
    again = jobs(repo, None, finished=machine.finished)
    if "generated" in written:
        assert script(again["run/made"]) == "echo generated"
    else:
        assert machine.run(again["run"]) == 1
        assert "child.yml:1" in machine.output


def test_a_broken_child_that_is_committed_is_a_rejection(repo):
    (rejection,) = read(repo, {".gitlab-ci.yml": "t: {trigger: {include: c.yml}}", "c.yml": "a: {}"}).rejections
    assert rejection.path == "c.yml"


def test_publishing_is_listed_but_not_run(repo):
    found = jobs(repo, "pages: {script: x}\nr: {script: x, release: {tag_name: v}, variables: {GIT_STRATEGY: none}}")
    assert [(step.name, bool(step.ruling)) for job in found.values() for step in job.steps] == [
        ("script", False),
        ("pages", True),
        ("script", False),
        ("release", True),
    ]
    assert found["r"].empty
