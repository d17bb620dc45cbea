import json

import pytest

from sealrun.ci.reading import Finished
from sealrun.model.ci import Disposition
from sealrun.model.workspace import REPO


def test_a_matrix_with_includes_excludes_and_objects(project):
    jobs = project.jobs("""
        on: push
        jobs:
          t:
            runs-on: x
            continue-on-error: ${{ matrix.shaky }}
            strategy:
              matrix:
                python: [3.9, "3.10"]
                db: [{name: pg, flags: [a]}, {name: lite}]
                exclude: [{python: "3.9", db: {name: PG}}]
                include:
                  - {extra: 1}
                  - {db: {name: lite}, extra: 2}
                  - {python: dev, shaky: true}
                  - {python: dev, shaky: true}
            steps: [run: make]
    """)
    assert {job.cell: (job.matrix.get("extra"), job.optional) for job in jobs.values()} == {
        "3.9, lite": (2, False),
        "3.10, pg, a": (1, False),
        "3.10, lite": (2, False),
        "dev, true": (None, True),
        "dev, true #2": (None, True),
    }
    contexts = jobs["t@3.10, pg, a"].contexts
    assert contexts["matrix"]["db"] == {"name": "pg", "flags": ["a"]}
    assert (contexts["strategy"]["job-index"], contexts["strategy"]["job-total"]) == (1, 5)


@pytest.mark.parametrize(("processor", "arm"), [("x64", "arm64"), ("arm64", None)])
def test_other_systems_and_processors_are_elsewhere(project, processor, arm):
    text = """
        on: push
        jobs:
          t:
            runs-on: ${{ matrix.on }}
            strategy:
              matrix:
                on: [ubuntu-22.04, [self-hosted, darwinian], windows-11-arm, {labels: macOS-14}, linux-s390x,
                     ubuntu-24.04-arm]
            steps: [run: make]
    """
    jobs = project.jobs(text, processor=processor)
    assert [job.ruling and job.ruling.gap for job in jobs.values()] == [None, None, "Windows", "macOS", "s390x", arm]


def test_only_conditions_that_no_result_can_satisfy_are_settled(project):
    text = """
        on: pull_request
        jobs:
          first: {runs-on: x, steps: [run: make]}
          never: {runs-on: x, needs: first, if: "needs.first.outputs.a && github.event_name == 'push'"}
          alarm: {runs-on: x, needs: first, if: failure()}
          maybe: {runs-on: x, needs: FIRST, if: needs.first.outputs.a}
          behind: {runs-on: x, needs: never}
          anyway: {runs-on: x, needs: never, if: always()}
          further: {runs-on: x, needs: anyway}
    """
    assert project.running(text) == ["first", "maybe", "anyway"]
    maybe = project.jobs()["maybe"]
    assert (maybe.condition, maybe.needs) == ("needs.first.outputs.a", {"first": "ci.yml:first"})


def test_a_computed_matrix_waits_for_its_job(project):
    text = """
        on: push
        jobs:
          list: {runs-on: x, steps: [run: make]}
          t:
            needs: list
            if: needs.list.outputs.all != '[]'
            runs-on: x
            strategy:
              matrix:
                v: ${{ fromJSON(needs.list.outputs.all) }}
            steps: [run: make]
    """

    def after(result, **outputs):
        jobs = project.jobs(finished={"ci.yml:list": Finished(result, outputs)})
        assert not any(job.pending for job in jobs.values())
        return {name: job.ruling and job.ruling.disposition for name, job in jobs.items() if name != "list"}

    waiting = project.jobs(text)["t"]
    assert (waiting.pending, len(waiting.steps), "matrix" in json.dumps(waiting.contexts)) == (True, 1, False)
    assert after("success", all="[1, 2]") == {"t@1": None, "t@2": None}
    assert after("success", all="[]") == after("failure") == {"t": Disposition.NOT_GATING}
    assert after("success", all="oops") == {"t": Disposition.UNSUPPORTED}


