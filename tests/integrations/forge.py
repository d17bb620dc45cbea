"""A stand-in for the parts of GitHub's and GitLab's APIs that the Action and the job use. It listens on loopback."""

import json
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

TOKEN = "the-jobs-own-token"
USERS = {"author": "write", "keeper": "write", "owner": "admin", "visitor": "read"}


def user(name):
    return {"id": list(USERS).index(name) + 1, "login": name}


@dataclass
class Forge:
    url: str = ""
    reviews: list = field(default_factory=list)
    runs: list = field(default_factory=list)
    pull: dict = field(default_factory=dict)
    # Each request's method and path.
    requests: list = field(default_factory=list)
    # With a status, it answers every request so.
    broken: int = 0

    def review(self, name, commit, state="APPROVED"):
        time = f"2026-01-01T00:{len(self.reviews) // 60:02}:{len(self.reviews) % 60:02}Z"
        self.reviews.append({"user": user(name), "state": state, "commit_id": commit, "submitted_at": time})

    def answer(self, method, target):
        url = urlsplit(target)
        query = {name: int(value) for name, (value,) in parse_qs(url.query).items() if "page" in name}
        size = query.get("per_page", 30)
        page = slice((query.get("page", 1) - 1) * size, query.get("page", 1) * size)
        match method, url.path.split("/")[1:]:
            case "GET", ["repos", "team", "shop", "pulls", "7"]:
                return 200, self.pull
            case "GET", ["repos", "team", "shop", "pulls", "7", "reviews"]:
                return 200, self.reviews[page]
            case "GET", ["repos", "team", "shop", "collaborators", name, "permission"]:
                return 200, {"permission": USERS[name]}
            case "GET", ["repos", "team", "shop", "actions", "workflows", "1", "runs"]:
                return 200, {"workflow_runs": self.runs[page]}
            case "POST", ["repos", "team", "shop", "actions", "runs", _, "rerun"]:
                return 201, {}
            case "GET", ["projects", "1", "merge_requests", "7"]:
                return 200, {"author": {"username": "author"}}
        return 404, {}


@contextmanager
def serving():
    forge = Forge()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            forge.requests.append(f"{self.command} {self.path}")
            is_known = self.headers["Authorization"] == f"Bearer {TOKEN}" or self.headers["JOB-TOKEN"] == TOKEN
            status, value = forge.answer(self.command, self.path) if is_known else (401, {})
            body = json.dumps(value).encode()
            self.send_response(forge.broken or status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        forge.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield forge
        server.shutdown()


def pull_request(base, head, *, from_fork=True):
    sides = {"base": {"sha": base, "repo": {"id": 1}}, "head": {"sha": head, "repo": {"id": 1 + from_fork}}}
    return {"number": 7, "user": user("author"), **sides}


def github_variables(forge, folder, commit, event):
    (folder / "event.json").write_text(json.dumps({"repository": {"id": 1}, **event}))
    return {
        "GITHUB_API_URL": forge.url,
        "GITHUB_SERVER_URL": forge.url,
        "GITHUB_REPOSITORY": "team/shop",
        "GITHUB_RUN_ID": "42",
        "GITHUB_SHA": commit,
        "GITHUB_EVENT_PATH": str(folder / "event.json"),
        "GITHUB_STEP_SUMMARY": str(folder / "summary.md"),
    }


def gitlab_variables(forge, commit, base=None):
    """With a base, those of a pipeline in the target project for a fork's merge request."""
    variables = {
        "CI_API_V4_URL": forge.url,
        "CI_JOB_URL": f"{forge.url}/team/shop/-/jobs/42",
        "CI_JOB_TOKEN": TOKEN,
        "CI_PROJECT_ID": "1",
        "CI_PROJECT_VISIBILITY": "public",
        "CI_COMMIT_SHA": commit,
        "CI_DEFAULT_BRANCH": "main",
    }
    if base is None:
        return variables | {"CI_PIPELINE_SOURCE": "push", "CI_COMMIT_BRANCH": "main", "CI_COMMIT_REF_SLUG": "main"}
    request = {"ID": "700", "IID": "7", "PROJECT_ID": "1", "SOURCE_PROJECT_ID": "2", "TARGET_BRANCH_NAME": "main"}
    variables |= {f"CI_MERGE_REQUEST_{name}": value for name, value in (request | {"DIFF_BASE_SHA": base}).items()}
    return variables | {"CI_PIPELINE_SOURCE": "merge_request_event", "CI_COMMIT_REF_SLUG": "change"}
