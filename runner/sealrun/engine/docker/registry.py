"""Asks a registry for an image's digest, with no login, for an engine that cannot: Podman lacks that call."""

import hashlib
import json
from itertools import islice
from urllib.parse import urlsplit
from urllib.request import parse_http_list, parse_keqv_list

import docker
import requests

from sealrun.engine.gate.policy import resolve
from sealrun.model.addresses import is_public
from sealrun.model.limits import KIB

_HUB, _HUB_API = "docker.io", "registry-1.docker.io"
_MANIFESTS = (
    "application/vnd.oci.image.index.v1+json",
    "application/vnd.docker.distribution.manifest.list.v2+json",
    "application/vnd.oci.image.manifest.v1+json",
    "application/vnd.docker.distribution.manifest.v2+json",
)
_CHUNK, _MOST_CHUNKS = 4 * KIB, 1024


def is_public_host(host: str) -> bool:
    addresses = resolve(host, 443)
    return bool(addresses) and all(map(is_public, addresses))


def anonymous_digest(reference: str, patience: float) -> str | None:
    named, _, digest = reference.partition("@")
    name, tag = docker.utils.parse_repository_tag(named)
    registry, path = docker.auth.resolve_repository_name(name)
    if registry == _HUB:
        registry, path = _HUB_API, path if "/" in path else f"library/{path}"
    url, headers = (
        f"https://{registry}/v2/{path}/manifests/{digest or tag or 'latest'}",
        {"Accept": ",".join(_MANIFESTS)},
    )
    try:
        response, body = _get(url, patience, headers)
        scheme, _, settings = response.headers.get("WWW-Authenticate", "").partition(" ")
        if response.status_code == 401 and scheme.lower() == "bearer":
            challenge = parse_keqv_list(parse_http_list(settings))
            answer = json.loads(_get(challenge.pop("realm"), patience, {}, challenge)[1])
            token = answer.get("token") or answer["access_token"]
            response, body = _get(url, patience, headers | {"Authorization": f"Bearer {token}"})
    except (OSError, ValueError, LookupError, AttributeError):
        return None
    return f"sha256:{hashlib.sha256(body).hexdigest()}" if response.status_code == 200 else None


def _get(
    url: str, patience: float, headers: dict[str, str], query: dict[str, str] | None = None
) -> tuple[requests.Response, bytes]:
    """The registry chooses where its tokens come from, and a repository chose the registry."""
    if urlsplit(url).scheme != "https" or not is_public_host(urlsplit(url).hostname or ""):
        raise ValueError(f"{url} is not a public address")
    # With an `auth` of its own, requests takes none from the user's .netrc.
    with requests.get(
        url, query, headers=headers, timeout=patience, allow_redirects=False, stream=True, auth=lambda request: request
    ) as response:
        return response, b"".join(islice(response.iter_content(_CHUNK), _MOST_CHUNKS))
