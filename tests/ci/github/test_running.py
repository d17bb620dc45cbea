import pytest

CI = """
    on: push
    jobs:
      list:
        runs-on: ubuntu-latest
        outputs: {all: "${{ steps.made.outputs.all }}"}
        steps:
          - run: mkdir made && cp template.yml made/action.yml
          - {id: made, uses: ./made}
      call:
        needs: list
        strategy: {matrix: {word: "${{ fromJSON(needs.list.outputs.all) }}"}}
        uses: ./.github/workflows/called.yml
        with: {word: "${{ matrix.word }}"}
      skipped: {needs: list, if: "!needs.list.outputs.all", runs-on: ubuntu-latest, steps: [run: exit 1]}
      behind: {needs: skipped, uses: ./.github/workflows/called.yml, with: {word: never}}
"""
CALLED = """
    on: {workflow_call: {inputs: {word: {type: string}}}}
    jobs:
      say:
        if: inputs.word
        runs-on: ubuntu-latest
        outputs: {word: "${{ inputs.word }}"}
        steps: [run: "test ${{ inputs.word }} != never"]
      hear:
        needs: say
        runs-on: ubuntu-latest
        steps: [run: "test ${{ needs.say.outputs.word }} = good"]
"""
TEMPLATE = """
    outputs: {all: {value: "${{ steps.list.outputs.all }}"}}
    runs:
      using: composite
      steps:
        - id: list
          shell: sh
          run: echo 'all=["good", "bad"]' >> "$GITHUB_OUTPUT"
"""


@pytest.mark.engine
def test_a_made_action_computes_the_matrix_of_a_call_whose_cells_stay_apart(repo):
    repo.commit({".github/workflows/ci.yml": CI, ".github/workflows/called.yml": CALLED, "template.yml": TEMPLATE})
    done = repo.run("--matrix", "all")
    statuses = {each["job"]: done.statuses.get(each["check"]) for each in done.json["ci"]}
    assert {job: status for job, status in statuses.items() if status in ("passed", "failed")} == {
        "ci.yml:list": "passed",
        "ci.yml:call/[good]/say": "passed",
        "ci.yml:call/[good]/hear": "passed",
        "ci.yml:call/[bad]/say": "passed",
        "ci.yml:call/[bad]/hear": "failed",
    }, done
    assert done.code == 1
