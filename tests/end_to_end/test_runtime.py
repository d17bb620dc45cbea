"""Programs of every language, really started."""

import json
from pathlib import Path

import pytest

pytestmark = pytest.mark.engine
ONLY = ("--only", "runtime")
NODE_SERVER = """
    require("http").createServer((request, response) => {
      response.statusCode = request.url === "/" ? 200 : 404
      response.setHeader("content-type", "text/html")
      response.end("<title>Shop</title><h1>hello</h1>")
    }).listen(4321)
"""


def findings(run, check):
    return [(each["priority"], each["rule"].removeprefix("runtime/")) for each in run.check(check)["findings"]]


def answers(run, check):
    return [(each["asked"], each["status"], each["outcome"]) for each in run.check(check)["launch"]["answers"]]


def runtime_statuses(run):
    return {name.partition(":runtime:")[2]: status for name, status in run.statuses.items() if ":runtime:" in name}


def test_green_tests_do_not_hide_a_server_that_will_not_start(repo):
    settings = {"verify": {"commands": {"test": "true"}}, "runtime": {"start": "python3 app.py"}}
    run = repo.commit({".sealrun.yml": settings, "app.py": "import os\nos.environ['KEY']\n"}).run()
    assert (run.code, run.statuses) == (1, {".:tests": "passed", ".:runtime:server": "failed"}), run
    assert (findings(run, ".:runtime:server"), run.places(".:runtime:server")) == ([("P1", "exited")], ["app.py:2"])
    assert "KeyError: 'KEY'" in run.log(".:runtime:server")
    assert "P1" in repo.sealrun("report", "--format", "markdown").out


def test_a_static_site_needs_no_language(repo):
    run = repo.commit({"index.html": '<script src="app.js"></script><a href="gone.html">', "app.js": ""}).run(*ONLY)
    assert (run.code, findings(run, ".:runtime:site")) == (0, [("P2", "link")]), run
    run = repo.commit({"app.js": None}).run(*ONLY)
    assert (run.code, run.places(".:runtime:site")) == (1, ["index.html:None"] * 2)


def test_a_change_to_documents_alone_is_skipped_with_its_files_as_evidence(repo):
    settings = {"verify": {"commands": {"test": "true"}}, "runtime": {"start": "exit 1"}}
    repo.commit({".sealrun.yml": settings, "README.md": "a"}).branch("change").commit({"README.md": "b"})
    run = repo.run("--base", "main")
    assert (run.code, run.check(".:runtime:server")["status"]) == (0, "skipped"), run
    assert run.log(".:runtime:server").endswith("\nREADME.md\n")


@pytest.mark.slow
def test_version_bumps_are_skipped_only_after_a_passing_build(repo):
    settings = {"verify": {"commands": {"test": "true", "build": "true"}}, "runtime": {"start": "exit 1"}}
    repo.commit({".sealrun.yml": settings, "VERSION": "1.0\n"}).branch("change").commit({"VERSION": "1.1\n"})
    assert repo.run("--base", "main").statuses[".:runtime:server"] == "skipped"
    assert repo.run("--base", "main", "--skip", "build").statuses[".:runtime:server"] == "failed"


SERVERS = {
    "node": {"package.json": {"scripts": {"start": "node main.js"}}, "main.js": NODE_SERVER},
    "flask": {
        "requirements.txt": "flask\n",
        "app.py": "from flask import Flask\napp = Flask(__name__)\n@app.get('/')\ndef home(): return 'hello'\n",
    },
    "fastapi": {
        "requirements.txt": "fastapi\nuvicorn\n",
        "shop/main.py": "from fastapi import FastAPI\napi = FastAPI()\n@api.get('/')\ndef home(): return 1\n",
    },
    "django": {
        "requirements.txt": "django\n",
        "manage.py": """
            import os
            from django.core.management import execute_from_command_line
            os.environ["DJANGO_SETTINGS_MODULE"] = "shop"
            execute_from_command_line()
        """,
        "shop.py": "DEBUG = True\nSECRET_KEY = 'a'\nROOT_URLCONF = 'shop'\n"
        "from django import http, urls\nurlpatterns = [urls.path('', lambda request: http.HttpResponse())]\n"
        "DATABASES = {'default': {'ENGINE': 'django.db.backends.sqlite3', 'NAME': 'db'}}\n",
    },
    "go": {
        "go.mod": "module example.com/shop\n\ngo 1.22\n",
        "cmd/shop/main.go": 'package main\nimport "example.com/shop/internal/web"\nfunc main() { web.Serve() }\n',
        "internal/web/web.go": """
            package web
            import "net/http"
            func Serve() {
                http.HandleFunc("/{$}", func(w http.ResponseWriter, r *http.Request) {})
                http.ListenAndServe(":8080", nil)
            }
        """,
    },
    "rust": {
        "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
        "src/main.rs": r"""
            use std::io::{Read, Write};
            fn main() {
                for mut stream in std::net::TcpListener::bind("127.0.0.1:7878").unwrap().incoming().flatten() {
                    let mut asked = [0; 1024];
                    let _ = stream.read(&mut asked);
                    let status = if asked.starts_with(b"GET / ") { 200 } else { 404 };
                    let _ = write!(stream, "HTTP/1.1 {status} -\r\ncontent-length: 0\r\n\r\n");
                }
            }
        """,
    },
    "ruby": {
        ".sealrun.yml": {"packages": ["ruby-rackup", "ruby-webrick"]},
        "Gemfile": 'gem "rackup"\ngem "webrick"\n',
        "config.ru": 'run ->(env) { [env["PATH_INFO"] == "/" ? 200 : 404, {}, ["hello"]] }\n',
    },
}


