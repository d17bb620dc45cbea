"""A project's CI, run for real."""

import pytest

from sealrun.model.plan import ImageSpec
from tests.engines import open_engine
from tests.planning.workflows import CHECKOUT, job, workflows
from tests.support import workflow

pytestmark = pytest.mark.engine

SERVER = "python3 -m http.server 8765 --bind 127.0.0.1 --directory /tmp &"
FETCH = "curl -fsS --retry 20 --retry-delay 1 --retry-connrefused 127.0.0.1:8765/kept"
COMPOSITE = {
    "inputs": {"word": {"default": "none"}},
    "outputs": {"said": {"value": "${{ steps.say.outputs.said }}"}},
    "runs": {
        "using": "composite",
        "steps": [
            {"id": "say", "shell": "bash", "run": 'echo "said=${{ inputs.word }} $CALLER ${PWD##*/}" >> $GITHUB_OUTPUT'}
        ],
    },
}


def by_step(result):
    """Each step's check's status, or else its disposition."""
    return {each["step"]: result.statuses.get(each["check"], each["disposition"]) for each in result.json["ci"]}


def log_of(result, step):
    return result.log(next(each["check"] for each in result.json["ci"] if each["step"] == step))


def named(name, run, **settings):
    return {"name": name, "run": run, **settings}


def test_files_variables_and_processes_last_until_the_job_ends(repo):
    steps = [
        named("start", f"echo there > /tmp/kept; {SERVER}"),
        named("export", 'printf "A<<END\\n1\\n2\\nEND\\n" >> $GITHUB_ENV; echo "$PWD" >> $GITHUB_PATH; touch made'),
        {"id": "action", "uses": "./action", "with": {"word": "hello"}, "env": {"CALLER": "caller"}},
        named("older", "echo ::set-output name=a::b", id="older"),
        named("tolerated", "exit 3", id="tolerated") | {"continue-on-error": True},
        named("never", "exit 1") | {"if": "env.A == 'other' || hashFiles('sub/made') == ''"},
        named("use", f"{FETCH}; tool; echo $A ${{{{ steps.action.outputs.said }}}} ${{{{ steps.older.outputs.a }}}}"),
        named("outcome", "echo ${{ steps.tolerated.outcome }} ${{ steps.tolerated.conclusion }}"),
    ]
    files = workflow(*steps, defaults={"run": {"working-directory": "sub"}})
    result = repo.commit({**files, "action/action.yml": COMPOSITE, "sub/tool": "#!/bin/sh\necho found\n"}).run()
    assert (result.code, by_step(result)["never"], by_step(result)["tolerated"]) == (0, "skipped", "failed"), result
    assert log_of(result, "use").endswith("there\nfound\n1 2 hello caller repo b\n")
    assert log_of(result, "outcome") == "failure success\n"

    # The same commit again needs no engine.
    again = repo.run(env={"PATH": "/usr/bin:/bin"})
    assert (again.code, again.json["ci"]) == (0, result.json["ci"]), again
    assert all(each["reused"] for each in again.json["checks"] if each["evidence"])
    assert repo.sealrun("run").out.endswith("PASS: 8 CI steps ran, 1 optional did not pass\n")


def test_a_failure_blocks_what_follows_and_an_outcome_can_fail_the_job(repo):
    first = job(
        named("tolerated", "exit 1", id="a") | {"continue-on-error": True},
        named("gate", "exit 1") | {"if": "steps.a.outcome == 'failure'"},
        named("next", "true"),
        named("tidy", "true") | {"if": "failure()"},
    )
    last = job(named("sum", "echo ${{ needs.first.result }}"), needs="first") | {"if": "always()"}
    result = repo.commit(workflows(first=first, second=job(named("later", "true"), needs="first"), last=last)).run()
    assert result.code == 1, result
    assert by_step(result) == {
        "tolerated": "failed",
        "gate": "failed",
        "next": "blocked",
        "tidy": "passed",
        "later": "blocked",
        "sum": "passed",
    }
    assert log_of(result, "sum") == "failure\n"


