from dataclasses import replace

import pytest

from sealrun.ci import circleci, travis
from sealrun.model.ci import Disposition
from tests.ci.gitlab.support import Machine, jobs, needs, running, script


def circle(repo, text, **options):
    return jobs(repo, {".circleci/config.yml": text}, reader=circleci, **options)


def on_travis(repo, text, files=None, **options):
    return jobs(repo, {".travis.yml": text, **(files or {})}, reader=travis, **options)


def dispositions(job):
    return {step.name: step.ruling.disposition if step.ruling else Disposition.RUN for step in job.steps}


def test_circleci_unfolds_matrices_commands_and_parameters(repo):
    found = circle(
        repo,
        r"""
        version: 2.1
        parameters: {flag: {type: string, default: -q}}
        executors:
          python:
            parameters: {tag: {type: string}}
            docker: [{image: "cimg/python:<< parameters.tag >>"}, {image: "redis:8"}]
        commands:
          check:
            parameters: {strict: {type: boolean, default: false}}
            steps:
              - run:
                  name: tests
                  command: pytest << pipeline.parameters.flag >><<# parameters.strict >> -x<</ parameters.strict >> \<<E
                  working_directory: ~/project/sub
              - unless: {condition: << parameters.strict >>, steps: [run: lax]}
        jobs:
          lint: {docker: [{image: "cimg/base:stable"}], steps: [checkout, run: lint]}
          test:
            parameters: {version: {type: string}}
            executor: {name: python, tag: << parameters.version >>}
            steps: [checkout, check: {strict: true}, store_test_results: {path: x}]
          deploy: {machine: true, steps: [run: ship]}
          mac: {macos: {xcode: "16"}, steps: [run: x]}
          unused: {machine: true, steps: [run: x]}
        workflows:
          main:
            jobs:
              - test:
                  requires: [lint]
                  matrix: {parameters: {version: [3.9, 3.10, "3.13"]}, exclude: [{version: 3.9}]}
              - lint
              - mac
              - deploy: {requires: [test], filters: {branches: {only: main}}}
          nightly: {triggers: [schedule: {cron: "0 0 * * *"}], jobs: [lint]}
        """,
    )
    assert running(found) == ["lint", "test@3.10", "test@3.13"]
    test = found["test@3.10"]
    assert (test.image, test.services[0].image, needs(test)) == ("cimg/python:3.10", "redis:8", ["lint"])
    assert script(test, "tests") == "pytest -q -x <<E"
    assert next(step.directory for step in test.steps if step.name == "tests") == "sub"
    assert dispositions(test)["lax"] == dispositions(test)["store_test_results"] == Disposition.NOT_GATING
    assert found["mac"].ruling.gap == "macOS"
    assert {"deploy", "unused", "nightly/lint"} < found.keys()


def test_circleci_orbs_are_unsupported_and_never_dropped(repo):
    found = circle(
        repo,
        """
        version: 2.1
        orbs: {node: circleci/node@5}
        jobs:
          a: {machine: true, steps: [run: before, codecov/upload, run: between, node/install-packages, run: after]}
        workflows: {main: {jobs: [a, node/test]}}
        """,
    )
    steps = dispositions(found["a"])
    assert [name for name in steps if steps[name] == Disposition.RUN] == ["before", "between"]
    assert steps["after"] == steps["codecov/upload"] == found["node/test"].ruling.disposition == Disposition.UNSUPPORTED


def test_circleci_passes_the_workspace_and_bash_env_on(repo, tmp_path):
    found = circle(
        repo,
        """
        version: 2
        jobs:
          make:
            machine: true
            working_directory: /srv/app
            steps: [checkout, run: mkdir out && echo made > out/a, persist_to_workspace: {root: ., paths: [out/*]}]
          use:
            machine: true
            working_directory: /srv/app
            steps:
              - attach_workspace: {at: /srv/app}
              - run: echo "export A=$(cat out/a)" >> $BASH_ENV
              - run: echo $A; false | true
        workflows: {version: 2, main: {jobs: [make, use: {requires: [make]}]}}
        """,
    )
    machine = Machine(repo, tmp_path)
    assert [machine.run(job) for job in found.values()] == [0, 1]
    assert machine.printed == ["made"]
    assert (found["make"].empty, found["use"].empty) == (False, True)


