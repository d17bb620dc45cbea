"""Whole pipelines, in the real engine."""

import pytest

pytestmark = pytest.mark.engine


def outcomes(done):
    statuses = {check["id"]: check["status"] for check in done.json["checks"]}
    return {
        each["job"].partition(":")[2]: statuses[each["check"]]
        for each in done.json["ci"]
        if each["step"] == "script" and each["disposition"] == "run"
    }


def test_files_variables_and_a_generated_childs_failure_travel_through_a_pipeline(repo):
    repo.commit(
        {
            ".gitlab-ci.yml": """
                variables: {URL: "db://$HOST"}
                loose: {stage: .pre, trigger: {include: loose.yml}}
                make:
                  stage: build
                  script: [echo HOST=made > make.env, cp template.yml child.yml, exit 3]
                  allow_failure: {exit_codes: 3}
                  artifacts: {paths: [child.yml], when: always, reports: {dotenv: make.env}}
                use:
                  variables: {GIT_STRATEGY: none}
                  script: ['test "$URL $(ls)" = "db://made child.yml"']
                child: {stage: deploy, trigger: {include: [{artifact: child.yml, job: make}], strategy: depend}}
                """,
            "loose.yml": "ignored: {script: [exit 1]}",
            "template.yml": "generated: {script: ['test $URL != db://made']}",
        }
    )
    done = repo.run()
    assert outcomes(done) == {"loose/ignored": "failed", "make": "failed", "use": "passed", "child/generated": "failed"}
    assert [check["required"] for check in done.json["checks"] if check["status"] == "failed"].count(True) == 1
    assert done.json["verdict"] == "fail", done


@pytest.mark.slow
@pytest.mark.parametrize(
    "files",
    [
        {".travis.yml": "language: minimal\nenv: [CODE=0, CODE=1]\nscript: [exit $CODE]"},
        {
            ".circleci/config.yml": """
                version: 2.1
                jobs:
                  make:
                    machine: true
                    steps: [checkout, run: echo 1 > ~/project/code, persist_to_workspace: {root: ., paths: [code]}]
                  use:
                    machine: true
                    steps:
                      - attach_workspace: {at: .}
                      - run: echo "export CODE=$(cat code)" >> $BASH_ENV
                      - run: exit $CODE
                workflows: {main: {jobs: [make, use: {requires: [make]}]}}
                """
        },
    ],
    ids=["travis", "circleci"],
)
def test_a_failure_in_another_services_ci_fails_the_run(repo, files):
    done = repo.commit(files).run()
    assert [check["exit_code"] for check in done.json["checks"] if check["status"] != "passed"] == [1], done
    assert done.json["verdict"] == "fail"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("service", "script"),
    [
        ("postgresql", "psql -U postgres -c 'create database shop' && psql -p 5433 shop -c 'select 1' && psql -c ''"),
        ("mysql", "mysql -e 'create database shop' && mysql -u travis -h 127.0.0.1 shop -e 'create table a (b int)'"),
    ],
)
def test_travis_servers_have_its_users_and_need_no_options(repo, service, script):
    done = repo.commit({".travis.yml": f'language: minimal\nservices: {service}\nscript: "{script} && exit 7"'}).run()
    assert [(check["status"], check["exit_code"]) for check in done.json["checks"]] == [("failed", 7)], done