def test_contexts_variables_and_settings(project):
    text = """
        name: CI
        on: pull_request
        env: {A: 1.50, B: }
        defaults: {run: {shell: sh, working-directory: src}}
        jobs:
          t:
            runs-on: ubuntu-22.04
            timeout-minutes: 1.5
            container: {image: "docker://node:${{ 20 }}", env: {C: "${{ secrets.C }}"}}
            env: ${{ fromJSON('{"D":"${{"}') }}
            defaults: {run: {shell: bash}}
            outputs: {o: "${{ steps.s.outputs.o }}"}
            steps: [run: make, {run: make, working-directory: docs}]
    """
    job = project.jobs(text, repository="a/b", branch="topic", base="f" * 40, pull_request=7)["t"]
    github = json.loads(json.dumps(job.contexts))["github"]
    assert (github["ref"], github["head_ref"], github["workspace"]) == ("refs/pull/7/merge", "topic", REPO)
    assert json.loads(job.files[job.variables["GITHUB_EVENT_PATH"]]) == github["event"]
    assert github["event"]["pull_request"]["base"]["sha"] == "f" * 40
    expected = {"CI": "true", "GITHUB_JOB": "t", "GITHUB_WORKFLOW": "CI", "RUNNER_OS": "Linux", "ImageOS": "ubuntu22"}
    assert job.variables.items() >= expected.items()
    assert job.env == ({"C": "${{ secrets.C }}"}, {"A": "1.5", "B": ""}, {"D": "${{ '${{' }}"})
    assert (job.image, job.timeout, job.outputs) == ("node:20", 90, {"o": "${{ steps.s.outputs.o }}"})
    assert [(step.shell, step.directory) for step in job.steps] == [("bash", "src"), ("bash", "docs")]


def test_a_containers_options_set_variables_or_leave_a_doubt(project):
    jobs = project.jobs("""
        on: push
        jobs:
          plain:
            runs-on: x
            container: {image: node, options: "--user root -e A=${{ 1 }} --env='B=b c' -e C=old", env: {C: new}}
          mounted: {runs-on: x, container: {image: node, volumes: ["data:/data"], options: --cap-add=SYS_ADMIN}}
    """)
    assert (jobs["plain"].env, jobs["plain"].doubt) == (({"A": "1", "B": "b c", "C": "new"},), "")
    assert "volumes" in jobs["mounted"].doubt and "--cap-add" in jobs["mounted"].doubt


def test_services(project):
    jobs = project.jobs("""
        on: push
        env: {WORD: swordfish}
        jobs:
          t:
            runs-on: x
            strategy: {matrix: {image: ["postgres:16", ""]}}
            services:
              db:
                image: ${{ matrix.image }}
                env: {POSTGRES_PASSWORD: "${{ env.WORD }}", PGPORT: 5432}
                ports: ["15432:5432"]
                options: --health-cmd pg_isready
          host:
            runs-on: x
            services: {db: {image: redis, options: --privileged}}
    """)
    [service] = jobs["t@postgres:16"].services
    assert service.env == {"POSTGRES_PASSWORD": "swordfish", "PGPORT": "5432"}
    assert service.health[-1] == "pg_isready"
    assert jobs["t@postgres:16"].contexts["job"]["services"]["db"]["ports"] == {"5432": "15432"}
    assert jobs["t@default"].services == ()
    assert jobs["host"].ruling.disposition is Disposition.UNSUPPORTED
    assert "privileged" in jobs["host"].ruling.reason


def test_a_job_with_no_checkout_starts_empty_if_another_has_one(project):
    text = "on: push\njobs:\n  bare: {runs-on: x, steps: [run: ls]}\n"
    assert not project.jobs(text)["bare"].empty
    text += "  full: {runs-on: x, steps: [uses: actions/checkout@v4]}\n  unread: {runs-on: x, steps: [uses: a/b@v1]}\n"
    assert [name for name, job in project.jobs(text).items() if job.empty] == ["bare"]


def test_a_matrix_that_is_costly_to_unfold_is_unsupported(project):
    axes = ", ".join(f"a{number}: [0, 1]" for number in range(40))
    text = f"on: push\njobs:\n  t:\n    runs-on: x\n    strategy: {{matrix: {{{axes}, exclude: [a0: 0]}}}}\n"
    assert "sealrun's limit" in project.jobs(text)["t"].ruling.reason
