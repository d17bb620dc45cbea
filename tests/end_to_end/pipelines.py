"""A workflow that uses most of what a job's sandbox offers, and needs only the base image."""

from tests.planning.workflows import CHECKOUT, job, workflows

ACTION = {
    "action.yml": {"runs": {"using": "composite", "steps": [{"shell": "sh", "run": "echo WORD=made >> $GITHUB_ENV"}]}}
}
EXPECTED = {
    ".:custom:build-serve": "passed",
    ".:custom:build-list": "passed",
    ".:custom:use-read": "passed",
    ".:custom:use-read@bad": "failed",
    ".:custom:alone-own": "passed",
}


def publish_action(hub):
    return hub("github.com/team/word").commit(ACTION)


def pipeline():
    serve = "mkdir out; echo $WORD > out/file; (sleep 600 & echo $! > /tmp/pid) > /dev/null 2>&1"
    listing = """kill -0 $(cat /tmp/pid); echo 'cells=["good", "bad"]' >> $GITHUB_OUTPUT"""
    build = job(
        CHECKOUT,
        {"uses": "team/word@main"},
        {"name": "serve", "run": serve},
        {"name": "list", "id": "list", "run": listing},
        {"uses": "actions/upload-artifact@v4", "with": {"name": "built", "path": "out"}},
        outputs={"cells": "${{ steps.list.outputs.cells }}"},
    )
    use = job(
        {"uses": "actions/download-artifact@v4", "with": {"name": "built"}},
        {"name": "read", "run": "cat file; test ${{ matrix.cell }} = good"},
        needs="build",
        strategy={"matrix": {"cell": "${{ fromJSON(needs.build.outputs.cells) }}"}},
    )
    own = "test $(git rev-parse HEAD) = $GITHUB_SHA -a $(id -u) != 0; git fetch origin; sudo touch /usr/local/bin/made"
    alone = job(CHECKOUT, {"name": "own", "run": own})
    return workflows(build=build, use=use, alone=alone)


def assert_as_expected(done):
    assert (done.code, {name: done.statuses.get(name) for name in EXPECTED}) == (1, EXPECTED), done
    assert done.log(".:custom:use-read") == "made\n"
