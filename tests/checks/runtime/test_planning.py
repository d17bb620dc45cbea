import json

import pytest

from sealrun.model.errors import UsageError
from sealrun.model.runtime import Probe
from tests.planning.plans import GO, PYPROJECT, PYTHON, RUST, Planned, node, under

LISTENS = {"index.js": "app.listen(3000)"}
BUILDS = PYPROJECT + '[build-system]\nrequires = ["setuptools"]\n'


def runtime(repo, *files, **request):
    steps = Planned(repo, *files, **(request or {"only": ("runtime",)})).steps
    return {name.replace(":runtime:", ":").removeprefix(".:"): step for name, step in steps.items() if step.launch}


def settings(**given):
    return {".sealrun.yml": {"runtime": given}}


def package(**fields):
    return {"package.json": {"name": "tool", "version": "1.0.0", **fields}}


@pytest.mark.parametrize(
    ("files", "command"),
    [
        (node(dev="vite") | {"index.html": ""}, "npm run dev"),
        (node(dev="nodemon index.js", start="node index.js") | LISTENS, "npm run start"),
        (node(start="npm run serve", serve="http-server dist") | {"yarn.lock": ""}, "yarn run start"),
        (node(dev="tsx watch src/server.ts"), "npm run dev"),
        (node() | {"server.js": "http.createServer()"}, "node server.js"),
        (node(start="vite") | {"Procfile": "worker: a\r\nweb: node web.js -p $PORT\r\n"}, "node web.js -p $PORT"),
        (PYTHON | {"manage.py": "import django"}, "python manage.py runserver --noreload 127.0.0.1:$PORT"),
        (PYTHON | {"app/main.py": "api = FastAPI()"}, "python -m uvicorn app.main:api --port $PORT"),
        (
            PYTHON | {"shop/__init__.py": "def create_app(config=None):\n    return Flask(__name__)"},
            "python -m flask --app shop:create_app run --port $PORT",
        ),
        (PYTHON | {"server.py": "HTTPServer().serve_forever()"}, "python server.py"),
        (GO | {"cmd/web/main.go": "package main\nfunc main() { http.ListenAndServe() }"}, "/tmp/server"),
        (RUST | {"src/main.rs": "TcpListener::bind()"}, "cargo run --quiet -p demo --bin demo"),
        ({"Gemfile": 'gem "puma"', "config.ru": ""}, "bundle exec puma -p $PORT"),
        ({"Gemfile": "", "config/application.rb": "", "bin/rails": ""}, "ruby bin/rails server -b 127.0.0.1 -p $PORT"),
        ({"Gemfile": "", "app.rb": "require 'sinatra'"}, "bundle exec ruby app.rb"),
    ],
)
def test_the_start_command_is_found(repo, files, command):
    assert runtime(repo, files)["server"].command == command


@pytest.mark.parametrize(
    ("files", "forms"),
    [
        (package(main="a.js", scripts={"dev": "vitest", "start": "tsc --watch"}), ["install", "library"]),
        (package(bin="cli.js", main="index.js", scripts={"start": "node cli.js"}), ["install", "cli"]),
        (package(main="index.js", scripts={"start": "node index.js"}) | LISTENS, ["server"]),
        (package(main="a.js", private=True), []),
        (package(exports="./a.js", scripts={"dev": "vite", "start": "node demo.js"}), ["install", "library"]),
        (package(exports="./a.js", scripts={"dev": "vite"}) | {"index.html": ""}, ["server", "install", "library"]),
        ({"pyproject.toml": BUILDS, "examples/app.py": "app = Flask(__name__)"}, ["install", "library"]),
        ({"pyproject.toml": BUILDS + '[project.scripts]\na = "a:b"'}, ["install", "cli", "library"]),
        (PYTHON, []),
        (
            GO | {"main.go": 'package main\nimport "x/spf13/cobra"\nfunc main() { http.ListenAndServe() }'},
            ["install", "cli"],
        ),
        (
            GO | {"a.go": "package demo", "gen.go": "//go:build ignore\npackage main\nfunc main() {}"},
            ["install", "library"],
        ),
        (RUST | {"src/bin/a.rs": ""}, ["install", "cli", "library"]),
        ({"a.gemspec": "s.executables = ['a']", "bin/a": "", "lib/a.rb": ""}, ["install", "cli", "library"]),
        (node(build="vite build") | {"index.html": ""}, ["site"]),
        (node() | {"public/index.html": "{% block %}"}, []),
        ({"docs/index.html": "<p>"}, ["site"]),
    ],
)
def test_what_a_project_is_taken_for(repo, files, forms):
    assert list(runtime(repo, files)) == forms


