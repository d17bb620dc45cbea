"""One call of the engine's builder. The SDK's own would run every credential helper, and send what they give."""

import json
import math
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing, suppress
from typing import Any

import docker

from sealrun.engine.docker.connection import error_in
from sealrun.engine.docker.session import Session
from sealrun.model import interruption
from sealrun.model import regex as re


def request_build(
    session: Session,
    context: Iterable[bytes],
    settings: Mapping[str, Any],
    output: Callable[[str], object],
    deadline: float = math.inf,
) -> tuple[str, str]:
    """The image's id, and what went wrong. With neither, the deadline has passed or the engine was lost."""
    api = session.api
    response = api.post(
        f"{api.base_url}/v{api.api_version}/build",
        params={**settings, "version": 1, "rm": 1, "forcerm": 1},
        data=iter(context),
        headers={"Content-Type": "application/x-tar"},
        stream=True,
        timeout=None,
    )
    if not response.ok:
        return "", response.text or f"status {response.status_code}"
    events = docker.types.CancellableStream(response.iter_lines(None), response)
    done = threading.Event()

    def watch() -> None:
        """The engine stops a build whose client has gone."""
        while not (done.wait(0.1) or session.cancelled.is_set() or time.monotonic() > deadline):
            pass
        with suppress(docker.errors.DockerException, OSError, AttributeError):
            events.close()

    threading.Thread(target=watch, daemon=True).start()
    image = problem = running = ""
    try:
        with closing(response):
            for event in map(json.loads, filter(None, events)):
                image, problem = event.get("aux", {}).get("ID", image), error_in(event) or problem
                if started := re.fullmatch(r" ---> Running in ([0-9a-f]{12})\n", event.get("stream", "")):
                    running = started[1]
                output(event.get("stream", "") + error_in(event))
    except (OSError, ValueError):
        image = ""
    finally:
        done.set()
        if running and (session.cancelled.is_set() or interruption.signalled()):
            _await_removal(session, running)
    session.check_cancelled()
    return image, problem


def _await_removal(session: Session, container: str) -> None:
    """Waits for the engine to remove the build's container.

    Its id comes from the build's output, so it is not trusted.
    """
    deadline = time.monotonic() + interruption.seconds_until(interruption.STEPS_STOPPED)
    with suppress(docker.errors.DockerException, OSError):
        while time.monotonic() < deadline and session.api.inspect_container(container):
            time.sleep(0.05)
