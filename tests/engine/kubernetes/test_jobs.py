"""What is sent to a cluster, and how its answers are read. scripts/test-kubernetes tries it on a real one."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sealrun.config.kubernetes import Kubernetes
from sealrun.engine.kubernetes import states
from sealrun.engine.kubernetes.images import Images, Pushed, Record
from sealrun.engine.kubernetes.launcher import Log, new_mark
from sealrun.engine.kubernetes.manifests import CHECK, GATE, STORE, Manifests
from sealrun.engine.network_policy import NetworkPolicy
from sealrun.engine.protocol import Image, Job, Layer, Sidecar
from sealrun.engine.recipes import recipe_for
from sealrun.model.errors import UsageError
from sealrun.model.plan import ImageSpec

IMAGE = Image(recipe_for(ImageSpec()).tag, "sha256:1")
PUSHED = Pushed(IMAGE, "registry.test/team/base@sha256:2", {"Volumes": {"/data/": {}}})
MANIFESTS = Manifests(Kubernetes(), "owner", PUSHED.reference, "tools")
JOB = Job(
    IMAGE,
    "echo canary",
    (Layer(("built", "snapshot")),),
    env={"TOKEN": "canary"},
    network=NetworkPolicy(),
    services=(Sidecar(("db",), IMAGE, env={"PASSWORD": "canary"}),),
)
STEP = MANIFESTS.step("name", JOB, "new", lambda _: PUSHED)


@pytest.mark.parametrize("job", [STEP, *(MANIFESTS.helper("name", role) for role in (STORE, GATE, CHECK))])
def test_every_pod_is_restricted_and_bounded(job):
    pod = job["spec"]["template"]["spec"]
    assert job["spec"]["activeDeadlineSeconds"] > pod["activeDeadlineSeconds"] > job["spec"]["ttlSecondsAfterFinished"]
    assert (pod["automountServiceAccountToken"], pod["securityContext"]["runAsNonRoot"]) == (False, True)
    assert {kind for each in pod["volumes"] for kind in each} <= {"name", "emptyDir", "persistentVolumeClaim"}
    for container in pod["containers"]:
        assert container["image"] == PUSHED.reference
        assert container["securityContext"]["capabilities"] == {"drop": ["ALL"]}
        requests, limits = container["resources"]["requests"], container["resources"]["limits"]
        assert all(float(requests[name]) <= float(limits[name]) for name in ("cpu", "memory", "ephemeral-storage"))
    assert "canary" not in str(job)


def test_a_pod_mounts_only_its_own_layers_and_only_in_the_keeper():
    mounted = {
        container["name"]: {
            each["subPath"].removeprefix("v1/"): each["readOnly"]
            for each in container["volumeMounts"]
            if each["name"] == "claim"
        }
        for container in STEP["spec"]["template"]["spec"]["containers"]
    }
    tools = {"toolboxes/tools": True}
    layers = {"layers/built": True, "layers/snapshot": True, "layers/new": False}
    assert mounted == {"keeper": tools | layers, "step": tools, "service-0": tools}


def test_quantities_can_be_written_as_in_a_manifest():
    settings = Kubernetes(cpu_request="250m", cpu_limit="2", memory_request="512Mi")
    assert (settings.cpu_request, settings.cpu_limit, settings.memory_request) == (0.25, 2, 512 << 20)


def pod(step=None, deleted=False, **status):
    containers = [{"name": "step", "state": {"terminated": step}}] if step else []
    return {"metadata": {"deletionTimestamp": deleted}, "status": {"containerStatuses": containers, **status}}


@pytest.mark.parametrize(
    ("found", "limit", "lost"),
    [
        (pod({"reason": "OOMKilled", "exitCode": 137}), "memory", False),
        (pod({"reason": "Error", "exitCode": 137}), None, False),
        (pod({"exitCode": 71}), "timeout", False),
        (pod({"reason": "OOMKilled", "exitCode": 73}), "processes", False),
        (pod({"exitCode": 71}, deleted=True), None, True),
        (pod({"reason": "OOMKilled"}, reason="Evicted", message="The node was low on resource: memory."), None, True),
        (pod(reason="Evicted", message="The node was low on resource: ephemeral-storage."), None, True),
        (pod(reason="Evicted", message='Usage of EmptyDir volume "disk" exceeds the limit "1Gi". '), "disk", True),
        (
            pod(conditions=[{"type": "DisruptionTarget", "status": "True", "reason": "PreemptionByScheduler"}]),
            None,
            True,
        ),
    ],
)
def test_only_a_limit_of_the_steps_own_is_its_failure(found, limit, lost):
    assert (states.limit_met(found), bool(states.loss(found))) == (limit, lost)


@given(
    st.lists(st.sampled_from([b"\x01", b"a", b"\n", b"text" * 20])).map(b"".join), st.integers(1, 50), st.integers(0, 9)
)
def test_a_log_is_whole_only_with_its_mark(output, size, missing):
    mark, seen = new_mark(), bytearray()
    stream = output + mark.encode() + b"memory\n"
    log = Log(seen.extend, mark)
    for start in range(0, len(stream) - missing, size):
        log.feed(stream[: len(stream) - missing][start : start + size])
    assert log.end() == (None if missing else "memory")
    assert missing or seen == output


def test_an_image_is_pushed_unless_the_record_has_it_for_this_registry(tmp_path):
    record, pushes = Record(tmp_path / "images.json"), []
    record.add(PUSHED)
    for registry, spec in [
        (None, ImageSpec()),
        ("registry.test/team", ImageSpec()),
        ("registry.test", ImageSpec()),
        (None, ImageSpec(reference=IMAGE.name)),
    ]:
        images = Images(record, registry, lambda *_, own=(registry, spec.reference): pushes.append(own) or PUSHED)
        assert images.provide(spec, print, granted=False) == PUSHED
    assert pushes == [("registry.test", None), (None, IMAGE.name)]


@pytest.mark.parametrize("text", ["", "[]", '{"format": 2}', '{"format": 1, "images": [{}]}'])
def test_a_damaged_record_is_named_and_left_alone(tmp_path, text):
    (tmp_path / "images.json").write_text(text)
    with pytest.raises(UsageError, match="is not a record of pushed images"):
        Record(tmp_path / "images.json").add(PUSHED)
    assert (tmp_path / "images.json").read_text() == text


@pytest.mark.parametrize(
    ("args", "code", "said"),
    [
        (["images", "push"], 2, "none is named"),
        (["images", "push", "--registry", "https://registry.test"], 2, "with no scheme or tag"),
        (["images", "push", "--registry", "team/images"], 2, "does not start with the registry's host"),
        (["images", "build", "--registry", "registry.test"], 2, "only `images push`"),
        (["run", "--engine", "kubernetes"], 3, "no Kubernetes cluster is set up"),
    ],
)
def test_what_is_missing_is_named(repo, tmp_path, monkeypatch, args, code, said):
    for name in ("SEALRUN_REGISTRY", "KUBERNETES_SERVICE_HOST"):
        monkeypatch.delenv(name, raising=False)
    repo.commit({".sealrun.yml": "verify: {commands: {test: 'true'}}"})
    result = repo.sealrun(*args, env={"KUBECONFIG": str(tmp_path / "absent")})
    assert (result.code, said in result.err) == (code, True), result