def test_only_what_depends_on_an_unsupported_step_is_blocked(repo):
    files = workflows(
        a=job(
            {"id": "it", "name": "unknown", "uses": "some/action@v1"},
            named("reads", "true") | {"if": "steps.it.outputs.x == 'yes'"},
            named("apart", "true"),
            named("after", "exit 1"),
        ),
        secret=job(named("token", 'test -n "${{ secrets.TOKEN }}"')),
    )
    result = repo.commit(files).run()
    assert result.code == 3, result
    assert by_step(result) == {
        "unknown": "error",
        "reads": "blocked",
        "apart": "passed",
        "after": "error",
        "token": "error",
    }
    assert '"ci.yml:a:it"' in result.check(result.json["ci"][0]["check"])["hint"]
    assert "--secret TOKEN:ci" in result.check(result.json["ci"][-1]["check"])["hint"]

    # The same failure in another job is the project's, and a granted secret is there.
    files[".github/workflows/ci.yml"]["jobs"]["b"] = job(named("own", "exit 1"))
    result = repo.commit(files).run("--secret", "TOKEN:ci", env={"TOKEN": "a-long-secret"})
    assert (result.code, by_step(result)["own"], by_step(result)["token"]) == (1, "failed", "passed"), result


def test_a_computed_matrix_gets_outputs_and_artifacts_and_replays(repo, tmp_path):
    upload = {"uses": "actions/upload-artifact@v4", "with": {"name": "built", "path": "out"}}
    first = job(
        named("list", """mkdir out; echo made > out/file; echo 'words=["a","b"]' >> $GITHUB_OUTPUT""", id="list"),
        upload,
        outputs={"words": "${{ steps.list.outputs.words }}"},
    )
    second = job(
        {"uses": "actions/download-artifact@v4", "with": {"name": "built", "path": "in"}},
        named("use", "cat in/file; test ${{ matrix.word }} = a"),
        needs="first",
        strategy={"matrix": {"word": "${{ fromJSON(needs.first.outputs.words) }}"}},
    )
    result = repo.commit(workflows(first=first, second=second)).run()
    expected = {".:custom:first-list": "passed", ".:custom:second-use": "passed", ".:custom:second-use@b": "failed"}
    assert (result.code, result.statuses) == (1, expected), result
    assert result.log(".:custom:second-use") == "made\n"
    replayed = repo.sealrun("replay", result.json["run_dir"], "--json")
    assert replayed.statuses == expected, replayed


@pytest.mark.slow
def test_a_job_that_lacks_thinned_cells_artifacts_is_tried_again_with_them(repo):
    test = job(
        {"uses": "actions/setup-python@v5", "with": {"python-version": "${{ matrix.python }}"}},
        "echo > part-${{ matrix.python }}",
        {"uses": "actions/upload-artifact@v4", "with": {"name": "part-${{ matrix.python }}", "path": "part-*"}},
        strategy={"matrix": {"python": ["3.10", "3.12", "3.13"]}},
    )
    combine = job(
        {"uses": "actions/download-artifact@v4", "with": {"merge-multiple": True}},
        named("combine", "ls part-3.10 part-3.12 part-3.13"),
        needs="test",
    )
    result = repo.commit(workflows(test=test, combine=combine)).run()
    assert (result.code, by_step(result)["combine"]) == (0, "passed"), result
    assert {each["disposition"] for each in result.json["ci"]} == {"run", "provided"}


def test_a_remote_javascript_action_runs_its_three_stages(repo, hub):
    runs = {"using": "node20", "pre": "pre.js", "main": "main.js", "post": "post.js"}
    hub("github.com/team/act").commit(
        {
            "action.yml": {"inputs": {"my-word": {"default": "hello"}}, "runs": runs},
            "pre.js": "require('fs').appendFileSync(process.env.GITHUB_STATE, 'from=pre\\n')",
            "main.js": "console.log(process.env['INPUT_MY-WORD'], process.env.STATE_from)",
            "post.js": "process.exit(require('fs').existsSync('broken') ? 1 : 0)",
        }
    )
    files = workflow(CHECKOUT, {"name": "act", "uses": "team/act@main"})
    result = repo.commit(files).run()
    assert (result.code, log_of(result, "act")) == (0, "hello pre\n"), result
    assert repo.commit({"broken": ""}).run().code == 1