def test_travis_expands_its_matrix_and_stages(repo):
    found = on_travis(
        repo,
        """
        language: python
        python: [3.10, "3.13", pypy3]
        env: {global: [G=1, secure: abc], jobs: [DB=a, DB=b]}
        script: tox
        after_success: coveralls
        jobs:
          exclude: [{python: 3.10, env: DB=b}]
          allow_failures: [{python: "3.13", env: DB=b}]
          include:
            - {os: osx}
            - {stage: docs, script: make docs, if: "NOT type IN (cron, api) AND (branch = main OR tag IS present)"}
            - {stage: deploy, script: make dist, if: tag IS present, deploy: {provider: pypi}}
        """,
        {"requirements.txt": "tox"},
    )
    assert running(found) == ["docs", "test@3.10, DB=a", "test@3.13, DB=a", "test@3.13, DB=b"]
    first = found["test@3.10, DB=a"]
    assert (first.image, script(first)) == (
        "python:3.10",
        "export G=1\nexport DB=a\npip install -r requirements.txt\ntox",
    )
    assert dispositions(first)["after_success"] == found["deploy"].ruling.disposition == Disposition.NOT_GATING
    assert found["test@3.13, DB=b"].optional
    assert found["test@pypy3, DB=a"].ruling.disposition == found["test@osx"].ruling.disposition == Disposition.ELSEWHERE
    assert needs(found["docs"]) == ["test"]


@pytest.mark.parametrize(
    ("text", "file", "image", "expected"),
    [
        ("language: node_js\nnode_js: lts/*", "package.json", "node:lts", "npm install\nnpm test"),
        ("language: node_js\nnode_js: [20]", "yarn.lock", "node:20", "yarn --frozen-lockfile\nyarn test"),
        ("language: go\ngo: 1.22.x", "go.mod", "golang:1.22", "go mod download\ngo test -v ./..."),
        ("language: go\ngo: 1.12.x", "a.go", "golang:1.12", "go get -t ./...\ngo test -v ./..."),
        ("language: rust", "Cargo.toml", "rust:latest", "cargo build --verbose\ncargo test --verbose"),
        ("rvm: [3.3]", "Gemfile", "ruby:3.3", "bundle install --jobs=3 --retry=3\nbundle exec rake"),
    ],
)
def test_travis_has_defaults_for_each_language(repo, text, file, image, expected):
    (job,) = on_travis(repo, text, {file: ""}).values()
    assert (job.image, script(job), job.ruling) == (image, expected, None)


@pytest.mark.parametrize(("install", "code", "printed"), [("X=kept", 1, ["kept yes", "still"]), ("(exit 4)", 4, [])])
def test_travis_runs_the_whole_script_but_stops_at_a_failed_install(repo, tmp_path, install, code, printed):
    text = f"language: minimal\nenv: E=yes\ninstall: ['{install}']\nscript: [echo $X $E, 'false', echo still]"
    machine = Machine(repo, tmp_path)
    assert (machine.run(on_travis(repo, text)["test"]), machine.printed) == (code, printed)


@pytest.mark.parametrize(
    ("more", "file", "folder"),
    [
        ("", "a.go", "/gopath/src/github.com/owner/name"),
        ("go_import_path: example.invalid/a", "a.go", "/gopath/src/example.invalid/a"),
        ("", "go.mod", "/repo"),
    ],
)
def test_travis_builds_go_code_that_is_no_module_under_gopath(repo, tmp_path, more, file, folder):
    text = f"language: go\ninstall: skip\nscript: test -f {file} && test $PWD = $TRAVIS_BUILD_DIR && pwd\n{more}"
    job, machine = on_travis(repo, text, {file: ""}, repository="owner/name")["test"], Machine(repo, tmp_path)
    assert machine.run(replace(job, variables={**job.variables, "HOME": str(tmp_path)})) == 0
    assert machine.printed[0].endswith(folder)


@pytest.mark.parametrize(
    ("text", "services"),
    [
        ("services: mongodb", [("mongo", None)]),
        ("services: [redis, redis-server, memcached]", [("redis", None), ("memcached", None)]),
        ("services: [postgresql]\naddons: {postgresql: 9.6}", [("postgres", "postgres:9.6")]),
        ("services: [mysql, rabbitmq]\naddons: {mariadb: 10.10}", [("mariadb", "mariadb:10.10"), ("rabbitmq", None)]),
    ],
)
def test_travis_servers_become_services(repo, text, services):
    (job,) = on_travis(repo, f"script: x\n{text}").values()
    assert ([(each.name, each.image) for each in job.services], job.ruling) == (services, None)


@pytest.mark.parametrize(
    ("text", "name"),
    [("services: [mysql, couchdb]", "couchdb"), ("services: postgresql\naddons: {postgresql: $V}", "postgresql")],
)
def test_a_travis_server_that_cannot_be_had_is_named(repo, text, name):
    (job,) = on_travis(repo, f"script: x\n{text}").values()
    assert (job.ruling.disposition, job.ruling.reason.split()[2]) == (Disposition.UNSUPPORTED, name)


@pytest.mark.parametrize(
    "text",
    ["language: haskell\nscript: x", "script: x\nservices: [docker]", "script: x\nif: env(A) = b", "script: [x", "- a"],
)
def test_what_is_not_followed_of_travis_is_unsupported(repo, text):
    (job,) = on_travis(repo, text).values()
    assert job.ruling.disposition == Disposition.UNSUPPORTED
    assert job.steps
