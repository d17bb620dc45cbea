"""Reaches the cluster through the official client, and turns its faults into sealrun's errors."""

import json
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import urllib3
import websocket
import yaml
from kubernetes import client, config
from kubernetes.stream import ws_client

from sealrun.config.folders import user_config_file
from sealrun.model.errors import EngineError, TransientError
from sealrun.model.text import one_line

Object = dict[str, Any]
_TIMEOUT = (15, 60)
_WATCH_SECONDS = 120
_SET_UP = "Apply what `sealrun init --kubernetes` prints; docs/kubernetes.md explains it."


class Api:
    def __init__(self, context: str | None, namespace: str | None) -> None:
        self._configuration, own_namespace = _configuration(context)
        self._configuration.connection_pool_maxsize = 64
        self._configuration.retries = False
        self._client: Any = client.ApiClient(self._configuration)
        self.namespace = namespace or own_namespace or "sealrun"

    def version(self) -> str:
        return str(self._call("GET", "/version", "describe itself")["gitVersion"]).removeprefix("v")

    def create_job(self, job: Object) -> None:
        self._call("POST", self._path("jobs"), "create a Job", body=job)

    def delete_job(self, name: str) -> None:
        self._call("DELETE", f"{self._path('jobs')}/{name}", "delete a Job", propagationPolicy="Background")

    def delete_jobs(self, labels: str) -> None:
        self._call("DELETE", self._path("jobs"), "delete Jobs", labelSelector=labels, propagationPolicy="Background")

    def pods(self, labels: str) -> Object:
        return self._call("GET", self._path("pods"), "list pods", labelSelector=labels)

    def watch_pods(self, labels: str, since: str) -> Iterator[Object]:
        query = {"labelSelector": labels, "resourceVersion": since, "watch": "1", "timeoutSeconds": _WATCH_SECONDS}
        with self._faults("watch pods"):
            response = self._send("GET", self._path("pods"), "watch pods", query, None, (15, _WATCH_SECONDS + 30))
            pending = b""
            for chunk in response.stream(1 << 16):
                *lines, pending = (pending + chunk).split(b"\n")
                yield from map(json.loads, lines)

    def last_warning(self, name: str) -> str:
        selector = f"involvedObject.name={name},type=Warning,reason!=FailedScheduling"  # the pod says that itself
        events = self._call("GET", self._path("events"), "list events", fieldSelector=selector)["items"]
        return str(max(events, key=lambda each: each.get("lastTimestamp") or "").get("message", "")) if events else ""

    def exec(self, pod: str, container: str, argv: Sequence[str], *, stdin: bool, tty: bool) -> websocket.WebSocket:
        query = [("container", container), ("stdout", "1"), ("tty" if tty else "stderr", "1")]
        query += [("stdin", "1")] * stdin + [("command", word) for word in argv]
        with self._faults("run a program in a pod"):
            _, url, headers, _, _ = self._request("GET", f"{self._path('pods')}/{pod}/exec", query, None)
            try:
                connection: websocket.WebSocket = ws_client.create_websocket(  # type: ignore[no-untyped-call]
                    self._configuration, "ws" + url.removeprefix("http"), headers
                )
            except websocket.WebSocketBadStatusException as error:
                # A pod that is going away gives several statuses.
                status = error.status_code if error.status_code in (401, 403) else 503
                raise _error(status, error.resp_body or b"", "run a program in a pod") from None
        return connection

    def _path(self, kind: str) -> str:
        return f"{'/apis/batch' if kind == 'jobs' else '/api'}/v1/namespaces/{self.namespace}/{kind}"

    def _call(self, method: str, path: str, doing: str, body: Object | None = None, **query: str) -> Object:
        with self._faults(doing):
            answer: Object = json.loads(self._send(method, path, doing, query, body, _TIMEOUT).data)
        return answer

    def _request(self, method: str, path: str, query: Sequence[tuple[str, Any]], body: Object | None) -> Any:
        headers = {"Accept": "application/json", "Content-Type": "application/json"}
        return self._client.param_serialize(method, path, None, query, headers, body, auth_settings=["BearerToken"])

    def _send(
        self, method: str, path: str, doing: str, query: Mapping[str, Any], body: Object | None, timeout: object
    ) -> Any:
        for pause in (1, 2, 4, 8, 0):
            request = self._request(method, path, list(query.items()), body)
            response = self._client.call_api(*request, _request_timeout=timeout).response
            if response.status != 429 or not pause:
                break
            response.drain_conn()
            time.sleep(pause)
        if response.status >= 300:
            raise _error(response.status, response.data, doing)
        return response

    @contextmanager
    def _faults(self, doing: str) -> Iterator[None]:
        try:
            yield
        except (
            urllib3.exceptions.HTTPError,
            websocket.WebSocketException,
            client.ApiException,
            OSError,
            ValueError,
        ) as error:
            raise TransientError(
                f"no answer from the cluster at {self._configuration.host} to {doing} ({type(error).__name__})",
                "Check it with `kubectl version`.",
            ) from None


def _error(status: int, body: bytes, doing: str) -> EngineError:
    try:
        message = json.loads(body)["message"]
    except (ValueError, KeyError, TypeError):
        message = body.decode(errors="replace") or f"status {status}"
    cause = f"the cluster would not {doing}: {one_line(str(message), 400)}"
    if status >= 500 or status == 429:
        return TransientError(cause)
    remedies = {401: "Renew the credentials in your kubeconfig.", 403: _SET_UP, 404: _SET_UP}
    return EngineError(cause, remedies.get(status, f"Check `kubernetes` in {user_config_file()}."))


def _configuration(context: str | None) -> tuple[Any, str | None]:
    """As kubectl finds them: in the kubeconfig, or else from the pod that sealrun runs in."""
    loaders: Any = config
    configuration = client.Configuration()
    try:
        try:
            contexts, current = loaders.list_kube_config_contexts()
        except config.ConfigException:
            if context or "KUBERNETES_SERVICE_HOST" not in os.environ:
                raise
            loaders.load_incluster_config(configuration)
            return configuration, None
        loaders.load_kube_config(context=context, client_configuration=configuration, persist_config=False)
    except (config.ConfigException, yaml.YAMLError, OSError, ValueError, TypeError, AttributeError) as error:
        raise EngineError(
            f"no Kubernetes cluster is set up: {one_line(str(error), 200)}",
            f"Point KUBECONFIG at one, and check `kubernetes.context` in {user_config_file()}.",
        ) from None
    chosen = next((each for each in contexts if each["name"] == context), current)
    return configuration, chosen["context"].get("namespace")
