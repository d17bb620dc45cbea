"""The test cluster, as its administrator. sealrun itself has only the rights of deploy/kubernetes.yml."""

import json
import subprocess

import yaml

from tests.engines import pushed_images

NODE = "sealrun-test-cluster"
ENGINE = ("--engine", "kubernetes")


def on_node(*command, stdin=b"", check=True):
    done = subprocess.run(["docker", "exec", "-i", NODE, *command], input=stdin, capture_output=True, check=False)
    assert done.returncode == 0 or not check, done.stderr
    return done.stdout.decode()


def kubectl(*args, stdin=b"", check=True):
    return on_node("kubectl", "--kubeconfig", "/run/node/admin.yml", *args, stdin=stdin, check=check)


def objects(kind, labels=""):
    return json.loads(kubectl("get", kind, "-l", labels, "-o", "json"))["items"]


def pod_running(text):
    """The pod in which a process has this command line."""
    for pid in on_node("pgrep", "-xf", text, check=False).split():
        groups = on_node("cat", f"/proc/{pid}/cgroup", check=False)
        return next((pod for pod in objects("pods") if pod["metadata"]["uid"] in groups), None)
    return None


def api_calls():
    """Every request that sealrun's account has made, from the API server's audit log."""
    return [json.loads(line) for line in on_node("cat", "/var/log/node/audit.jsonl").splitlines()]


def configure(file, **settings):
    file.write_text(yaml.safe_dump({"kubernetes": {"images": str(pushed_images()), **settings}}))
