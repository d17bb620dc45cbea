"""Every connection here goes to a pod that the test's own run started."""

import json
from contextlib import contextmanager

import pytest

from sealrun.engine.network_policy import NetworkPolicy
from sealrun.engine.protocol import Job
from sealrun.model.errors import EngineError
from sealrun.model.plan import ImageSpec
from tests.engines import open_cluster, quiet
from tests.other_engines.kubernetes.cluster import ENGINE, api_calls, kubectl, objects, on_node, pod_running
from tests.support import ROOT, config, eventually, finish


@contextmanager
def ignoring_policies():
    on_node("touch", "/run/node/ignore-policies")
    try:
        yield
    finally:
        on_node("rm", "/run/node/ignore-policies")


@contextmanager
def without_policy(*names):
    kubectl("delete", "networkpolicy", *names)
    try:
        yield
    finally:
        kubectl("apply", "-f", "-", stdin=(ROOT / "deploy/kubernetes.yml").read_bytes())


def newest(role):
    return max(objects("pods", f"sealrun/role={role}"), key=lambda pod: pod["metadata"]["creationTimestamp"])


def run(engine, command, **settings):
    log = bytearray()
    outcome = engine.run(Job(engine.image(ImageSpec(), quiet), command, **settings), log.extend)
    assert outcome.succeeded, log
    return log.decode().strip()


def connecting():
    address = newest("store")["status"]["podIP"]
    return f"timeout 2 bash -c '</dev/tcp/{address}/8000' && echo reached || echo cut off"


def test_the_proof_is_right_where_policies_hold_and_each_pod_repeats_it():
    with open_cluster() as engine:
        platform = engine.prepare(quiet)
        assert (platform.open_network, platform.unenforced_limits) == ("", ())
        assert platform.sandbox["networkIsolation"].startswith("proven")
        assert run(engine, connecting()) == run(engine, connecting(), network=NetworkPolicy()) == "cut off"
        assert (
            run(engine, "ls /var/run/secrets /claim /layers 2>&1 | grep -c 'No such' || true; env | grep KUBE || true")
            == "3"
        )
        with ignoring_policies(), pytest.raises(EngineError, match="is not isolated"):
            run(engine, "true")


def test_the_proof_is_right_where_policies_are_ignored():
    with ignoring_policies(), open_cluster() as engine:
        assert "a check's pod and an install's pod reached a listener" in engine.prepare(quiet).open_network
        assert run(engine, connecting()) == "reached"


def test_a_listener_that_nobody_reaches_proves_nothing():
    with without_policy("listener"), open_cluster() as engine:
        assert "could not be proven" in engine.prepare(quiet).open_network


def test_without_isolation_own_code_runs_with_a_note_and_untrusted_code_does_not(repo):
    repo.commit(config({"test": "true"})).commit({"file": "x"})
    with without_policy("deny-all"):
        own = repo.run(*ENGINE)
        refused = repo.run(*ENGINE, "--untrusted", "--base", "HEAD~1", "--allow-unenforced-limits")
    assert own.code == 0, own
    assert "a check's pod reached a listener" in own.json["environment"]["open_network"]
    assert any("may have reached the network" in note for note in own.json["notes"])
    assert (refused.code, "Untrusted code runs only where isolation holds" in refused.err) == (3, True), refused


def test_an_untrusted_run_reads_the_shared_cache_and_never_writes_it(repo):
    repo.commit(config({"deps": "cp file installed", "test": "cmp file installed"}) | {"file": "base"})
    assert repo.run(*ENGINE).code == 0
    flags = (*ENGINE, "--untrusted", "--base", "main", "--no-cache")
    assert repo.run(*flags).check(".:deps")["cached"]
    untrusted = repo.branch("change").commit({"file": "changed"}).run(*flags)
    assert (untrusted.code, untrusted.check(".:deps")["cached"]) == (0, False), untrusted
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "change")
    merged = repo.run(*ENGINE)
    assert (merged.code, merged.check(".:deps")["cached"]) == (0, False), merged


def test_no_object_or_request_holds_a_secret(repo):
    repo.commit(config({"test": "echo $TOKEN; sleep 7.5"}))
    process = repo.start("run", "--json", *ENGINE, "--secret", "TOKEN:tests", env={"TOKEN": "canary-secret"})
    eventually(lambda: pod_running("sleep 7.5"), 300)
    stored = kubectl("get", "jobs,pods,events,secrets,configmaps", "-o", "json")
    result = finish(process)
    assert (result.code, "TOKEN" in result.log(".:tests")) == (0, False), result
    assert result.log(".:tests").strip()
    assert "canary" not in stored + json.dumps(api_calls()) + result.log(".:tests")
