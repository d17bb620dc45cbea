"""The messages between a gate and its controller. Each is a line of JSON, followed by `size` bytes of content."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any


def encode_frame(message: Mapping[str, Any], content: bytes = b"") -> bytes:
    return json.dumps({**message, "size": len(content)}).encode() + b"\n" + content


def read_frames(chunks: Iterable[bytes]) -> Iterator[tuple[dict[str, Any], bytes]]:
    """A frame that is cut short looks like the end."""
    pending, message = bytearray(), None
    for chunk in chunks:
        pending += chunk
        while True:
            if message is None and (end := pending.find(b"\n")) >= 0:
                message = json.loads(pending[:end])
                del pending[: end + 1]
            if message is None or len(pending) < (size := message["size"]):
                break
            content = bytes(pending[:size])
            del pending[:size]
            yield message, content
            message = None