def test_it_is_planned_only_when_asked_for_or_configured(repo):
    assert runtime(repo, package(bin="a.js", scripts={"dev": "vite"}), skip=()) == {}
    assert list(runtime(repo, full=True)) == ["server", "install", "cli"]
    assert list(runtime(repo, settings(requests="/a"), skip=())) == ["server"]
    assert list(runtime(repo, settings(skip="server"), skip=())) == ["install", "cli"]
    assert runtime(repo, {".sealrun.yml": "runtime: false"}, full=True) == {}


def test_a_server_starts_from_the_build_and_a_guess_is_marked(repo):
    server = runtime(repo, node(build="tsc", start="node dist/bot.js"))["server"]
    assert (server.needs, server.builds_on, server.launch.certain) == ((".:build",), ".:build", False)


def test_requests_keep_their_types(repo):
    text = """
        runtime:
          start: go run .
          requests:
            - /a b
            - delete /items/1
            - {path: /items, method: post, send: {n: 1, code: "1"}, status: [200, 201], body: made, json: {ok: True}}
    """
    launch = runtime(repo, GO, {".sealrun.yml": text})["server"].launch
    assert launch.prepare == "go build ./..."
    assert launch.requests == (
        Probe("/a%20b"),
        Probe("/items/1", "DELETE"),
        Probe("/items", "POST", (200, 201), ("made",), '{"ok": true}', {}, json.dumps({"n": 1, "code": "1"})),
    )


def test_each_project_and_matrix_cell_has_its_own(repo):
    projects = {".sealrun.yml": {"projects": {"web": None, "api": {"runtime": "python a.py"}}}}
    files = under("web", node(dev="vite")) | under("api", PYTHON)
    assert list(runtime(repo, files, projects, skip=())) == ["api:server"]
    found = runtime(repo, only=("runtime",), matrix={"node": ["22", "24"]})
    assert sorted(found) == ["api:server", "web:server@node-22", "web:server@node-24"]


def test_a_suite_gets_the_server_and_a_browser_on_the_same_dependencies(repo):
    files = {"package.json": {"scripts": {"dev": "vite"}, "devDependencies": {"cypress": "1"}}, "cypress.config.js": ""}
    planned = Planned(repo, files, only=("runtime",))
    suite = planned.steps[".:runtime:e2e"]
    assert (suite.command, suite.launch.start, suite.launch.suite_seconds) == (
        "cypress run --browser chromium",
        "npm run dev",
        120,
    )
    assert (suite.environment, "cypress/screenshots" in suite.artifacts) == (".:deps", True)
    assert "chromium" in planned.environment(suite.id).image.packages
    assert planned.environment(".:runtime:server").image.packages == ()


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"requests": ["http://localhost/"]}, "own server"),
        ({"requests": ["//localhost/"]}, "own server"),
        ({"requests": [{"path": "/", "jsno": {}}]}, "Did you mean `json`"),
        ({"requests": [{"path": "/", "json": "{"}]}, "valid JSON"),
        ({"requests": [{"path": "/", "headers": {"a": "b\nc"}}]}, "HTTP header"),
        ({"port": 70000}, "runtime.port"),
        ({"site": "../out"}, "outside the repository"),
        ({"pages": ["/"]}, "no server or site was found"),
        ({"e2e": True}, "no Playwright or Cypress suite"),
    ],
)
def test_wrong_settings_are_named(repo, given, words):
    with pytest.raises(UsageError, match=words):
        runtime(repo, PYTHON, settings(**given))


def manifest(version="1.0.0", **dependencies):
    scripts = {"build": "tsc", "start": "node server.js"}
    return {
        "package.json": {
            "name": "a",
            "version": version,
            "scripts": scripts,
            "dependencies": {"a": "^1.0.0"} | dependencies,
        }
    }


def lock(**versions):
    return {
        "package-lock.json": {
            "packages": {f"node_modules/{name}": {"version": each} for name, each in versions.items()}
        }
    }


