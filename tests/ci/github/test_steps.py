from base64 import b64encode

from sealrun.ci.github.late import late_action
from sealrun.model.ci import Disposition, Form
from sealrun.model.workspace import REPO

NODE = "inputs: {Who: {default: 1.0}, bare: }\nruns: {using: node20, main: a.js, post: b.js, post-if: success()}"


def workflow(*steps):
    listed = "".join(f"      - {step}\n" for step in steps)
    return f"on: push\ndefaults: {{run: {{working-directory: src}}}}\njobs:\n  t:\n    runs-on: x\n    steps:\n{listed}"


def composite(*steps):
    return f"runs:\n  using: composite\n  steps: [{', '.join(steps)}]\n"


def test_each_form_of_action(project):
    inner = composite("{run: make, shell: bash}", "{uses: $/node, if: github.action_ref && inputs.a}", "uses: ./box")
    project.publish("acme/tools", {"all/action.yaml": inner, "node/action.yml": NODE})
    text = workflow(
        "{uses: actions/checkout@v4, with: {Fetch-Depth: 0}}", "uses: acme/tools/all@v1", "uses: docker://alpine:3"
    )
    files = {"box/action.yml": "runs: {using: docker, image: ../Dockerfile, args: ['${{ inputs.a }}']}"}
    table, remote, image = project.jobs(text, files)["t"].steps
    assert (table.form, table.inputs, table.source) == (Form.TABLE, {"fetch-depth": "0"}, ".github/workflows/ci.yml:7")
    assert (image.form, image.action.image) == (Form.CONTAINER, "alpine:3")
    script, node, box = remote.action.steps
    assert (script.directory, script.source) == ("", "acme/tools/all/action.yaml@v1:3")
    assert (node.form, node.action.folder) == (Form.JAVASCRIPT, f"{remote.action.remote.folder}/node")
    assert (node.action.defaults, node.action.post_condition) == ({"who": "1", "bare": ""}, "success()")
    assert (box.action.folder, box.action.dockerfile, box.action.remote) == (f"{REPO}/box", "Dockerfile", None)
    assert project.fetched == ["https://github.com/acme/tools"]


def test_a_local_action_is_found_where_it_was_checked_out(project):
    project.publish("acme/tools", {"action.yml": composite()})
    text = workflow(
        "{uses: actions/checkout@v4, with: {path: own}}",
        "{uses: actions/checkout@v4, with: {path: ./other/, repository: acme/tools}}",
        "uses: ./own/node",
        "uses: ./other",
    )
    *_, own, other = project.jobs(text, {"node/action.yml": NODE})["t"].steps
    assert (own.form, own.action.folder) == (Form.JAVASCRIPT, f"{REPO}/own/node")
    assert (other.form, other.action.folder) == (Form.COMPOSITE, f"{REPO}/other")


def test_an_action_that_cannot_be_had_is_unsupported_unless_it_never_runs(project):
    project.publish("acme/broken", {"action.yml": "runs: {using: cobol}"})
    text = workflow(
        "uses: acme/gone@v1", "uses: acme/broken@v1", "uses: acme/broken/none@v1", "{uses: a/b@v1, if: false}"
    )
    *lost, skipped = project.jobs(text)["t"].steps
    for step, cause in zip(lost, ("cannot be fetched", "`using` must be", "none/action.yml"), strict=True):
        assert step.ruling.disposition is Disposition.UNSUPPORTED
        assert cause in step.ruling.reason
    assert skipped.ruling.disposition is Disposition.NOT_GATING


def test_an_invalid_local_action_is_rejected(project):
    [rejection] = project.read(workflow("uses: ./a", "uses: ./a"), {"a/action.yml": composite("run: make")}).rejections
    assert (rejection.path, rejection.line) == ("a/action.yml", 3)
    assert "lacks `shell`" in rejection.message


def test_a_local_action_that_the_commit_lacks_is_read_as_the_job_runs(project):
    job = project.jobs(workflow("uses: ./made"))["t"]
    [step] = job.steps
    assert (step.form, step.ruling, step.directory) == (Form.LATE, None, "")

    def made(text):
        with project.repo.tree() as tree:
            return late_action(step, {"name": "action.yml", "content": b64encode(text.encode())}, tree, job.contexts)

    good = made(composite("{run: make, shell: sh}"))
    assert (good.action.folder, [each.script for each in good.action.steps]) == (f"{REPO}/made", ["make"])
    assert "./made/action.yml:3" in made(composite("run: make")).env["PROBLEM"]
    for text in (NODE, composite("uses: ./made")):
        assert made(text).ruling.disposition is Disposition.UNSUPPORTED


def test_an_action_that_uses_itself_ends(project):
    [step] = project.jobs(workflow("uses: ./"), {"action.yml": composite("uses: ./")})["t"].steps
    while step.action:
        [step] = step.action.steps
    assert "nested more than 10" in step.ruling.reason
    job = project.jobs(files={"action.yml": composite(*["uses: ./"] * 9)})["t"]
    assert "10,000 steps" in job.ruling.reason


def test_background_steps_run_in_their_turn_if_something_waits_for_them(project):
    text = workflow(
        "{id: server, run: serve, background: true}",
        "{id: build, run: make, background: true}",
        "parallel: [run: lint, run: test]",
        "wait: build",
        "cancel: server",
    )
    assert [(step.name, step.ruling and step.ruling.disposition) for step in project.jobs(text)["t"].steps] == [
        ("serve", Disposition.UNSUPPORTED),
        ("make", None),
        ("lint", None),
        ("test", None),
        ("wait", Disposition.PROVIDED),
        ("cancel", Disposition.PROVIDED),
    ]