@pytest.mark.slow
@pytest.mark.parametrize("files", SERVERS.values(), ids=SERVERS)
def test_a_server_is_found_started_and_probed(repo, files):
    run = repo.commit(files).run(*ONLY)
    assert (run.code, runtime_statuses(run)) == (0, {"server": "passed"}), run
    assert answers(run, ".:runtime:server") == [("GET /", 200, "ok"), ("GET /health", 404, "absent")]


ODD_SERVER = """
    import http.server, os, socket, sys, threading, time
    habit, started = sys.argv[1], time.time()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            warming = habit == "warming" and time.time() < started + 3
            self.send_response(503 if warming else 400 if self.server.server_port == 5000 else 200)
            self.end_headers()
            if habit == "crashing" and self.path == "/crash":
                os._exit(1)

    if habit in ("foreign", "mute"):
        listener = socket.create_server(("", 7000))
        while client := listener.accept()[0]:
            client.sendall(b"+OK\\r\\n") if habit == "foreign" else time.sleep(500)
            time.sleep(0.5)
    server = http.server.HTTPServer(("127.0.0.2" if habit == "aside" else "", 7000), Handler)
    if habit == "debugged":
        threading.Thread(target=http.server.HTTPServer(("", 5000), Handler).serve_forever).start()
    server.serve_forever()
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("habit", "settings", "status", "rules"),
    [
        ("warming", {}, "passed", []),
        ("debugged", {}, "passed", []),
        ("aside", {}, "passed", []),
        ("detached > /dev/null 2>&1 &", {}, "passed", []),
        ("crashing", {"requests": ["/crash"]}, "failed", ["stopped"]),
        ("mute", {"timeout": 10}, "failed", ["silent"]),
        ("plain", {"timeout": 10, "port": 7001}, "failed", ["other-port"]),
        ("foreign", {"timeout": 10}, "error", []),
    ],
)
def test_servers_with_odd_habits(repo, habit, settings, status, rules):
    runtime = {"start": f"python3 odd.py {habit}", **settings}
    run = repo.commit({"odd.py": ODD_SERVER, ".sealrun.yml": {"runtime": runtime}}).run()
    assert run.check(".:runtime:server")["status"] == status, run
    assert findings(run, ".:runtime:server") == [("P1", rule) for rule in rules], run
    assert status != "passed" or run.check(".:runtime:server")["launch"]["port"] == 7000


NODE_PACKAGE = {"name": "tool", "version": "1.0.0", "main": "lib.js", "bin": {"tool": "cli.js"}}
PYPROJECT = """
    [build-system]
    requires = ["setuptools"]
    [project]
    name = "tool"
    version = "1"
    scripts = {tool = "tool:main"}
    [tool.setuptools]
    py-modules = %s
"""
GEMSPEC = """
    Gem::Specification.new do |spec|
      spec.name, spec.version, spec.summary, spec.authors = "tool", "1.0", "a tool", ["test"]
      spec.executables = ["tool"]
      spec.files = %s
    end
