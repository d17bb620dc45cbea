"""A mirror that lacks something, one that is all that can be reached, and one that wants a token."""

import pytest

from tests.engines import listening, lock
from tests.registries import default_hosts, redirecting, registry
from tests.support import workflow

pytestmark = pytest.mark.engine
NODE = {
    "package.json": {"name": "demo", "dependencies": {"served": "1.0.0"}, "scripts": {"test": "node -r served -e 0"}}
}
PROJECT = '[project]\nname = "demo"\nversion = "1"\nrequires-python = ">=3.10"\ndependencies = ["served"]\n'
PYTHON_TEST = {"test_a.py": "import served, unittest\nclass A(unittest.TestCase):\n    def test_a(self): pass\n"}
UV = {"pyproject.toml": PROJECT, **PYTHON_TEST}
PIP = {"requirements.txt": "served==1.0\n", **PYTHON_TEST}
CARGO = {"Cargo.toml": '[package]\nname = "demo"\n[dependencies]\nserved = "1"\n', "src/lib.rs": "#[test]\nfn a() {}\n"}
RUBY = {"Gemfile": 'source "https://gems.invalid"\ngem "served"\n', "test/a_test.rb": ""}
# The language, the files, the command that locks, its file, and CI's install.
PROJECTS = {
    "npm": ("node", NODE, "npm install", "package-lock.json", "npm ci"),
    "yarn": ("node", NODE, "yarn install", "yarn.lock", "yarn install --frozen-lockfile"),
    "uv": ("python", UV, "uv lock", "uv.lock", "uv sync --locked"),
    "pip": ("python", PIP, "true", "requirements.txt", "pip install -r requirements.txt"),
    "cargo": ("rust", CARGO, "cargo generate-lockfile", "Cargo.lock", "cargo fetch --locked"),
    "bundler": ("ruby", RUBY, "bundle lock", "Gemfile.lock", "bundle install"),
}


@pytest.fixture
def mirror(monkeypatch):
    with registry() as made:
        made.add_npm("served", "1.0.0")
        made.add_wheel("served", "1.0")
        made.add_crate("served", {"src/lib.rs": ""})
        made.add_gem("served")
        for name, value in made.as_mirror("node", "python", "rust", "ruby").items():
            monkeypatch.setenv(name, value)
        yield made


def locked(repo, manager):
    language, files, command, name, _ = PROJECTS[manager]
    return lock(repo.commit(files), language, command, name)


def in_a_job(repo, manager, *more):
    return repo.commit(workflow(PROJECTS[manager][4], *more, {"name": "test", "run": "exit 0"}))


def as_from_the_default_registry(repo, manager, mirror):
    file = repo.path / PROJECTS[manager][3]
    (index, files), npm = default_hosts("python"), default_hosts("npm")[-1]
    text = file.read_text().replace(f"{mirror.url}/simple/", f"https://{index}/simple")
    text = text.replace(f"{mirror.url}/files", f"https://{files}/packages/ab/cd")
    return repo.commit({file.name: text.replace(f"{mirror.url}/node", f"https://{npm}")})


def first_trouble(result):
    return next(each for each in result.json["checks"] if each["status"] in ("failed", "error"))


def blames(result, mirror):
    check = first_trouble(result)
    assert (result.code, check["status"]) == (3, "error"), result
    assert "the mirror" in check["reason"], result
    assert mirror.url.removeprefix("http://") in check["reason"].partition(" lacks")[0]
    assert "--secret" not in check["hint"]


@pytest.mark.slow
@pytest.mark.parametrize("manager", PROJECTS)
def test_a_locked_file_that_the_mirror_lacks_is_an_error(repo, mirror, manager):
    locked(repo, manager)
    ends = (".tgz", ".whl", "/download", ".gem")
    mirror.files = {path: content for path, content in mirror.files.items() if not path.endswith(ends)}
    blames(repo.run("--only", "deps"), mirror)
    mirror.lacking = 403
    blames(in_a_job(repo, manager).run("--ci-job", "test"), mirror)


