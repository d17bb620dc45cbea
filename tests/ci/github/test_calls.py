from sealrun.ci.reading import Finished
from sealrun.model.ci import Disposition

CALLED = """
    on:
      workflow_call:
        inputs:
          version: {type: string, default: "${{ github.ref_name }}"}
          fast: {type: boolean}
          count: {type: number, default: 2}
        secrets: {key: }
        outputs:
          made: {value: "${{ jobs.build.outputs.made }}"}
    jobs:
      build: {runs-on: x, steps: [run: make]}
      test: {runs-on: x, needs: build, if: "!inputs.fast", steps: [run: make test]}
"""
FILES = {".github/workflows/called.yml": CALLED}


def caller(*lines):
    call = "".join(f"    {line}\n" for line in ("uses: ./.github/workflows/called.yml", *lines))
    return f"on: push\njobs:\n  first: {{runs-on: x, steps: [run: make]}}\n  call:\n{call}"


def test_a_called_workflow_appears_only_through_its_caller(project):
    text = caller("needs: first", "with: {FAST: true}", "secrets: {key: '${{ secrets.A || secrets.B }}'}")
    jobs = project.jobs(text + "  last: {runs-on: x, needs: call}\n", FILES)
    assert list(jobs) == ["first", "call/build", "call/test", "call", "last"]
    build, call = jobs["call/build"], jobs["call"]
    assert build.contexts["inputs"] == {"version": "main", "fast": True, "count": 2}
    assert (build.after, build.needs) == (("ci.yml:first",), {})
    assert build.secrets == {"key": "${{ secrets.A || secrets.B }}"}
    assert build.source == ".github/workflows/called.yml:11"
    assert jobs["call/test"].ruling.disposition is Disposition.NOT_GATING
    assert (call.gathers, call.outputs) == (True, {"made": "${{ jobs.build.outputs.made }}"})
    assert call.needs == {"build": "ci.yml:call/build", "test": "ci.yml:call/test"}


def test_the_cells_of_a_caller_share_groups_unless_their_jobs_read_one_another(project):
    text = caller("strategy: {matrix: {v: [1, 2]}}", "with: {version: '${{ matrix.v }}'}")
    jobs = project.jobs(text, FILES)
    assert list(jobs)[1:] == ["call/build@1", "call/build@2", "call/test@1", "call/test@2", "call@1", "call@2"]
    job = jobs["call/test@2"]
    assert (job.matrix, job.contexts.get("matrix"), job.contexts["inputs"]["version"]) == ({"v": 2}, None, "2")
    reading = CALLED.replace("!inputs.fast", "needs.build.outputs.made")
    jobs = project.jobs(files={".github/workflows/called.yml": reading})
    assert jobs["call/[2]/test@2"].needs == {"build": "ci.yml:call/[2]/build"}
    assert jobs["call/[2]/test@2"].family == "ci.yml:call/test"


def test_called_jobs_wait_for_what_their_caller_reads(project):
    text = caller(
        "needs: first", "if: always() && needs.first.outputs.v", "with: {version: '${{ needs.first.outputs.v }}'}"
    )
    assert [name for name, job in project.jobs(text, FILES).items() if job.pending] == [
        "call/build",
        "call/test",
        "call",
    ]
    build = project.jobs(finished={"ci.yml:first": Finished("failure", {"v": "9"})})["call/build"]
    assert (build.pending, build.ruling, build.after, build.contexts["inputs"]["version"]) == (False, None, (), "9")
    skipped = project.jobs(finished={"ci.yml:first": Finished("success")})
    assert [name for name, job in skipped.items() if job.ruling] == ["call/build", "call/test", "call"]


def test_a_remote_workflow_calls_its_own_files_and_hands_secrets_on(project):
    outer = """
        on: {workflow_call: {secrets: {token: }}}
        jobs:
          inner: {uses: ./.github/workflows/called.yml, secrets: {key: "x-${{ secrets.token }}"}}
    """
    project.publish("acme/ci", FILES | {".github/workflows/outer.yml": outer})
    jobs = project.jobs("""
        on: push
        jobs:
          call:
            uses: acme/ci/.github/workflows/outer.yml@v1
            secrets: {token: "${{ secrets[format('{0}_TOKEN', github.ref_name)] }}"}
          lost: {uses: acme/gone/.github/workflows/x.yml@v1}
    """)
    build = jobs["call/inner/build"]
    assert build.source == "acme/ci/.github/workflows/called.yml@v1:11"
    assert build.secrets == {"key": "x-${{ secrets.main_TOKEN }}"}
    assert jobs["lost"].ruling.disposition is Disposition.UNSUPPORTED
    assert "acme/gone cannot be fetched" in jobs["lost"].ruling.reason


def test_a_called_job_can_be_forced(project):
    text = caller().replace("push", "release")
    assert project.running(text, FILES, forced="ci.yml:call/build") == ["call/build", "call"]
    assert project.running(forced="call") == ["call/build", "call/test", "call"]


def test_calls_that_multiply_without_end_are_refused(project, monkeypatch):
    monkeypatch.setattr("sealrun.ci.github.library.MAX_JOBS", 1000)

    def level(on, number):
        return f"on: {on}\njobs:\n" + "".join(f"  j{n}: {{uses: ./.github/workflows/{number}.yml}}\n" for n in range(9))

    files = {f".github/workflows/{number}.yml": level("workflow_call", number + 1) for number in range(7)}
    files[".github/workflows/7.yml"] = "on: workflow_call\njobs: {a: {runs-on: windows}}"
    assert "1,000 jobs" in project.jobs(level("push", 0), files)["workflow"].ruling.reason
