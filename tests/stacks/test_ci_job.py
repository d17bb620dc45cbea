import pytest

from runner.model.errors import UsageError
from tests.stacks.plans import Planned
from tests.support import workflow


def job(repo, *steps, matrix=None, **settings):
    return Planned(repo, workflow(*steps, **settings), ci_job="test", matrix=matrix or {})


def test_set_up_actions_and_apt_become_the_image(repo):
    planned = job(
        repo,
        {"uses": "actions/checkout@v4"},
        {"uses": "actions/cache@v4", "with": {"key": "${{ hashFiles('a') }}"}},
        {"uses": "actions/setup-node@v4", "with": {"node-version": "22.x"}},
        "sudo apt-get update && sudo apt-get install -y libpq-dev",
        "npm ci",
        "cargo --version",
    )
    assert list(planned.commands.values()) == ["npm ci", "cargo --version"]
    assert planned.versions(".:custom:1-npm-ci") == {"node": "22", "rust": "1.96"}
    assert planned.environment(".:custom:1-npm-ci").image.packages == ("libpq-dev",)


def test_only_steps_that_install_get_the_gate_and_each_waits_for_the_last(repo):
    install, test, last = job(
        repo, "yarn --frozen-lockfile", "yarn jest", {"run": "ls", "if": "always()"}
    ).steps.values()
    assert [each.installs for each in (install, test, last)] == [True, False, False]
    assert (test.kind, test.needs, last.needs, last.builds_on) == ("tests", (install.id,), (), test.id)


@pytest.mark.parametrize(
    ("step", "settings", "words"),
    [
        ({"uses": "some/action@v1"}, {}, "the action some/action@v1"),
        ({"uses": "actions/checkout@v4", "with": {"repository": "other/one"}}, {}, "the action"),
        ({"run": "echo ${{ secrets.TOKEN }}"}, {}, "${{ secrets.TOKEN }}"),
        ({"run": "ls", "env": {"A": "${{ steps.a.outputs.b }}"}}, {}, "steps.a.outputs.b"),
        ({"run": "ls", "if": "needs.a.result == 'success'"}, {}, "the condition"),
        ({"run": "ls", "shell": "pwsh"}, {}, "the shell pwsh"),
        ("ls", {"services": {"db": {"image": "${{ vars.IMAGE }}"}}}, "the service `db`"),
        ("ls", {"env": {"A": "${{ vars.A }}"}}, "the variable A"),
    ],
)
def test_what_cannot_be_run_is_listed_and_required(repo, step, settings, words):
    (unsupported,) = [each for each in job(repo, step, **settings).steps.values() if each.unsupported]
    assert (words in unsupported.unsupported, unsupported.required) == (True, True)


def test_one_matrix_cell(repo):
    strategy = {"matrix": {"os": ["ubuntu-latest", "windows-latest"], "python": ["3.9", "3.13", "3.15-dev"]}}
    run = "echo ${{ matrix.os }} ${{ matrix.python }}"
    assert list(job(repo, run, strategy=strategy).commands.values()) == ["echo ubuntu-latest 3.13"]
    assert list(job(repo, run, strategy=strategy, matrix={"python": ["3.9"]}).commands.values()) == [
        "echo ubuntu-latest 3.9"
    ]
    with pytest.raises(UsageError, match="no such matrix cell"):
        job(repo, run, strategy=strategy, matrix={"python": ["2.7"]})
    with pytest.raises(UsageError, match="Did you mean `test`"):
        Planned(repo, ci_job="tests")


def test_the_cell_is_for_linux_and_a_computed_axis_can_be_given(repo):
    settings = {
        "runs-on": "${{ matrix.on }}",
        "strategy": {"matrix": {"on": ["ubuntu", "windows"], "v": "${{ fromJson(x) }}"}},
    }
    assert list(
        job(repo, "echo ${{ matrix.on }} ${{ matrix.v }}", matrix={"v": ["3"]}, **settings).commands.values()
    ) == ["echo ubuntu 3"]


def test_an_untrusted_change_runs_the_bases_job(repo):
    repo.commit(workflow("make test")).branch("change")
    planned = Planned(repo, workflow("true"), {"Makefile": "test:\n"}, ci_job="test", untrusted=True, base="main")
    assert planned.commands == {".:custom:1-make-test": "make test", ".:custom:1-make-test@base": "make test"}


def test_npm_stands_in_for_corepack(repo):
    repo.write({"package.json": {"packageManager": "pnpm@9.1.0+sha512.abc"}})
    assert list(job(repo, "corepack enable && pnpm i").commands.values()) == [
        "npm install --global --force pnpm@9.1.0 && pnpm i"
    ]


def test_the_event_is_one_that_the_workflow_runs_on(repo):
    steps = [{"run": word, "if": f"github.event_name == '{word}'"} for word in ("push", "pull_request")]
    planned = Planned(
        repo, {".github/workflows/a.yml": {"on": ["push"], "jobs": {"test": {"steps": steps}}}}, ci_job="test"
    )
    assert list(planned.commands.values()) == ["push"]
    assert planned.plan.notes[1].endswith("leaves out: pull_request.")