def test_a_version_that_the_mirror_does_not_list_is_an_error(repo, mirror):
    blames(in_a_job(repo.commit(PIP | {"requirements.txt": "served==2\n"}), "pip").run("--ci-job", "test"), mirror)


@pytest.mark.slow
@pytest.mark.parametrize(
    "files",
    [{"package.json": {"dependencies": {"is-number": "7.9.9"}}}, {"requirements.txt": "six==1.17.99\n"}],
    ids=["npm", "pip"],
)
def test_a_wrong_version_with_no_mirror_fails(repo, files):
    result = repo.commit(files).run("--only", "deps")
    assert (result.code, result.statuses[".:deps"]) == (1, "failed"), result


@pytest.mark.slow
@pytest.mark.parametrize("check", ["uv sync --locked", "uv lock; git diff --exit-code"])
def test_a_lock_file_that_is_stale_still_fails(repo, check):
    lock(repo.commit({"pyproject.toml": PROJECT.replace("served", "six")}), "python", "uv lock", "uv.lock")
    repo.commit({"pyproject.toml": PROJECT.replace('"served"', '"six", "iniconfig"'), **workflow(check)})
    with registry() as mirror:
        result = repo.run("--ci-job", "test", env=redirecting(mirror).as_mirror("python"))
    assert result.code == 1, result
    assert any(
        each in result.log(first_trouble(result)["id"]) for each in ("needs to be updated", '+name = "iniconfig"')
    )


@pytest.mark.slow
@pytest.mark.parametrize("manager", ["uv", "yarn"])
def test_where_only_the_mirror_can_be_reached_it_serves_the_lock_files_addresses(repo, mirror, manager):
    as_from_the_default_registry(locked(repo, manager), manager, mirror)
    with listening(lambda _: (403, b"")) as proxy:
        env = {"https_proxy": proxy.url, "no_proxy": "127.0.0.1"}
        everything, mirror.files = mirror.files, {}
        blames(repo.run("--only", "deps", env=env), mirror)
        mirror.files = everything
        result = repo.run("--only", "tests", env=env)
        assert result.code == 0, result
        assert "mirrored" in [each["outcome"] for each in result.check(".:deps")["hosts"]]
        result = in_a_job(repo, manager, "git diff --exit-code").run("--ci-job", "test", env=env)
        assert result.code == 0, result


@pytest.mark.slow
def test_a_projects_own_registry_comes_before_the_mirror(repo, mirror):
    with registry() as own:
        own.add_npm("served", "2.0.0")
        package = NODE["package.json"] | {"dependencies": {"served": "2.0.0"}}
        repo.commit({"package.json": package, ".npmrc": f"registry={own.url}/node/\n"})
        result = repo.run("--allow-host", own.url.removeprefix("http://"))
    assert result.code == 0, result


@pytest.mark.slow
@pytest.mark.parametrize("manager", ["npm", "pip"])
def test_a_bare_secret_reaches_a_jobs_plain_install(repo, mirror, manager):
    locked(repo, manager)
    mirror.token = "a-long-token"
    place = mirror.url.removeprefix("http://")
    files = {
        ".npmrc": f"//{place}/node/:_authToken=${{TOKEN}}\n",
        "requirements.txt": f"--index-url http://me:${{TOKEN}}@{place}/simple/\nserved\n",
    }
    in_a_job(repo.commit(files), manager, 'test -z "$TOKEN"')
    refused = first_trouble(repo.run("--ci-job", "test"))
    hint = "Grant its host a token with --token HOST=NAME, or pass --secret NAME."
    assert (refused["status"], refused["hint"]) == ("error", hint), refused
    result = repo.run("--ci-job", "test", "--secret", "TOKEN", env={"TOKEN": mirror.token})
    assert result.code == 0, result