BEFORE = (
    manifest()
    | lock(a="1.0.0")
    | {
        "README.md": "a",
        "TERMS.md": "a",
        "server.js": "read('./TERMS.md')",
        "src/page.md": "a",
        "app.yml": "port: 1\nname: a\n",
        "tools/requirements.txt": "flask==1.0\n",
        "tools/pyproject.toml": '[project]\nversion = "1"\ndependencies = ["a>=1; python_version<\'3.9\'"]\n',
        "tools/go.mod": "module a\n\ngo 1.20\n\nrequire b.example/c v1.0.0\n",
    }
)


def edited(path, old, new):
    return {path: BEFORE[path].replace(old, new)}


@pytest.mark.parametrize(
    ("change", "kind"),
    [
        ({"README.md": "b", "docs/new.rst": "c"}, "documentation"),
        ({"app.yml": "# why\nport:   1\nname: 'a'\n", ".editorconfig": "root = true\n"}, "configuration"),
        (manifest("1.1.0", a="^1.2.0") | lock(a="1.2.0"), "version"),
        (edited("tools/requirements.txt", "1.0", "2.0") | edited("tools/go.mod", "v1.0", "v1.1"), "version"),
        (edited("tools/pyproject.toml", ">=1", ">=2"), "version"),
        ({}, None),
        ({"TERMS.md": "b"}, None),
        ({"src/page.md": "b"}, None),
        ({"docs/requirements.txt": "a"}, None),
        ({"docs/conf.py": "a"}, None),
        ({"tools/requirements.txt": "flask==1.0\nredis==1.0\n"}, None),
        ({"README.md": "b", "server.js": "b"}, None),
        ({"README.md": "b"} | manifest("1.1.0"), None),
        ({"README.md": "b", ".editorconfig": "root = true\n"}, None),
        (edited("app.yml", "1", "2"), None),
        (edited("app.yml", "1", "'1'"), None),
        ({"app.yml": "port: [1\n"}, None),
        ({"app.yml": None}, None),
        ({".prettierrc.json": "{"}, None),
        (manifest(b="^1.0.0"), None),
        (manifest(a="github:b/a#1.0.0"), None),
        (manifest(a="^1.2.0") | lock(a="1.2.0", b="1.0.0"), None),
        (edited("tools/pyproject.toml", "3.9", "3.99"), None),
        (edited("tools/go.mod", "1.20", "1.22"), None),
    ],
)
def test_three_kinds_of_change_are_exempt(repo, change, kind):
    repo.commit(BEFORE | settings(port=3000)).branch("change")
    exemption = runtime(repo, change, base="main")["server"].launch.exemption
    assert (exemption and exemption.change.split()[0]) == kind
    if exemption:
        assert exemption.files == tuple(sorted(change))
        assert exemption.builds == ((".:build",) if kind == "version" else ())


def test_nothing_is_exempt_when_named_or_without_a_build_or_for_a_site(repo):
    repo.commit(node() | settings(start="a") | {"VERSION": "1"}).branch("change")
    assert runtime(repo, {"VERSION": "2"}, base="main")["server"].launch.exemption is None
    assert runtime(repo, {"README.md": "a"}, base="HEAD~")["server"].launch.exemption
    assert runtime(repo, {"README.md": "b"}, base="HEAD~", only=("runtime",))["server"].launch.exemption is None
    repo.commit(settings(site="out"))
    assert runtime(repo, {"README.md": "c"}, base="HEAD~")["site"].launch.exemption is None


def test_a_change_may_bring_both_the_server_and_the_settings(repo):
    repo.commit(node()).branch("change")
    assert list(runtime(repo, node(dev="vite"), settings(requests="/"), base="main")) == ["server"]


def test_an_untrusted_change_cannot_drop_the_server(repo):
    repo.commit(node(dev="vite") | {".sealrun.yml": "runtime: true"}).branch("change")
    assert list(runtime(repo, node(), base="main", untrusted=True)) == ["server@base"]


def test_a_language_that_is_not_installed_is_named(repo):
    steps = Planned(repo, PYTHON, node(dev="vite"), only=("runtime",)).plan.steps
    assert "no node check" in next(step.reason for step in steps if step.id == ".:runtime:node")


def test_a_procfiles_django_is_prepared_as_its_platform_would(repo):
    files = {"manage.py": "import django", "Procfile": "web: gunicorn shop.wsgi\nrelease: ./seed\n"}
    prepare = runtime(repo, PYTHON, files)["server"].launch.prepare
    assert prepare.index("collectstatic") < prepare.index("migrate") < prepare.index("./seed")