"""
# A package that works, and a change that its own tests would not notice.
PACKAGES = {
    "node": (
        {
            "package.json": NODE_PACKAGE,
            "cli.js": '#!/usr/bin/env node\nconsole.log(require("./lib").word)\n',
            "lib.js": 'exports.word = require("./word")\n',
            "word.js": 'module.exports = "hello"\n',
        },
        {"package.json": NODE_PACKAGE | {"files": ["lib.js"]}},
    ),
    "python": (
        {
            "pyproject.toml": PYPROJECT % '["tool", "word"]',
            "tool.py": "import word\ndef main(): print(word.WORD)\n",
            "word.py": "WORD = 'hello'\n",
        },
        {"pyproject.toml": PYPROJECT % '["tool"]'},
    ),
    "ruby": (
        {
            "Gemfile": "gemspec\n",
            "tool.gemspec": GEMSPEC % '["lib/tool.rb", "lib/word.rb"]',
            "bin/tool": '#!/usr/bin/env ruby\nrequire "tool"\nputs WORD\n',
            "lib/tool.rb": 'require "word"\n',
            "lib/word.rb": 'WORD = "hello"\n',
        },
        {"tool.gemspec": GEMSPEC % '["lib/tool.rb"]'},
    ),
    "go": (
        {
            "go.mod": "module example.com/word\n\ngo 1.22\n",
            "word.go": 'package word\nconst Word = "hello"\n',
            "cmd/tool/main.go": 'package main\nimport "example.com/word"\nfunc main() { println(word.Word) }\n',
        },
        {"start.go": 'package word\nfunc init() { panic("no") }\n'},
    ),
    "rust": (
        {
            "Cargo.toml": '[package]\nname = "tool"\nversion = "0.1.0"\nedition = "2021"\n',
            "src/lib.rs": 'pub fn word() -> &\'static str { "hello" }\n',
            "src/main.rs": 'fn main() { println!("{}", tool::word()); }\n',
        },
        {"src/main.rs": 'fn main() { panic!("usage: none"); }\n'},
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("language", PACKAGES)
def test_a_package_is_installed_afresh_and_used(repo, language):
    files, breaking = PACKAGES[language]
    repo.commit(files | {".sealrun.yml": {"runtime": {"samples": [{"command": "tool", "output": "hello"}]}}})
    run = repo.run(*ONLY)
    assert (run.code, runtime_statuses(run)) == (0, dict.fromkeys(("install", "cli", "library"), "passed")), run
    assert [outcome for _, _, outcome in answers(run, ".:runtime:cli")] == ["ok", "ok"]
    run = repo.commit(breaking).run(*ONLY)
    library = "passed" if language == "rust" else "failed"
    assert runtime_statuses(run) == {"install": "passed", "cli": "failed", "library": library}, run
    assert findings(run, ".:runtime:cli") == [("P1", "sample")] * 2


@pytest.mark.slow
def test_a_server_gets_its_services_and_none_of_their_ports_passes_for_its_own(repo):
    web = {"command": "cd /tmp; python3 -m http.server 8001", "port": 8001}
    runtime = {"start": "curl -fs web:8001 && python3 -m http.server 9000"}
    run = repo.commit({".sealrun.yml": {"services": {"web": web}, "runtime": runtime}}).run()
    assert (run.code, run.check(".:runtime:server")["launch"]["port"]) == (0, 9000), run
    runtime = {"start": "sleep 100", "port": 8001, "timeout": 2}
    run = repo.commit({".sealrun.yml": {"services": {"web": web}, "runtime": runtime}}).run()
    assert (run.code, findings(run, ".:runtime:server")) == (1, [("P1", "no-port")])


@pytest.mark.slow
def test_a_built_site_is_served_under_its_base_path(repo):
    files = {
        "package.json": {
            "private": True,
            "scripts": {"dev": "vite", "build": "vite build"},
            "devDependencies": {"vite": "7"},
        },
        "vite.config.mjs": 'export default { base: "/shop/" }\n',
        "index.html": '<script type="module" src="/main.js"></script>',
        "main.js": 'document.title = "Shop"\n',
    }
    run = repo.commit(files).run(*ONLY)
    assert (run.code, runtime_statuses(run)) == (0, {"server": "passed", "site": "passed"}), run


def kept(run, check):
    return {
        each["path"]: Path(run.json["run_dir"], each["file"]).read_bytes() for each in run.check(check)["artifacts"]
    }


@pytest.mark.slow
def test_pages_are_photographed_and_their_errors_reported(repo):
    files = {
        "index.html": "<h1>hello</h1><script>console.error('out of ink')</script>",
        "broken.html": "<script>undefinedName()</script>",
        ".sealrun.yml": {"runtime": {"pages": ["/"], "widths": [320, 1000]}},
    }
    run = repo.commit(files).run()
    assert (run.code, findings(run, ".:runtime:pages")) == (0, [("P2", "console")]), run
    assert "out of ink" in run.check(".:runtime:pages")["findings"][0]["message"]
    assert sorted(int.from_bytes(png[16:20]) for png in kept(run, ".:runtime:pages").values()) == [320, 1000]
    run = repo.commit({".sealrun.yml": {"runtime": {"pages": ["/broken.html", "/absent"], "widths": 400}}}).run()
    assert (run.code, findings(run, ".:runtime:pages").count(("P1", "page"))) == (1, 2), run


PLAYWRIGHT = {
    "package.json": {
        "private": True,
        "scripts": {"start": "node main.js"},
        "devDependencies": {"@playwright/test": "1"},
    },
    "main.js": NODE_SERVER,
    "playwright.config.ts": """
        import { defineConfig, devices } from "@playwright/test"
        export default defineConfig({
          testDir: "e2e",
          use: { baseURL: "http://localhost:3000" },
          projects: ["Chrome", "Firefox"].map((name) => ({ name, use: devices[`Desktop ${name}`] })),
        })
    """,
}
SPEC = """
    import { expect, test } from "@playwright/test"
    test("the heading", async ({ page }) => {
      await page.goto("/")
      await expect(page.locator("h1")).toHaveText(%s, { timeout: 1000 })
    })