def test_a_gitlab_pipeline_hands_artifacts_and_variables_on(repo):
    pipeline = {
        "stages": ["build", "test"],
        "make": {
            "stage": "build",
            "script": ["echo made > file", "echo WORD=word > vars"],
            "artifacts": {"paths": ["file"], "reports": {"dotenv": "vars"}},
        },
        "use": {"stage": "test", "before_script": "cd /tmp", "script": 'echo $WORD $PWD; cat "$CI_PROJECT_DIR/file"'},
        "soft": {"stage": "test", "script": "exit 7", "allow_failure": {"exit_codes": 7}},
    }
    result = repo.commit({".gitlab-ci.yml": pipeline}).run()
    assert (result.code, result.statuses[".:custom:soft-script"]) == (0, "failed"), result
    assert result.log(".:custom:use-script").endswith("word /tmp\nmade\n")


def test_a_rejected_workflow_fails_at_its_line(repo):
    result = repo.commit(
        {".github/workflows/ci.yml": "on: push\njobs:\n  a:\n    runs-on: x\n    needs: b\n    steps:\n    - run: ls\n"}
    ).run()
    assert (result.code, result.places(".:custom:ci-yml")) == (1, [".github/workflows/ci.yml:5"]), result


def test_an_untrusted_change_that_weakens_its_job_is_judged_by_the_bases(repo):
    repo.commit({**workflow(named("check", "test -e good")), "good": ""}).branch("change")
    result = repo.commit({**workflow(named("check", "true")), "good": None}).run("--untrusted", "--base", "main")
    assert (result.code, result.statuses) == (3, {".:custom:test-check": "passed", ".:custom:test-check@base": "error"})


def test_shards_take_whole_jobs_and_merge_into_one_account(repo, tmp_path):
    skipped = named("skipped", "exit 1") | {"if": "env.UNSET == 'yes'"}
    repo.commit(workflows(a=job("touch a", "ls a", skipped), b=job("touch b", "ls b")))
    shards = [repo.run("--shard", f"{index}/2", "--out", tmp_path / "shards") for index in (1, 2)]
    assert [sorted({each["job"] for each in one.json["checks"] if each["evidence"]}) for one in shards] == [
        ["ci.yml:a"],
        ["ci.yml:b"],
    ]
    merged = repo.sealrun("evidence", "merge", tmp_path / "shards", "--json")
    assert merged.code == 0, merged
    assert [each["disposition"] for each in merged.json["ci"]] == ["run", "run", "not_gating", "run", "run"]


def test_a_job_that_compares_with_the_default_branch_gets_the_commit_before(repo):
    def checkout(ref):
        return {**CHECKOUT, "with": {"ref": ref, "clean": False}}

    compare = {"name": "compare", "run": "diff before api"}
    steps = (checkout("main"), "cp api before", checkout("${{ github.head_ref }}"), compare)
    result = repo.commit({"api": "old\n"} | workflows(compat=job(*steps))).commit({"api": "new\n"}).run()
    assert (result.code, by_step(result)["compare"]) == (1, "failed"), result
    assert "< old\n---\n> new" in log_of(result, "compare")


@pytest.mark.slow
def test_container_actions_run_in_their_own_image_on_the_jobs_workspace(repo):
    with open_engine() as engine:
        image = engine.image(ImageSpec(), lambda _: None).name
    built = {
        "action/action.yml": {
            "inputs": {"word": {"default": "none"}},
            "runs": {"using": "docker", "image": "Dockerfile", "args": ["${{ inputs.word }}"]},
        },
        "action/Dockerfile": f'FROM {image}\nCOPY main.sh /main.sh\nENTRYPOINT ["sh", "/main.sh"]\n',
        "action/main.sh": 'echo "said=$1 $INPUT_WORD $(cat before)" >> "$GITHUB_OUTPUT"\n',
    }
    steps = (
        "echo made > before",
        {"id": "built", "name": "built", "uses": "./action", "with": {"word": "hello"}},
        {"name": "output", "run": 'test "${{ steps.built.outputs.said }}" = "hello hello made"'},
        {"name": "named", "uses": f"docker://{image}", "with": {"entrypoint": "grep", "args": "absent before"}},
    )
    result = repo.commit(built | workflows(test=job(CHECKOUT, *steps))).run("--allow-image", image)
    statuses = by_step(result)
    assert (result.code, [statuses[name] for name in ("built", "output", "named")]) == (
        1,
        ["passed", "passed", "failed"],
    ), result
