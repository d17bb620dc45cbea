"""What a cluster does to pods is never the project's failure, and a pod that cannot start says why."""

import json
import signal

import pytest

from tests.engines import pushed_images
from tests.other_engines.kubernetes.cluster import ENGINE, configure, kubectl, objects, pod_running
from tests.support import config, eventually, finish


def start(repo, commands, sleeping):
    process = repo.commit(config(commands)).start("run", "--json", *ENGINE)
    pod = eventually(lambda: pod_running(sleeping), 300)
    return process, pod["metadata"]["name"], f"sealrun/owner={pod['metadata']['labels']['sealrun/owner']}"


def delete(name):
    kubectl("delete", "pod", name, "--wait=false")


def evict(name):
    body = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}}
    path = f"/api/v1/namespaces/sealrun/pods/{name}/eviction"
    kubectl("create", "--raw", path, "-f", "-", stdin=json.dumps(body).encode())


@pytest.mark.parametrize(("take", "said"), [(delete, "pod was deleted"), (evict, "pod was evicted")])
def test_a_pod_that_is_taken_mid_run_is_tried_again(repo, take, said):
    process, pod, _ = start(repo, {"test": "sleep 11; echo whole"}, "sleep 11")
    take(pod)
    result = finish(process)
    assert (result.code, result.log(".:tests")) == (0, "whole\n"), result
    assert said in result.check(".:tests")["notes"][0]


def test_a_pod_that_is_lost_every_time_is_an_error(repo):
    process, pod, _ = start(repo, {"test": "sleep 501"}, "sleep 501")
    taken = {pod}
    delete(pod)
    for _ in range(2):
        pod = eventually(lambda: (found := pod_running("sleep 501")) and {found["metadata"]["name"]} - taken, 300)
        taken.update(pod)
        delete(*pod)
    result = finish(process)
    assert (result.code, result.check(".:tests")["status"]) == (3, "error"), result


def test_the_run_outlives_its_store_and_gate(repo):
    process, _, owner = start(repo, {"deps": "sleep 9; touch made", "test": "cat made"}, "sleep 9")
    kubectl("delete", "pod", "-l", f"{owner},sealrun/role in (store,gate)", "--wait=false")
    result = finish(process)
    assert result.code == 0, result
    assert "proxy's pod was lost" in result.check(".:deps")["notes"][0]


def test_interrupting_deletes_the_jobs(repo):
    process, _, owner = start(repo, {"test": "sleep 502"}, "sleep 502")
    process.send_signal(signal.SIGINT)
    result = finish(process)
    assert (result.code, result.json["interrupted"], objects("jobs", owner)) == (130, True, []), result
    eventually(lambda: not objects("pods", owner))


def test_a_step_ends_when_its_controller_is_killed(repo):
    process, _, owner = start(repo, {"test": "sleep 503"}, "sleep 503")
    process.kill()
    process.communicate()
    eventually(lambda: not pod_running("sleep 503"))
    eventually(lambda: all(job["status"].get("conditions") for job in objects("jobs", f"{owner},sealrun/role=check")))
    kubectl("delete", "jobs", "-l", owner)


def test_a_pod_that_cannot_be_scheduled_says_why(repo, user_config):
    configure(user_config, cpu_request=900, cpu_limit=900, start_timeout=40)
    result = repo.commit(config({"test": "true"})).run(*ENGINE)
    check = result.check(".:tests")
    assert (result.code, check["status"]) == (3, "error"), result
    assert "cannot be scheduled" in check["reason"] and "Insufficient cpu" in check["reason"]


def test_a_pod_that_cannot_pull_its_image_says_why(repo, user_config, tmp_path):
    assert repo.sealrun("images", "push", "base").code == 0
    record = json.loads(pushed_images().read_text())
    for image in record["images"]:
        image["reference"] = f"{image['reference'].partition('@')[0]}@sha256:{'0' * 64}"
    (tmp_path / "images.json").write_text(json.dumps(record))
    configure(user_config, images=str(tmp_path / "images.json"))
    result = repo.commit(config({"test": "true"})).run(*ENGINE)
    assert (result.code, "cannot pull its image" in result.err, "not found" in result.err) == (3, True, True), result


@pytest.mark.parametrize(
    ("settings", "flags", "said"),
    [
        ({"claim": "absent", "start_timeout": 30}, (), 'persistentvolumeclaim "absent" not found'),
        ({"namespace": "default"}, (), "Apply what `sealrun init --kubernetes` prints"),
        ({}, ("--runtime", "absent"), 'RuntimeClass "absent" not found'),
    ],
    ids=["claim", "rights", "runtime"],
)
def test_a_cluster_that_is_not_set_up_says_what_it_lacks(repo, user_config, settings, flags, said):
    configure(user_config, **settings)
    before = {job["metadata"]["name"] for job in objects("jobs")}
    result = repo.commit(config({"test": "true"})).run(*ENGINE, *flags)
    assert (result.code, said in result.err) == (3, True), result
    assert {job["metadata"]["name"] for job in objects("jobs")} <= before
