import codecs

import pytest

from sealrun.ci.github.document import MAX_BYTES, load
from sealrun.model.ci import Disposition

JOB = "on: push\njobs:\n  a:\n    runs-on: ubuntu-latest\n"
STEPS = JOB + "    steps:\n      - run: make\n"
CALLED = """
    on:
      workflow_call:
        inputs:
          level: {type: number, required: true}
        secrets:
          key: {required: true}
    jobs:
      b: {runs-on: x, permissions: {issues: write}, steps: [run: make]}
"""
CALL = "on: push\njobs:\n  a:\n    uses: ./.github/workflows/called.yml\n"
PASSED = "    with: {level: 1}\n    secrets: inherit\n"

REJECTED = [
    ("", 1, "is empty"),
    (STEPS + "\t- run: x\n", 7, "not tabs"),
    (STEPS + "---\na: b\n", 7, "second YAML document"),
    (STEPS + "      - *nothing\n", 7, "names no anchor"),
    (STEPS + "        RUN: again\n", 7, "given twice"),
    (STEPS + "        <<: {name: x}\n", 7, "merge key"),
    (STEPS + "        shel: bash\n", 7, "did you mean `shell`"),
    (STEPS + "        uses: a/b@v1\n", 7, "`uses` is not a valid key"),
    (STEPS + "      - name: nothing\n", 7, "`run` or `uses` is missing"),
    (STEPS + "        continue-on-error: yes\n", 7, "true or false"),
    (STEPS + "        if: secrets.A\n", 7, "`secrets` is not available"),
    (STEPS + "        shell: ${{ matrix.shell }}\n", 7, "`matrix` is not available"),
    (STEPS + "        name: ${{ always() }}\n", 7, "`always()` is not available"),
    (STEPS + "        name: ${{ github.ref ==  }}\n", 7, "unexpected end"),
    (STEPS + "        name: ${{ 1 }}" + "x" * 22_000 + "\n", 7, "shorter than"),
    (STEPS + "        id: x\n      - {id: X, run: y}\n", 8, "two steps"),
    (STEPS + "      - uses: actions/checkout\n", 7, "@ref"),
    (STEPS + "    if: env.A\n", 7, "`env` is not available"),
    (STEPS + "    needs:\n      - b\n", 8, "no such job"),
    (STEPS + "    needs: a\n", 7, "circle"),
    (STEPS + "    permissions: {content: read}\n", 7, "did you mean `contents`"),
    (STEPS + "    strategy:\n      matrix:\n        a: []\n", 9, "at least one value"),
    (STEPS + "    strategy: {matrix: {a: [1], exclude: [b: 1]}}\n", 7, "names `b`"),
    (STEPS + f"    strategy: {{matrix: {{a: {[*range(17)]}, b: {[*range(16)]}}}}}\n", 7, "256"),
    (STEPS.replace("    runs-on: ubuntu-latest\n", ""), 4, "`runs-on` or `uses` is missing"),
    (STEPS.replace("  a:", "  1a:"), 3, "cannot be an id"),
    (STEPS.replace("push", "pull-request"), 1, "name of an event"),
    (STEPS.replace("push", "{push: {paths: [a], paths-ignore: [b]}}"), 1, "not both"),
    (STEPS.replace("push", "{schedule: [cron: '0 24 * * *']}"), 1, "five fields"),
    (STEPS + "env: " + "[" * 60 + "]" * 60, 7, "nested"),
    (CALL.replace("called", "absent"), 4, "no workflow"),
    (CALL.replace("called", "ci"), 4, "no `workflow_call`"),
    (CALL.replace("called", "ci").replace("push", "[push, workflow_call]"), 4, "10 deep"),
    (CALL + "    secrets: inherit\n", 4, "requires `level`"),
    (CALL + "    with: {level: 1}\n", 4, "requires `key`"),
    (CALL + "    with: {level: high}\n", 5, "a number"),
    (CALL + "    with: {level: 1, other: 2}\n", 5, "not among the inputs"),
    (CALL + PASSED + "    permissions: read-all\n", 3, "issues: write"),
]


@pytest.mark.parametrize(("text", "line", "cause"), REJECTED, ids=[cause for _, _, cause in REJECTED])
def test_what_github_rejects_is_named_with_its_line(project, text, line, cause):
    reading = project.read(text, {".github/workflows/called.yml": CALLED})
    [rejection] = reading.rejections
    assert (rejection.path, rejection.line) == (".github/workflows/ci.yml", line)
    assert cause in rejection.message


def test_a_rejected_file_leaves_the_others_to_run(project):
    reading = project.read("on: [", {".sealrun/workflows/ci.yml": STEPS, ".github/workflows/old/x.yml": "["})
    assert [each.path for each in reading.rejections] == [".github/workflows/ci.yml"]
    assert [job.group for job in reading.jobs] == [".sealrun/workflows/ci.yml:a"]


def test_scalars_follow_the_core_schema():
    assert load(b"on: [yes, 3.10, '3.10', 010, 0x1f, 1e3, 1_000, ~, True, 2020-01-01, 1:30, !!str 1, a\x1bb]") == {
        "on": ["yes", 3.1, "3.10", 10, 31, 1000.0, "1_000", None, True, "2020-01-01", "1:30", "1", "a\x1bb"]
    }


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_with_anchors(project, encoding):
    text = JOB + "    steps:\n      - &step\n        run: |\n          echo é\n          make\n      - *step\n"
    data = text.replace("\n", "\r\n").encode(encoding)
    assert data.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16))
    assert [step.script for step in project.jobs(data)["a"].steps] == ["echo é\nmake\n"] * 2


def test_a_file_of_the_largest_size_that_github_takes_is_read(project):
    assert project.running(STEPS + "#" * 2**20) == ["a"]


def _aliases():
    levels = "".join(f"  - &a{level + 1} [{f'*a{level}, ' * 9}]\n" for level in range(12))
    return f"{STEPS}description:\n  - &a0 x\n{levels}"


@pytest.mark.parametrize("text", [_aliases(), STEPS + "#" * MAX_BYTES], ids=["aliases", "size"])
def test_past_a_limit_of_sealrun_the_file_is_unsupported(project, text):
    [job] = project.jobs(text).values()
    assert job.ruling.disposition is Disposition.UNSUPPORTED
    assert "sealrun's limit" in job.ruling.reason