"""


@pytest.mark.slow
def test_playwright_runs_against_the_server_on_debians_chromium(repo):
    run = repo.commit(PLAYWRIGHT | {"e2e/home.spec.ts": SPEC % json.dumps("hello")}).run(*ONLY)
    assert (run.code, run.check(".:runtime:e2e")["tests"]) == (0, {"passed": 1, "failed": 0, "skipped": 0}), run
    assert any(data.startswith(b"\x89PNG") for data in kept(run, ".:runtime:e2e").values())
    run = repo.commit({"e2e/home.spec.ts": SPEC % json.dumps("goodbye")}).run(*ONLY)
    assert (run.code, run.places(".:runtime:e2e")) == (1, ["e2e/home.spec.ts:4"]), run
    assert "the heading" in run.check(".:runtime:e2e")["failed_tests"][0]
    assert {"trace.zip", "test-failed-1.png"} <= {path.rpartition("/")[2] for path in kept(run, ".:runtime:e2e")}


@pytest.mark.slow
def test_a_suite_may_start_its_own_server_and_has_a_time_limit(repo):
    settings = 'module.exports = { webServer: { command: "node main.js", port: 4321 } }\n'
    files = PLAYWRIGHT | {"playwright.config.js": settings, "home.spec.js": SPEC % json.dumps("hello")}
    del files["playwright.config.ts"]
    assert (
        run := repo.commit(files | {".sealrun.yml": {"runtime": {"e2e": True}}}).run("--skip", "tests")
    ).code == 0, run
    assert runtime_statuses(run) == {"e2e": "passed"}
    run = repo.commit({".sealrun.yml": {"runtime": {"e2e": {"command": "sleep 100", "timeout": 1}}}}).run(
        "--skip", "tests"
    )
    assert (run.code, findings(run, ".:runtime:e2e")) == (1, [("P1", "suite-time")])


CHOOSY_SERVER = """
    import os, sys
    from http.server import BaseHTTPRequestHandler, HTTPServer

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            host = self.headers["Host"].partition(":")[0]
            if host != sys.argv[1]:
                print(f"Invalid HTTP_HOST header: {host!r}.", flush=True)
            self.send_response(200 if host == sys.argv[1] else 400)
            self.end_headers()

    HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
"""


@pytest.mark.parametrize(
    ("host", "status", "reason"),
    [
        ("127.0.0.1", "passed", "answered"),
        pytest.param("shop.example", "error", "400: Invalid HTTP_HOST header: 'localhost'", marks=pytest.mark.slow),
    ],
)
def test_a_server_that_refuses_the_name_localhost_has_not_failed(repo, host, status, reason):
    settings = {"runtime": {"start": f"python3 app.py {host} $PORT"}}
    run = repo.commit({".sealrun.yml": settings, "app.py": CHOOSY_SERVER}).run(*ONLY)
    check = run.check(".:runtime:server")
    assert (check["status"], reason in check["reason"]) == (status, True), run
