"""Caches that hand files from one job to the next."""

import pytest

SHA = "build-${{ github.sha }}"
LOCKED = "deps-${{ hashFiles('lock') }}"
REQUIRED = {"fail-on-cache-miss": True}


def cache(action, key, path="dist", **more):
    return {"uses": f"actions/cache{action}@v4", "with": {"path": path, "key": key, **more}}


def workflow(build, use, system="ubuntu-latest", **others):
    jobs = {"build": {"runs-on": system, "steps": build}}
    for name, steps in {"use": use, **others}.items():
        jobs[name] = {"runs-on": "ubuntu-latest", "needs": "build", "steps": steps}
    return {".github/workflows/ci.yml": {"on": "push", "env": {"KEY": "run-${{ github.run_id }}"}, "jobs": jobs}}


@pytest.mark.parametrize(
    ("saved", "restored", "carried"),
    [
        (cache("/save", SHA), cache("/restore", SHA), True),
        (cache("", "${{ env.KEY }}"), cache("", "run-${{ github.run_id }}"), True),
        (cache("", LOCKED), cache("/restore", "${{ needs.build.outputs.key }}"), True),
        (cache("", LOCKED), cache("/restore", LOCKED, **REQUIRED), True),
        (cache("", LOCKED), cache("", LOCKED), False),
        (cache("", SHA), cache("", SHA, path="other"), False),
        (cache("", "${{ github.job }}-${{ github.sha }}"), cache("", "${{ github.job }}-${{ github.sha }}"), False),
    ],
)
def test_only_a_handover_is_carried(repo, saved, restored, carried):
    repo.commit(workflow([saved, {"run": "make"}], [restored, {"run": "make test"}]))
    entries = [each for each in repo.sealrun("plan", "--json").json["ci"] if "actions/cache" in each["step"]]
    assert [(each["disposition"], "keeps downloads" not in each["reason"]) for each in entries] == [
        ("provided", carried)
    ] * 2


@pytest.mark.engine
def test_files_reach_the_next_job(repo):
    build = [
        cache("", LOCKED, "~/late\nout/*\n!out/b"),
        {"run": "mkdir dist out ~/late; touch dist/a.sh out/{a,b} ~/late/x; chmod +x dist/a.sh; ln -s a.sh dist/link"},
        cache("/save", SHA),
    ]
    use = [
        cache("/restore", f"{SHA}-more", **{"restore-keys": SHA, "lookup-only": True}) | {"id": "partial"},
        {"run": "test ! -e dist\ntest '${{ steps.partial.outputs.cache-hit }}' = false"},
        cache("/restore", SHA) | {"id": "exact"},
        cache("", LOCKED, "~/late\nout/*\n!out/b", **REQUIRED),
        {"run": "test -x dist/a.sh\ntest -L dist/link\ntest -f ~/late/x\ntest $(ls out) = a"},
        {"run": "test x", "name": "on a hit", "if": "steps.exact.outputs.cache-hit == 'true'"},
        cache("/restore", SHA + "${{ steps.exact.outputs.cache-hit }}", **REQUIRED),
    ]
    done = repo.commit(workflow(build, use)).run()
    statuses = [each["status"] for each in done.json["checks"] if each["status"] != "not_applicable"]
    assert (done.code, sorted(statuses)) == (1, ["failed", *["passed"] * 4]), done


@pytest.mark.slow
@pytest.mark.engine
@pytest.mark.parametrize("system", ["ubuntu-latest", "windows-latest"])
def test_a_failure_for_want_of_a_cache_that_was_not_carried_is_an_error(repo, system):
    build = [{"run": "mkdir dist; head -c 70M /dev/urandom > dist/a"}, cache("/save", SHA)]
    use = [cache("/restore", SHA), {"run": "test -f dist/a"}]
    done = repo.commit(workflow(build, use, system)).run()
    troubled = [each for each in done.json["checks"] if each["status"] in ("failed", "error")]
    assert [(each["status"], "artifacts" in each["reason"]) for each in troubled] == [("error", True)], done
