"""A scripted agent, and a scripted OpenAI-compatible endpoint on loopback."""

import json
import shlex
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from textwrap import dedent

_PRELUDE = """
import json, os, sys
from pathlib import Path
prompt, task = sys.stdin.read(), os.environ["SEALRUN_TASK"]
def edit(path, old, new):
    assert old in Path(path).read_text(), (path, old)
    Path(path).write_text(Path(path).read_text().replace(old, new))
def turn():
    "How many times this task has been asked, this time included."
    with Path(__file__).with_suffix(f".{task}.turns").open("a") as file:
        file.write(".")
        return file.tell()
"""


def agent(folder, script, name="agent"):
    """The command of an agent that runs this Python, with `prompt`, `task`, `edit` and `turn` at hand."""
    file = folder / f"{name}.py"
    file.write_text(_PRELUDE + dedent(script))
    return shlex.join([sys.executable, str(file)])


@contextmanager
def endpoint(answer):
    """Yields its URL and the requests that it got. `answer(body)` gives text, an object, or an HTTP status."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            requests.append(body | {"key": self.headers["Authorization"], "path": self.path})
            given = answer(body)
            content = given if isinstance(given, str) else json.dumps(given, default=str)
            message = {"choices": [{"index": 0, "message": {"role": "assistant", "content": content}}]}
            data = given if isinstance(given, bytes) else json.dumps(message).encode()
            self.send_response(given if isinstance(given, int) else 200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1", requests
        finally:
            server.shutdown()
